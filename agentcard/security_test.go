package agentcard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

const (
	jwtAndKey = `"securitySchemes":{"jwt":{"type":"http","scheme":"Bearer"},"key":{"type":"apiKey","in":"header","name":"K"}}`
	twoFlows  = `"securitySchemes":{"o":{"type":"oauth2","flows":{"client_credentials":{"token_url":"https://t","scopes":["r"]},"implicit":{"authorizationUrl":"https://a"}}}}`
)

var authCases = []struct{ members, want string }{
	{`"security":[],"securitySchemes":{},"authentication":null`, "[[none]]"},
	{jwtAndKey + `,"security":[{"jwt":[]},{"key":null}]`, "[[apiKey] [bearer]]"},
	{jwtAndKey + `,"security":{"jwt":[],"key":[]}`, "[[apiKey bearer]]"},
	{jwtAndKey + `,"security":["key"]`, "[[apiKey]]"},
	{jwtAndKey + `,"security":[{"jwt":[]},{}]`, "[[bearer] [none]]"},
	{jwtAndKey + `,"security_requirements":[{"schemes":{"jwt":{"list":["r"]}}}]`, "[[bearer]]"},
	{jwtAndKey + `,"securityRequirements":[{"jwt":["r"]}]`, "[[bearer]]"},
	{jwtAndKey + `,"securityRequirements":[{"schemes":["jwt"]}]`, "[[bearer]]"},
	{jwtAndKey + `,"security":[{"jwt":[],"typo":[]}]`, "[[bearer unknown]]"},
	{jwtAndKey, "[[apiKey] [bearer]]"},
	{jwtAndKey + `,"authentication":"none"`, "[[none]]"},
	{jwtAndKey + `,"skills":[{"id":"a","security":[{"jwt":[]}]}]`, "[[bearer]]"},
	{jwtAndKey + `,"skills":[{"id":"a","security":[{"jwt":[]}]},"b"]`, "[[bearer] [none]]"},
	{twoFlows, "[[oauth2]]"},
	{twoFlows + `,"security":[{"o":["r"],"o-implicit":[]}]`, "[[oauth2 unknown]]"},
	{`"securitySchemes":{"b":{"scheme":{"$case":"httpAuthSecurityScheme","value":{"scheme":"bearer"}}}}`, "[[bearer]]"},
	{`"securitySchemes":{"m":{"scheme":{"$case":"mtlsSecurityScheme","value":{"description":""}}}}`, "[[mtls]]"},
	{`"securitySchemes":{"x":{"scheme":{"$case":"futureSecurityScheme","value":{}}}}`, "[[unknown]]"},
	{`"securitySchemes":[{"type":"http","scheme":"basic"},"mTLS"]`, "[[basic] [mtls]]"},
	{`"securitySchemes":{"o":{"open_id_connect_security_scheme":{"open_id_connect_url":"https://o"}}}`, "[[openIdConnect]]"},
	{`"securitySchemes":{"o":{"type":"oauth2"},"k":{"type":"apiKey"}}`, "[[apiKey] [oauth2]]"},
	{`"securitySchemes":{"d":{"type":"http","scheme":"digest"}}`, "[[unknown]]"},
	{`"securitySchemes":{"x":{"type":"x402"},"y":null,"z":{"mtlsSecurityScheme":{},"httpAuthSecurityScheme":{}}}`, "[[unknown]]"},

	{`"authentication":{"schemes":["Public"],"credentials":null}`, "[[none]]"},
	{`"authentication":{"schemes":[]}`, "[[none]]"},
	{`"authentication":{"required":false}`, "[[none]]"},
	{`"auth":false`, "[[none]]"},
	{`"authentication":{"schemes":["OAuth2","api-key"]}`, "[[apiKey] [oauth2]]"},
	{`"authentication":{"schemes":[{"type":"bearer"},{"type":"apiKey","in":"header","name":"K"}]}`, "[[apiKey] [bearer]]"},
	{`"Authentication":[{"Type":"oauth2"}]`, "[[oauth2]]"},
	{`"authentication":{"type":"bearer","required":false}`, "[[bearer] [none]]"},
	{`"security":{"auth":"Bearer JWT","context":"https://i"}`, "[[bearer]]"},

	{`"authentication":{"schemes":["smartcard"]}`, "[[unknown]]"},
	{`"authentication":{"schemes":[],"credentials":"ask us"}`, "[[unknown]]"},
	{`"authentication":{"type":"none","required":true}`, "[[unknown]]"},
	{`"authentication":{"type":"none","Type":"bearer"}`, "[[unknown]]"},
	{`"authentication":{"bearer":{}}`, "[[unknown]]"},
	{`"authentication":{"schemes":[{}]}`, "[[unknown]]"},
	{`"authentication":true`, "[[unknown]]"},
	{`"requires_auth":true`, "[[unknown]]"},
	{`"security":"ask us"`, "[[unknown]]"},
	{`"security":[{"token":"secret"}]`, "[[unknown]]"},
	{`"security":[{"schemes":{"token":"secret"}}]`, "[[unknown]]"},
}

func TestAuthenticationIsReadInEveryShapeAndNeverMistakenForNone(t *testing.T) {
	for _, tc := range authCases {
		served, facts := serve(t, with(tc.members), agentcard.Placement{})
		if got := fmt.Sprint(facts.Auth); got != tc.want {
			t.Errorf("%s\n got %s, want %s", tc.members, got, tc.want)
		}
		if again, _ := serve(t, string(served), agentcard.Placement{}); string(again) != string(served) {
			t.Errorf("serving a served card changes it:\n%s\n%s", served, again)
		}
	}
}

func TestSchemesAreServedInBothSpellingsAndNeverCompleted(t *testing.T) {
	for members, wants := range map[string][]string{
		`"authentication":{"schemes":["bearer"]}`: {
			`"security":[{"bearer":[]}],"securityRequirements":[{"schemes":{"bearer":{}}}]`,
			`{"httpAuthSecurityScheme":{"scheme":"bearer"},"scheme":"bearer","type":"http"}`,
		},
		`"authentication":{"schemes":["apiKey"],"apiKeyHeader":"K"}`: {
			`{"apiKeySecurityScheme":{"location":"header","name":"K"},"in":"header","name":"K","type":"apiKey"}`,
		},
		`"authentication":{"type":"oauth2"}`: {`{"oauth2":{}}}],"skills"`, `"x-securitySchemes":{"oauth2":{"type":"oauth2"}}`},
		twoFlows: {
			`"oauth2SecurityScheme":{"flows":{"clientCredentials":{"scopes":{"r":""},"tokenUrl":"https://t"}}}`,
			`"o":{"flows":{"clientCredentials":{"scopes":{"r":""},"tokenUrl":"https://t"}},"oauth2`,
			`"o-implicit":{"flows":{"implicit":{"authorizationUrl":"https://a","scopes":{}}},"oauth2`,
		},
		twoFlows + `,"security":[{"o":["r"]}],"skills":[{"id":"s","security":[{"o":["w"]}]}]`: {
			`"security":[{"o":["r"]},{"o-implicit":["r"]}]`, `"security":[{"o":["w"]},{"o-implicit":["w"]}]`,
			`"securityRequirements":[{"schemes":{"o":{"list":["r"]}}},{"schemes":{"o-implicit":{"list":["r"]}}}]`,
		},
		`"securitySchemes":{"o":{"type":"oauth2","flows":{"implicit":{},"password":{"tokenUrl":"https://t"}}}}`: {
			`{"flows":{"password":{"scopes":{},"tokenUrl":"https://t"}},"oauth2`, `"x-flows":{"implicit":{}}`,
		},
		`"securitySchemes":{"k":{"scheme":{"$case":"apiKeySecurityScheme","value":{"location":"header","name":"K"}}}}`: {
			`{"apiKeySecurityScheme":{"location":"header","name":"K"},"in":"header","name":"K","type":"apiKey"}`,
		},
		`"securitySchemes":{"o":{"scheme":{"$case":"oauth2SecurityScheme","value":{"flows":{"flow":{"$case":"clientCredentials","value":{"tokenUrl":"https://t"}}}}}}}`: {
			`"oauth2SecurityScheme":{"flows":{"clientCredentials":{"scopes":{},"tokenUrl":"https://t"}}},"type":"oauth2"}`,
		},
	} {
		served, _ := serve(t, with(members), agentcard.Placement{})
		for _, want := range wants {
			if !strings.Contains(string(served), want) {
				t.Errorf("%s\n got %s\nwant %s", members, served, want)
			}
		}
	}
}

func TestACallerNeedsEveryKindOfOneAlternative(t *testing.T) {
	facts := agentcard.Facts{Auth: [][]string{{"apiKey", "mtls"}, {"bearer"}, {"unknown"}}}
	for kinds, want := range map[string]bool{
		"": true, "bearer": true, "mtls basic apiKey": true, "apiKey": false, "none": false, "unknown": false,
	} {
		if got := facts.Accepts(strings.Fields(kinds)); got != want {
			t.Errorf("Accepts(%q) = %t", kinds, got)
		}
	}
}
