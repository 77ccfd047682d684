package sdktest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// A reading is what an SDK made of a card.
type reading struct {
	Name, Refusal              string
	Endpoints, Schemes, Logged []string
}

// read has the SDK resolve each URL, and verify its card with the node's keys.
func (s sdk) read(t *testing.T, node *e2e.Node, urls ...string) []reading {
	t.Helper()
	jwks, err := node.Get(t.Context(), "/agents/partners/jwks.json")
	check(t, err)
	printed, err := s.command(t, "caller", append([]string{string(jwks)}, urls...)...).Output()
	check(t, err)
	readings := make([]reading, len(urls))
	lines := json.NewDecoder(bytes.NewReader(printed))
	for i := range readings {
		check(t, lines.Decode(&readings[i]))
	}
	return readings
}

// mismatch says how a reading differs from the served card, or that it was noisy.
func (got reading) mismatch(served []byte) error {
	var card struct {
		Name                string
		SupportedInterfaces []struct{ URL string }
		SecuritySchemes     map[string]json.RawMessage
	}
	if err := json.Unmarshal(served, &card); err != nil {
		return err
	}
	var endpoints []string
	for _, in := range card.SupportedInterfaces {
		endpoints = append(endpoints, in.URL)
	}
	if got.Name != card.Name || !slices.Equal(got.Endpoints, endpoints) || !slices.Equal(got.Schemes, slices.Sorted(maps.Keys(card.SecuritySchemes))) {
		return fmt.Errorf("read as %+v\nfrom %s", got, served)
	}
	for _, line := range got.Logged {
		// Python warns of a required field that the author left empty, and a node invents none.
		if !strings.Contains(line, "REQUIRED fields missing or empty") || !emptyValue.Match(served) {
			return fmt.Errorf("the SDK logged %.300s", line)
		}
	}
	return nil
}

var emptyValue = regexp.MustCompile(`:(""|\[\]|\{\})`)

// wantVerified checks that the current SDKs verify what the node served, in
// silence, and refuse it once its endpoint is changed.
func wantVerified(t *testing.T, node *e2e.Node, served []e2e.Agent) {
	t.Helper()
	mirror := http.NewServeMux()
	server := httptest.NewServer(mirror)
	defer server.Close()
	var urls []string
	for _, a := range served {
		quoted, _ := strings.CutSuffix(fmt.Sprintf("%q", a.URL), `"`)
		for _, card := range [][]byte{a.Card, bytes.ReplaceAll(a.Card, []byte(quoted), []byte(`"https://tampered.example/`))} {
			path := fmt.Sprintf("/%d/", len(urls))
			mirror.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(card) })
			urls = append(urls, server.URL+path)
		}
	}
	for _, s := range []sdk{python, javascript} {
		readings := s.read(t, node, urls...)
		for i, a := range served {
			if err := readings[2*i].mismatch(a.Card); err != nil {
				t.Errorf("%s, %s: %v", s, a.ID, err)
			}
			if tampered := readings[2*i+1]; !strings.Contains(tampered.Refusal, "No valid signature") {
				t.Errorf("%s, %s with another endpoint: %+v", s, a.ID, tampered)
			}
		}
	}
}

// serve returns what the node serves for some cards, and frees their names.
func serve(t *testing.T, node *e2e.Node, cards []byte) ([]e2e.Agent, error) {
	t.Helper()
	agents, err := node.Publish(t.Context(), cards)
	for _, a := range agents {
		_, err := node.Run(t.Context(), "withdraw", a.ID)
		check(t, err)
	}
	return agents, err
}

func TestTheSDKsVerifyEveryServedRealCardUntilItIsTampered(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(corpus.Path(t, "*", "*", "*.json"))
	node, err := startNode(t)
	check(t, err)
	var served []e2e.Agent
	for _, file := range files {
		if !strings.Contains(filepath.ToSlash(file), "/cards/") {
			continue
		}
		cards, err := os.ReadFile(file)
		check(t, err)
		agents, err := serve(t, node, cards)
		if err != nil && !strings.Contains(err.Error(), "400 Bad Request") { // Other tests say which are refused.
			t.Fatal(err)
		}
		served = append(served, agents...)
	}
	if len(served) < len(files)/4 {
		t.Fatalf("only %d cards were served", len(served))
	}
	wantVerified(t, node, served)
	t.Logf("%d cards", len(served))
}

func TestEveryPythonSDKParsesAServedSchemeThatHadTwoFlows(t *testing.T) {
	t.Parallel()
	node, err := startNode(t)
	check(t, err)
	agents, err := node.Publish(t.Context(), []byte(`{"name":"a","url":"https://a.example","security":[{"o":["read"]}],
		"securitySchemes":{"o":{"type":"oauth2","flows":{"authorizationCode":`+loginFlow+`,"clientCredentials":`+tokenFlow+`}}}}`))
	check(t, err)
	for _, s := range []sdk{python, python11} {
		if got := s.read(t, node, agents[0].CardURL)[0]; !slices.Equal(got.Schemes, []string{"o", "o-clientCredentials"}) {
			t.Errorf("%s reads %+v", s, got)
		}
	}
}

const (
	tokenFlow = `{"tokenUrl":"https://id.example/token","scopes":{"read":"Read"}}`
	loginFlow = `{"authorizationUrl":"https://id.example/login","tokenUrl":"https://id.example/token","scopes":{"read":""}}`
)

func TestTheSDKsVerifyServedCardsOfEveryShape(t *testing.T) {
	t.Parallel()
	node, err := startNode(t)
	check(t, err)
	var served []e2e.Agent
	for _, members := range []string{
		`"securitySchemes":{"o":{"type":"oauth2","flows":{"authorizationCode":` + loginFlow + `,"clientCredentials":` + tokenFlow + `}}},"security":[{"o":["read"]}]`,
		`"securitySchemes":{"o":{"type":"oauth2","flows":{"password":` + tokenFlow + `,"implicit":` + loginFlow + `,"deviceCode":` + tokenFlow + `,"other":{}}}}`,
		`"securitySchemes":{"o":{"oauth2SecurityScheme":{"flows":{"clientCredentials":` + tokenFlow + `,"implicit":{}}}}}`,
		`"securitySchemes":{"o":{"type":"oauth2","flows":{"implicit":` + loginFlow + `},"oauth2SecurityScheme":{"flows":{"password":` + tokenFlow + `}}}}`,
		`"securitySchemes":{"m":{"type":"mutualTLS"},"k":{"type":"apiKey","in":"Header","name":"K","description":7},"x":{"type":"x402"}}`,
		`"securitySchemes":{"b":{"type":"http","scheme":"basic","httpAuthSecurityScheme":{"scheme":"bearer"}}},"security":[{"b":[]},{}]`,
		`"supportsAuthenticatedExtendedCard":true,"iconUrl":"","provider":"Café 对账 😀 \u007f\u2028<&>"`,
		`"capabilities":{"extensions":[{"uri":"urn:x","params":{"n":[5,5.0,-0.0,1e21,1e-7,0.000001,9007199254740992,null,""],"😀":1,"\uffff":{"a":[]}}}]}`,
		`"capabilities":{"extensions":[{"uri":"urn:x","params":` + strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40) + `}]}`,
	} {
		agents, err := serve(t, node, []byte(`{"name":"a","url":"https://a.example",`+members+"}"))
		check(t, err)
		served = append(served, agents...)
	}
	wantVerified(t, node, served)
}
