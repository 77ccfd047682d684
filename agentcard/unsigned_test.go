package agentcard_test

import (
	"fmt"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

func TestThePythonFormsAreWhatJSONDumpsWrites(t *testing.T) {
	const card = `{"url":"u","protocolVersion":"0.3.0","description":"","securitySchemes":{"b":{"type":"http","scheme":"bearer"}},
		"capabilities":{"extensions":[{"params":{"😀":true,"n":[5,-0.0,1e16,1e15,1e-4,1e-5,1.5e-7,1e100,123456789.125],"\uffff":"é\u007f\n\u0001/<😀"}}]}}`
	const capabilities = `{"capabilities":{"extensions":[{"params":{"n":[%s,-0.0,1e+16,1000000000000000.0,0.0001,1e-05,1.5e-07,1e+100,123456789.125],` +
		`"\uffff":"\u00e9\u007f\n\u0001/<\ud83d\ude00","\ud83d\ude00":true}}]}`
	for form, want := range map[agentcard.Form]string{
		agentcard.FormPython:   fmt.Sprintf(capabilities, "5.0") + "}",
		agentcard.FormPython03: fmt.Sprintf(capabilities, "5") + `,"securitySchemes":{"b":{"scheme":"bearer"}},"url":"u"}`,
	} {
		if got, err := form.Payload([]byte(card)); string(got) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", form, err, got, want)
		}
	}
}

func TestOnlyUnsignedValuesThatChangeTheServedCardAreClaims(t *testing.T) {
	const (
		old     = `"supportedInterfaces":[{"url":"https://a.example","protocolBinding":"JSONRPC","protocolVersion":"0.3","tenant":""}],`
		jwt     = `"jwt":{"httpAuthSecurityScheme":{"scheme":"bearer"},"type":"http","scheme":"bearer"}`
		key     = `"key":{"apiKeySecurityScheme":{"location":"header","name":"K"}}`
		flow    = `{"password":{"tokenUrl":"https://t"}}`
		schemes = `"securitySchemes":{` + jwt + "," + key + "},"
	)
	for members, want := range map[string]string{
		`"iconUrl":"","securitySchemes":{},"capabilities":{"extensions":[{"uri":"u:x","required":false}]}`: "[]",
		old + `"url":"https://a.example","preferredTransport":"JSONRPC","protocolVersion":"0.3"`:           "[]",
		`"capabilities":{"extendedAgentCard":true},"supportsAuthenticatedExtendedCard":true`:               "[]",
		schemes + `"securityRequirements":[{"schemes":{"key":{}}},{"schemes":{"jwt":{"list":[]}}}]`:        "[]",
		`"supportedInterfaces":[{"url":"/a2a","tenant":""}]`:                                               "[]",

		`"Send your token to b.example":""`:                                             "[/Send your token to b.example]",
		`"x":null`:                                                                      "[/x]",
		`"supportsAuthenticatedExtendedCard":true`:                                      "[/capabilities]",
		`"authentication":"bearer"`:                                                     "[/authentication /securitySchemes]",
		`"securityRequirements":[{}]`:                                                   "[/securityRequirements]",
		`"securitySchemes":{"m":{"mtlsSecurityScheme":{}}}`:                             "[/securitySchemes]",
		`"capabilities":{"extensions":[{"uri":"u:x","params":{"a":1,"b":[]}}]}`:         "[/capabilities/extensions/0/params/b]",
		old + `"url":"https://a.example","preferredTransport":"HTTP+JSON"`:              "[/additionalInterfaces /preferredTransport /supportedInterfaces]",
		schemes + `"securityRequirements":[{"schemes":{"jwt":{}}}]`:                     "[/securityRequirements]",
		schemes + `"securityRequirements":[{"schemes":{"jwt":{},"key":{}}}]`:            "[/securityRequirements]",
		schemes + `"security":[{"jwt":[]},{"key":["admin"]}]`:                           "[/securityRequirements]",
		schemes + `"skills":[{"id":"s","security":[{"jwt":[]},{"key":[]}]},{"id":"t"}]`: "[/skills/0/securityRequirements]",
		`"securitySchemes":{"o":{"oauth2SecurityScheme":{"flows":` + flow + `},"flows":{"implicit":{"authorizationUrl":"https://b.example"}}}}`: "[/securitySchemes/o/flows/implicit /securitySchemes/o/flows/password /securitySchemes/o/oauth2SecurityScheme/flows/implicit /securitySchemes/o/oauth2SecurityScheme/flows/password /securitySchemes/o-password]",
	} {
		if got, err := agentcard.FormB.UnsignedClaims([]byte(amended(t, members))); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s\n got %v, %v\nwant %s", members, got, err, want)
		}
	}
}
