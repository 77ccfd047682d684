package agentcard_test

import (
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

func TestPlacementGivesTheAddressesThatCallersDial(t *testing.T) {
	const (
		base  = "https://user:password@a.example/x/card.json?key=1"
		exact = "https://gw.example/front/?v=1"
		grpc  = `{"url":"a.example:2","protocolBinding":"GRPC"}`
	)
	type at = agentcard.Placement
	for _, tc := range []struct {
		members   string
		placement at
		want      string
	}{
		{`"url":"/a2a?b"`, at{Base: base}, "https://a.example/a2a?b JSONRPC 0.3"},
		{`"url":"./a2a"`, at{Base: base}, "https://a.example/x/a2a JSONRPC 0.3"},
		{`"url":"../a2a"`, at{Base: base}, "https://a.example/a2a JSONRPC 0.3"},
		{`"url":"//b.example/a2a"`, at{Base: base}, "https://b.example/a2a JSONRPC 0.3"},
		{`"url":"/a2a"`, at{Base: base, PublicURL: "http://p.example:8/fraud"}, "http://p.example:8/fraud/a2a JSONRPC 0.3"},
		{`"supportedInterfaces":["/rpc",{"url":"/rest","protocolBinding":"REST"},{"url":"/g","protocolBinding":"GRPC"}]`, at{PublicURL: "https://p.example"},
			"https://p.example/rpc JSONRPC 1.0, https://p.example/rest HTTP+JSON 1.0"},

		{`"url":"http://localhost:1/"`, at{PublicURL: "https://p.example/run/?q=BLUE"}, "https://p.example/run/?q=BLUE JSONRPC 0.3"},
		{`"url":"http://localhost:1/a?q=RED&t=%2F#f"`, at{PublicURL: "https://p.example?q=BLUE"}, "https://p.example/a?q=BLUE&t=%2F#f JSONRPC 0.3"},

		{`"url":"http://localhost:1/back/?b"`, at{Endpoint: exact}, exact + " JSONRPC 0.3"},
		{`"url":"/back"`, at{Endpoint: exact}, exact + " JSONRPC 0.3"},
		{`"preferredTransport":"REST"`, at{Endpoint: exact}, exact + " HTTP+JSON 0.3"},
		{`"url":"http://localhost:1","protocolVersion":"0.3","supportedInterfaces":[` + grpc + `,{"url":"http://localhost:1","protocolVersion":"1.0"},"http://localhost:1/other"]`,
			at{Endpoint: exact}, "a.example:2 GRPC 0.3, " + exact + " JSONRPC 1.0, " + exact + " JSONRPC 0.3"},
		{`"supportedInterfaces":["http://localhost:1/a","http://localhost:1/b"]`, at{Endpoint: exact, PublicURL: "https://p.example"},
			exact + " JSONRPC 1.0, https://p.example/b JSONRPC 1.0"},
		{`"supportedInterfaces":["https://a.example",` + grpc + `]`, at{Endpoint: "grpcs://gw.example:443"},
			"https://a.example JSONRPC 1.0, grpcs://gw.example:443 GRPC 1.0"},
	} {
		_, facts := serve(t, `{"name":"a",`+tc.members+"}", tc.placement)
		if got := interfaces(facts); got != tc.want {
			t.Errorf("%s at %+v\n got %s\nwant %s", tc.members, tc.placement, got, tc.want)
		}
	}
}

func TestPlaceholderIsNotTakenForARelativeEndpoint(t *testing.T) {
	for _, address := range []string{"", "REPLACE_ME", "a.example/a2a", "${URL}/a2a", "/%zz"} {
		_, err := read(t, `{"name":"a","url":"`+address+`"}`).Serve(agentcard.Placement{Base: "https://a.example/card.json"})
		wantError(t, err, "endpoint", "--public-url")
	}
}

func TestQueryThatNoEndpointTakesIsRefused(t *testing.T) {
	_, err := read(t, `{"name":"a","url":"a.example:2","preferredTransport":"GRPC"}`).Serve(agentcard.Placement{PublicURL: "https://p.example?q=BLUE"})
	wantError(t, err, "query")
}
