package agentcard_test

import (
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

func TestTheSpecFormFollowsFieldPresence(t *testing.T) {
	const bare = `{"capabilities":{},"defaultInputModes":[],"defaultOutputModes":[],"description":"","name":"A","skills":[],"supportedInterfaces":[],"version":""}`
	for members, change := range map[string][2]string{
		`"url":"https://a.example","note":1,"securitySchemes":{},"provider":null`:                {},
		`"capabilities":{"streaming":false,"extensions":[]}`:                                     {`{},`, `{"streaming":false},`},
		`"capabilities":{"extensions":[{"uri":"","required":false,"params":{"a":null,"b":""}}]}`: {`{},`, `{"extensions":[{"params":{"a":null,"b":""}}]},`},
		`"iconUrl":""`: {`"name"`, `"iconUrl":"","name"`},
		`"securityRequirements":[{},{"schemes":{"b":{"list":[]}}}]`: {`"skills"`, `"securityRequirements":[{},{"schemes":{"b":{}}}],"skills"`},
	} {
		got, err := agentcard.FormSpec.Payload([]byte(`{"name":"A",` + members + `}`))
		if want := strings.Replace(bare, change[0], change[1], 1); err != nil || string(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", members, got, err, want)
		}
	}
}
