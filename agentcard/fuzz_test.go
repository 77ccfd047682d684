package agentcard_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/agentcard"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte("[" + plain + "," + full + "]"))
	for _, tc := range interfaceCases {
		f.Add([]byte(`{"name":"a",` + tc.members + "}"))
	}
	for _, tc := range fieldCases {
		f.Add([]byte(with(tc.members)))
	}
	for _, tc := range authCases {
		f.Add([]byte(with(tc.members)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		cards, _ := agentcard.ReadAll(data)
		for _, c := range cards {
			checkAnyCard(t, c)
		}
	})
}

func FuzzDescribe(f *testing.F) {
	for _, card := range []string{full, with(jwtAndKey), with(twoFlows)} {
		served, _ := serve(f, card, agentcard.Placement{})
		f.Add(served)
	}
	f.Fuzz(func(t *testing.T, served []byte) {
		if facts, err := agentcard.Describe(served); err == nil {
			checkSDKAgrees(t, served, facts)
		}
	})
}

func checkAnyCard(t *testing.T, c *agentcard.Card) {
	t.Helper()
	if name, digest, err := agentcard.Identify(c.Original()); name != c.Name() || digest != c.Digest() || err != nil {
		t.Fatalf("Identify = %s, %s, %v; it disagrees with Read", name, digest, err)
	}
	for _, p := range []agentcard.Placement{{}, {PublicURL: "https://p.example/x"}} {
		served, err := c.ServeStored(p)
		if errors.Is(err, agentcard.ErrTooLarge) || err != nil && p.PublicURL == "" && strings.Contains(err.Error(), "it names no") {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		checkServed(t, c, served)
		if _, err := agentcard.FormB.Payload(served); err != nil {
			t.Fatal(err)
		}
	}
}

// Mutating bytes seldom turns a string into an object, so this test builds
// cards with values of any type under the known keys.
func TestAnyValueInAnyFieldIsServable(t *testing.T) {
	keys := strings.Fields(`name Name url URL description version provider capabilities streaming extensions params uri required
		skills id tags examples inputModes supportedInterfaces additionalInterfaces tenant transport protocolVersion signatures header
		security securityRequirements securitySchemes x-securitySchemes authentication schemes list type scheme in flows implicit
		password tokenUrl scopes oauth2SecurityScheme httpAuthSecurityScheme apiKeySecurityScheme mtlsSecurityScheme`)
	leaves := []any{nil, true, false, 1.5, "", "bearer", "oauth2", "apiKey", "header", "none", "GRPC", "https://a.example", "localhost:1"}
	value := rapid.SampledFrom(leaves)
	for range 5 {
		value = rapid.OneOf(rapid.SampledFrom(leaves), rapid.SliceOfN(value, 0, 2).AsAny(), rapid.MapOfN(rapid.SampledFrom(keys), value, 0, 4).AsAny())
	}
	cards := rapid.MapOfN(rapid.SampledFrom(keys[2:]), value, 8, 20)
	for seed := range 1000 {
		card := cards.Example(seed)
		card["name"] = "a"
		data, err := json.Marshal(card)
		if err != nil {
			t.Fatal(err)
		}
		if c, err := agentcard.Read(data); err == nil {
			checkAnyCard(t, c)
		} else {
			wantError(t, err, "two values")
		}
	}
}
