package secret_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard/secret"
)

func TestACredentialThatACardRepeatsIsFoundUnderAnyName(t *testing.T) {
	for _, c := range []struct{ name, value, path, members string }{
		{"Authorization", "Bearer swordfish", "$.description", `"description":"Made for «swordfish»."`},
		{"Authorization", "Key a1B2c3", "$.x[1]", `"x":["a","«a1B2c3»"]`},
		{"Authorization", "Basic bWU6c3dvcmRmaXNo", "$.x", `"x":"me and «swordfish»"`},
		{"X-Api-Key", "a1/B2+c3=", "$.url", `"url":"https://a.example/«a1%2FB2%2Bc3%3D»/a2a"`},
		{"X-Api-Key", "a1/B2+c3=", "$.x", `"x":"«a1\/B2\u002bc3=»"`},
		{"X-Api-Key", "4711081547", "$.x", `"x":«4711081547»`},
		{"X-Gate", "9f8e7d6c5b4a39281706", "$.x", `"x":{"«9f8e7d6c5b4a39281706»":{"y":"9f8e7d6c5b4a39281706"}}`},
		{"Cookie", "theme=dark; sid=a1B2c3D4", "$.x", `"x":"«a1B2c3D4»"`},
	} {
		card, value := marked(c.members)
		err := secret.CheckEcho(card, c.name, c.value)
		if !errors.Is(err, secret.ErrFound) || !strings.Contains(err.Error(), c.name+", at "+c.path+";") || strings.Contains(err.Error(), value) {
			t.Errorf("%s: %v", card, err)
		}
	}
}

func TestACardMayRepeatAHeaderThatIsNoCredential(t *testing.T) {
	for name, value := range map[string]string{
		"Host": "agent-7f9c6d5b4a39.internal", "X-Forwarded-Prefix": "/agents/9f8e7d6c5b4a3928", "X-Tenant-Id": "6dae42f8-4368-4678-94ff-3960e28e3630",
		"X-Plan": "enterprise", "Authorization": "Bearer test", "X-Api-Key": "anonymous", "Cookie": "language=portuguese",
	} {
		card, _ := marked(`"password":"swordfish","description":"` + value + `"`)
		if err := secret.CheckEcho(card, name, value); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
