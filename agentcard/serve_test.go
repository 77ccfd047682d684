package agentcard_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/a2a-node/a2a-node/agentcard"
)

// with returns a card that has a name, an endpoint and the given members.
func with(members string) string {
	return `{"name":"a","url":"https://a.example",` + members + "}"
}

func serve(t testing.TB, card string, p agentcard.Placement) ([]byte, *agentcard.Facts) {
	t.Helper()
	c := read(t, card)
	served, err := c.Serve(p)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := c.Serve(p); !bytes.Equal(again, served) {
		t.Fatalf("served differently the second time:\n%s\n%s", served, again)
	}
	return served, checkServed(t, c, served)
}

// checkServed asserts the package's invariant against the Go SDK's resolver.
func checkServed(t testing.TB, c *agentcard.Card, served []byte) *agentcard.Facts {
	t.Helper()
	facts, err := agentcard.Describe(served)
	if err != nil {
		t.Fatalf("%v\n%s", err, served)
	}
	if facts.Name != c.Name() {
		t.Fatalf("served as %q, read as %q", facts.Name, c.Name())
	}
	checkSDKAgrees(t, served, facts)
	return facts
}

func checkSDKAgrees(t testing.TB, served []byte, facts *agentcard.Facts) {
	t.Helper()
	seen, err := sdk.DefaultCardParser(served)
	if err != nil {
		t.Fatalf("the SDK refuses it: %v\n%s", err, served)
	}
	if seen.Name != facts.Title || len(seen.SupportedInterfaces) != len(facts.Interfaces) || len(seen.Skills) != len(facts.Skills) {
		t.Fatalf("the SDK sees %+v, Describe %+v", seen, facts)
	}
	for i, in := range seen.SupportedInterfaces {
		if in.URL != facts.Interfaces[i].URL {
			t.Fatalf("the SDK sees %q, Describe %q", in.URL, facts.Interfaces[i].URL)
		}
	}
}

func interfaces(facts *agentcard.Facts) string {
	var lines []string
	for _, in := range facts.Interfaces {
		line := strings.TrimSpace(fmt.Sprint(in.URL, " ", in.Binding, " ", in.ProtocolVersion, " ", in.Tenant))
		if in.Loopback {
			line += " loopback"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

var interfaceCases = []struct{ members, public, want string }{
	{`"url":" HTTPS://a.example/x?y "`, "", "https://a.example/x?y JSONRPC 0.3"},
	{`"URL":"https://a.example","Protocol_Version":"0.2.5","preferred_transport":"REST"`, "", "https://a.example HTTP+JSON 0.2"},
	{`"url":"https://a.example","protocolVersion":1.0`, "", "https://a.example JSONRPC 1.0"},
	{`"url":"https://a.example","protocolVersion":"a2a-2025"`, "", "https://a.example JSONRPC 0.3"},
	{`"url":"a.example:50051","preferredTransport":"grpc"`, "", "a.example:50051 GRPC 0.3"},
	{`"url":"https://a.example","additionalInterfaces":[{"url":"https://a.example","transport":"JSONRPC"},{"url":"[2001:db8::1]:9","transport":"GRPC"}]`, "",
		"https://a.example JSONRPC 0.3, [2001:db8::1]:9 GRPC 0.3"},
	{`"supportedInterfaces":{"url":"https://a.example","transport":"json-rpc"}`, "", "https://a.example JSONRPC 1.0"},
	{`"url":"https://a.example","supportedInterfaces":[{"url":"https://a.example","protocolBinding":"REST","protocolVersion":"1.0.1","tenant":"t"}]`, "",
		"https://a.example HTTP+JSON 1.0 t"},
	{`"url":"https://a.example","protocolVersion":"0.3.0","supportedInterfaces":[{"url":"https://a.example","protocolVersion":"1.0"}]`, "",
		"https://a.example JSONRPC 1.0, https://a.example JSONRPC 0.3"},
	{`"url":"javascript:alert(1)","supportedInterfaces":[null,7,"https://a.example"]`, "", "https://a.example JSONRPC 1.0"},

	{`"url":"http://0.0.0.0:80/a"`, "", "http://[fd00::7]:80/a JSONRPC 0.3"},
	{`"url":":50051","preferredTransport":"GRPC"`, "", "[fd00::7]:50051 GRPC 0.3"},
	{`"url":"http://App.Localhost.:1"`, "", "http://App.Localhost.:1 JSONRPC 0.3 loopback"},
	{`"url":"http://[::ffff:127.0.0.2]"`, "", "http://[::ffff:127.0.0.2] JSONRPC 0.3 loopback"},
	{`"url":"http://localhost:1","additionalInterfaces":[{"url":"https://a.example","transport":"REST"}]`, "", "https://a.example HTTP+JSON 0.3"},

	{`"url":"http://localhost:1/a?b","additionalInterfaces":[{"url":"localhost:2","transport":"GRPC"}]`, "https://p.example/",
		"https://p.example/a?b JSONRPC 0.3, p.example:2 GRPC 0.3"},
	{`"url":"http://localhost:1/a2a"`, "https://p.example:8/fraud", "https://p.example:8/fraud/a2a JSONRPC 0.3"},
	{`"url":"http://localhost:1/a2a"`, "https://p.example/fraud/a2a", "https://p.example/fraud/a2a JSONRPC 0.3"},
	{`"url":"http://localhost:1/fraud/a2a"`, "https://p.example/fraud/", "https://p.example/fraud/a2a JSONRPC 0.3"},
	{`"url":"REPLACE_ME","preferredTransport":"REST"`, "https://p.example/a2a", "https://p.example/a2a HTTP+JSON 0.3"},
	{`"supportedInterfaces":[{"url":"","protocolBinding":"REST"}]`, "https://p.example", "https://p.example HTTP+JSON 1.0"},
}

func TestEveryDialectGivesItsInterfaces(t *testing.T) {
	for _, tc := range interfaceCases {
		served, facts := serve(t, `{"name":"a",`+tc.members+"}", agentcard.Placement{PublicURL: tc.public, AdvertisedHost: "fd00::7"})
		if got := interfaces(facts); got != tc.want {
			t.Errorf("%s\n got %s\nwant %s", tc.members, got, tc.want)
		}
		if !facts.Interfaces[0].Loopback && bytes.Contains(served, []byte("localhost")) {
			t.Errorf("loopback is left in %s", served)
		}
		speaksOld := slices.ContainsFunc(facts.Interfaces, func(in agentcard.Interface) bool { return in.ProtocolVersion < "1" })
		if bytes.Contains(served, []byte(`"preferredTransport"`)) != speaksOld {
			t.Errorf("speaks 0.x: %t, but served %s", speaksOld, served)
		}
	}
}

func TestWhatCannotBeDialledIsNoEndpoint(t *testing.T) {
	for _, address := range []string{
		"", "/a2a", "a.example", "https://", "https:///a2a", "javascript:alert(1)", "javascript://a.example/%0aalert(1)",
		"data:text/html,x", "file://host/etc/passwd", "https://a.example:99999", "https://${HOST}/", "https://<host>/",
		"http://127.1/", "http://0x7f000001/", `https://a.example\@b.example/`, "https://a.example/#\x1b[2J", "javascript:1",
	} {
		for _, binding := range []string{"JSONRPC", "GRPC"} {
			quoted := strings.ReplaceAll(fmt.Sprintf("%q", address), `\x`, `\u00`)
			_, err := read(t, `{"name":"a","url":`+quoted+`,"preferredTransport":"`+binding+`"}`).Serve(agentcard.Placement{})
			wantError(t, err, "endpoint", "--public-url")
		}
	}
	for _, public := range []string{"p.example", "http://0.0.0.0:80", "ftp://p.example"} {
		_, err := read(t, plain).Serve(agentcard.Placement{PublicURL: public})
		wantError(t, err, "--public-url", public)
	}
}

var fieldCases = []struct{ members, want string }{
	{`"provider":"Acme"`, `"provider":{"organization":"Acme","url":""}`},
	{`"provider":{"name":"Acme"}`, `"provider":{"name":"Acme","organization":"Acme","url":""}`},
	{`"version":1.10`, `"version":"1.10"`},
	{`"x-max":9007199254740991,"Mine":{"Name":null}`, `"x-max":9007199254740991}`},
	{`"Mine":{"Name":null}`, `"Mine":{"Name":null}`},
	{`"description":{"en":"x"}`, `"x-description":{"en":"x"}`},
	{`"iconUrl":"i","icon_url":"i","IconURL":null`, `"iconUrl":"i","name"`},
	{`"capabilities":["push-notifications","maps"]`, `"capabilities":{"pushNotifications":true}`},
	{`"capabilities":["maps"]`, `"x-capabilities":["maps"]`},
	{`"capabilities":{"streaming":"True","pushNotifications":"False"}`, `{"pushNotifications":false,"streaming":true}`},
	{`"capabilities":{"streaming":{"sse":1},"extensions":"urn:x"}`, `{"extensions":[{"uri":"urn:x"}],"x-streaming":{"sse":1}}`},
	{`"supports_authenticated_extended_card":true`, `"capabilities":{"extendedAgentCard":true}`},
	{`"defaultInputModes":["text","Text/Plain","JSON","code"]`, `"defaultInputModes":["text/plain","application/json","code"]`},
	{`"skills":["Get Quote","get_quote"]`, `[{"description":"","id":"get-quote","name":"Get Quote","tags":[]},{"description":"","id":"get_quote",`},
	{`"skills":{"quote":{"Tags":"fx, rates"}}`, `[{"description":"","id":"quote","name":"quote","tags":["fx","rates"]}]`},
	{`"skills":{"id":7,"examples":["a",{"b":1}]}`, `[{"description":"","examples":["a"],"id":"7","name":"7","tags":[],"x-examples":["a",{"b":1}]}]`},
	{`"skills":[null,{}]`, `"skills":[{"description":"","id":"skill-2",`},
	{`"signatures":[{"protected":"e30","signature":"AA"}]`, `"protocolVersion":"0.3.0","skills"`},
}

func TestFieldsAreServedInTheirProperTypeAndNothingIsLost(t *testing.T) {
	for _, tc := range fieldCases {
		if served, _ := serve(t, with(tc.members), agentcard.Placement{}); !strings.Contains(string(served), tc.want) {
			t.Errorf("%s\n got %s\nwant %s", tc.members, served, tc.want)
		}
	}
}

func TestTheAuthorsSignaturesStayOnAnUnchangedCard(t *testing.T) {
	served, _ := serve(t, `{"name":"a","url":"http://localhost:1"}`, agentcard.Placement{})
	signed, err := agentcard.ReplaceSignatures(served, agentcard.Signature{Protected: "e30", Signature: "AA"})
	if err != nil {
		t.Fatal(err)
	}
	for public, want := range map[string]int{"": 1, "https://p.example": 0} {
		again, _ := serve(t, string(signed), agentcard.Placement{PublicURL: public})
		if sigs, err := agentcard.Signatures(again); len(sigs) != want || err != nil {
			t.Errorf("public URL %q: got %v, %v; want %d signatures", public, sigs, err, want)
		}
	}
}

func TestOnlyHostsMayDifferBetweenReplicas(t *testing.T) {
	replica := func(origin, path, docs string) []byte {
		served, _ := serve(t, fmt.Sprintf(`{"name":"a","url":"%s%s","iconUrl":"%[1]s/i.png","documentationUrl":%[3]q}`, origin, path, docs), agentcard.Placement{})
		signed, err := agentcard.ReplaceSignatures(served, agentcard.Signature{Protected: "e30", Signature: origin})
		if err != nil {
			t.Fatal(err)
		}
		return signed
	}
	a := replica("http://10.0.0.1:80", "/a2a", "https://docs.example")
	if !agentcard.SameApartFromHosts(a, replica("https://b.example", "/a2a", "https://docs.example")) {
		t.Error("another host counts as drift")
	}
	for _, b := range [][]byte{
		replica("http://10.0.0.2:80", "/v2", "https://docs.example"),
		replica("http://10.0.0.2:80", "/a2a", "https://wiki.example"),
		[]byte("{"),
	} {
		if agentcard.SameApartFromHosts(a, b) {
			t.Errorf("no drift seen in %s", b)
		}
	}
}

func TestTheOrderOfAListIsDriftOnlyWhereItMeansSomething(t *testing.T) {
	for _, tc := range []struct {
		members, one, other string
		same                bool
	}{
		{`"skills":[{"id":"s","tags":[%s,%s]}]`, `"x"`, `"y"`, true},
		{`"skills":[{"id":"s","examples":[%s,%s]}]`, `"x"`, `"y"`, true},
		{`"skills":[%s,%s]`, `{"id":"s","tags":["x","y"]}`, `{"id":"t"}`, true},
		{`"defaultInputModes":[%s,%s]`, `"text"`, `"json"`, true},
		{`"capabilities":{"extensions":[%s,%s]}`, `"urn:x"`, `"urn:y"`, true},
		{jwtAndKey + `,"security":[%s,%s]`, `{"jwt":[]}`, `{"key":[]}`, true},
		{jwtAndKey + `,"security":[{"jwt":[%s,%s]}]`, `"r"`, `"w"`, true},
		{`"metadata":{"tags":[%s,%s]}`, `"x"`, `"y"`, true},
		{`"pipeline":[%s,%s]`, `"x"`, `"y"`, false},
		{`"supportedInterfaces":[%s,%s]`, `"https://a.example/1"`, `"https://a.example/2"`, false},
	} {
		replica := func(first, second string) []byte {
			served, _ := serve(t, with(fmt.Sprintf(tc.members, first, second)), agentcard.Placement{})
			return served
		}
		a := replica(tc.one, tc.other)
		if agentcard.SameApartFromHosts(a, replica(tc.other, tc.one)) != tc.same {
			t.Errorf("%s: in another order, want same = %t", tc.members, tc.same)
		}
		if agentcard.SameApartFromHosts(a, replica(tc.one, tc.one)) {
			t.Errorf("%s: no drift seen when an element changes", tc.members)
		}
	}
}
