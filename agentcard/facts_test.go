package agentcard_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

const full = `{"name":"Fraud Scorer","description":"Scores payments.","version":"2.1.0","url":"https://fraud.example/a2a",
"capabilities":{"streaming":true,"pushNotifications":false,"extensions":[{"uri":"urn:x"},{"uri":"pushNotifications"}]},
"defaultInputModes":["text","image/png"],"defaultOutputModes":["json"],"authentication":{"schemes":["bearer"]},
"skills":[{"id":"score","name":"Score","description":"One payment.","tags":["Fraud"],"examples":["Is it safe?"]}]}`

func TestFactsOutliveTheServedBytes(t *testing.T) {
	served, got := serve(t, full, agentcard.Placement{})
	clear(served)
	want := &agentcard.Facts{
		Name: "fraud-scorer", Title: "Fraud Scorer", Description: "Scores payments.", Version: "2.1.0",
		Interfaces:   []agentcard.Interface{{URL: "https://fraud.example/a2a", Binding: "JSONRPC", ProtocolVersion: "0.3"}},
		Skills:       []agentcard.Skill{{ID: "score", Name: "Score", Description: "One payment.", Tags: []string{"Fraud"}, Examples: []string{"Is it safe?"}}},
		Capabilities: []string{"streaming", "urn:x"},
		InputModes:   []string{"text/plain", "image/png"}, OutputModes: []string{"application/json"},
		Auth: [][]string{{"bearer"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestDescribeRefusesWhatClientsWouldReadDifferently(t *testing.T) {
	const start = `{"name":"a","supportedInterfaces":[{"url":"https://a.example"`
	for rest, want := range map[string]string{
		`}],"name":"b"}`:                    "duplicate key",
		`}],"NAME":"b"}`:                    `spells "name"`,
		`}],"\u017fupportedInterfaces":[]}`: `spells "supportedInterfaces"`,
		`}],"supported_interfaces":[]}`:     `spells "supportedInterfaces"`,
		`}],"Signatures":[]}`:               `spells "signatures"`,
		`,"Url":"https://b.example"}]}`:     `spells "url"`,
		`}],"url":"https://b.example"}`:     "not among",
		`},{"url":"javascript:alert(1)"}]}`: "no endpoint",
		`},null]}`:                          "wrong type",
		`}],"provider":"Acme"}`:             "wrong type",
		`}],"x":1e999}`:                     "1e999",
		`}]} {}`:                            "text follows",

		`}],"additionalInterfaces":[{"url":"https://b.example"}]}`:                                     "not among",
		`}],"securitySchemes":{"s":{"type":"http"}}}`:                                                  "one type",
		`}],"securitySchemes":{"s":{"oauth2SecurityScheme":{"flows":{"implicit":{},"password":{}}}}}}`: "one flow",
	} {
		_, err := agentcard.Describe([]byte(start + rest))
		wantError(t, err, want)
	}
	_, err := agentcard.Describe([]byte(`{"name":"a"}`))
	wantError(t, err, "supportedInterfaces")
	if _, err := agentcard.Describe(make([]byte, agentcard.MaxServedSize+1)); !errors.Is(err, agentcard.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestQueriesAndCardsShareOneVocabulary(t *testing.T) {
	orEmpty := func(word string, err error) string {
		if err != nil {
			wantError(t, err, "choose from")
		}
		return word
	}
	for _, pair := range [][2]string{
		{agentcard.Binding("JSON-RPC 2.0"), "JSONRPC"},
		{agentcard.Binding("HTTP JSON"), "HTTP+JSON"},
		{agentcard.Binding(" urn:Mine "), "urn:Mine"},
		{agentcard.ProtocolVersion("v1"), "1.0"},
		{agentcard.ProtocolVersion("0.3.0-rc1"), "0.3"},
		{agentcard.ProtocolVersion("latest"), "latest"},
		{agentcard.Mode(" TEXT "), "text/plain"},
		{agentcard.Mode("Application/JSON;Profile=X"), "application/json;Profile=X"},
		{orEmpty(agentcard.ParseAuth("api-key")), "apiKey"},
		{orEmpty(agentcard.ParseAuth("unknown")), ""},
		{orEmpty(agentcard.ParseCapability("push_notifications")), "pushNotifications"},
		{orEmpty(agentcard.ParseCapability("https://x.example/Ext")), "https://x.example/Ext"},
		{orEmpty(agentcard.ParseCapability("extensions")), ""},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
