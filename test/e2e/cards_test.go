package e2e

import (
	"bytes"
	"context"
	"crypto"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/go-jose/go-jose/v4"

	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

// A pair is a node that publishes, in "payments", and another that looks up.
type pair struct{ publisher, reader *Node }

func newPair(t *testing.T, flags ...string) pair {
	t.Helper()
	f := newFleet(t, "acme")
	publisher := start(t, f, Spec{Name: "publisher", Namespace: "payments", Flags: flags})
	return pair{publisher, start(t, f, Spec{Name: "reader", Namespace: "support", Join: []*Node{publisher}})}
}

func realCard(t *testing.T, folder, file string) []byte {
	t.Helper()
	text, err := os.ReadFile(corpus.Path(t, "cards", folder, file))
	check(t, err)
	return text
}

// share publishes cards, and returns their agents as the reader comes to see them.
func (p pair) share(t *testing.T, cards []byte) (seen []Agent) {
	t.Helper()
	for _, sent := range publish(t, p.publisher, cards) {
		eventually(t, func() error {
			body, err := p.reader.Get(t.Context(), "/v1/agents/"+sent.ID)
			if err != nil {
				return err
			}
			var answer struct{ Agent Agent }
			check(t, json.Unmarshal(body, &answer))
			// A digest would not tell two spellings of one card apart. Their URLs do.
			want := strings.Replace(sent.CardURL, p.publisher.API, p.reader.API, 1)
			if a := answer.Agent; a.CardURL != want || a.Status != "up" {
				return fmt.Errorf("%s is %s at %s, want it up at %s", a.ID, a.Status, a.CardURL, want)
			}
			seen = append(seen, answer.Agent)
			return nil
		})
	}
	return seen
}

// matching counts those of the agents that the reader returns for a query.
func (p pair) matching(t *testing.T, agents []Agent, query string) (count int) {
	t.Helper()
	found, err := p.reader.Find(t.Context(), "limit=1000&"+query)
	check(t, err)
	for _, a := range agents {
		if slices.ContainsFunc(found, func(b Agent) bool { return a.ID == b.ID }) {
			count++
		}
	}
	return count
}

// wantRefused checks that the cards are refused, with a message that has every cause.
func (p pair) wantRefused(t *testing.T, cards []byte, causes ...string) {
	t.Helper()
	_, err := p.publisher.Publish(t.Context(), cards)
	for _, cause := range append(causes, "400 Bad Request") {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a refusal with %q", err, cause)
		}
	}
}

// resolver is the SDK's, trusting the keys that the reader lists for the publisher's namespace.
func (p pair) resolver(t *testing.T) *agentcard.Resolver {
	t.Helper()
	body, err := p.reader.Get(t.Context(), "/agents/payments/jwks.json")
	check(t, err)
	var set jose.JSONWebKeySet
	check(t, json.Unmarshal(body, &set))
	keys := a2acrypto.KeyResolverFunc(func(_ context.Context, id string) (crypto.PublicKey, error) {
		for _, key := range set.Key(id) {
			return key.Key, nil
		}
		return nil, fmt.Errorf("key %q is not in the JWKS", id)
	})
	return &agentcard.Resolver{Verifier: a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: keys})}
}

// wantVerified checks that the SDK takes the agent's card from the reader, takes
// a copy from elsewhere, and refuses that copy once its endpoint is changed.
func (p pair) wantVerified(t *testing.T, a Agent) {
	t.Helper()
	if !strings.HasPrefix(a.CardURL, "http://"+p.reader.API+"/") {
		t.Fatalf("cardUrl %s is not on the node that answered", a.CardURL)
	}
	resolver := p.resolver(t)
	resolved, err := resolver.Resolve(t.Context(), a.CardURL)
	check(t, err)
	if len(resolved.Signatures) == 0 { // The resolver passes a card that has none.
		t.Error("the card is not signed")
	}
	resolveCopy := func(text []byte) error {
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(text) }))
		defer mirror.Close()
		_, err := resolver.Resolve(t.Context(), mirror.URL)
		return err
	}
	check(t, resolveCopy(a.Card))
	if resolveCopy(bytes.ReplaceAll(a.Card, []byte(a.URL), []byte("https://tampered.example/"))) == nil {
		t.Error("the SDK accepts the card with another endpoint")
	}
}

func skills(t *testing.T, a Agent) int {
	t.Helper()
	var served struct{ Skills []json.RawMessage }
	check(t, json.Unmarshal(a.Card, &served))
	return len(served.Skills)
}

func TestTheSDKVerifiesACardFromAnotherNodeUntilItIsTampered(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.wantVerified(t, p.share(t, scorer())[0])
}

// Rows share names, so each replaces the one before and they run in turn.
func TestWildCardsGiveTheExpectedResultOnAnotherNode(t *testing.T) {
	t.Parallel()
	rows := strings.Split(strings.Trim(string(realCard(t, "wild", "EXPECTED.tsv")), "\n"), "\n")[1:]
	causes := map[string]string{"no name": "no name", "no usable endpoint": "--public-url", "not JSON": "not valid JSON"}
	p := newPair(t)
	for _, row := range rows {
		want := strings.Split(row, "\t")
		t.Run(want[0], func(t *testing.T) {
			text := realCard(t, "wild", want[0])
			if want[1] == "refuse" {
				p.wantRefused(t, text, causes[want[2]])
				return
			}
			agents := p.share(t, text)
			a := agents[0]
			if got := []string{strings.TrimPrefix(a.ID, "payments/"), a.URL, strconv.Itoa(skills(t, a))}; !slices.Equal(got, want[2:]) {
				t.Errorf("got %q, want %q", got, want[2:])
			}
			if p.matching(t, agents, "namespace=payments") != 1 {
				t.Error("a lookup does not return it")
			}
			p.wantVerified(t, a)
		})
	}
}

func TestSmallCardsGiveTheExpectedResultOnAnotherNode(t *testing.T) {
	t.Parallel()
	corpus.Path(t)
	p := newPair(t)
	const ledger = "https://ledger.example.com/a2a"
	for _, c := range []struct {
		file, id, url string
		matches       map[string]int
	}{
		{file: "no-transport", url: ledger, matches: map[string]int{"binding=JSONRPC&protocolVersion=0.3": 1, "protocolVersion=1.0": 0}},
		{file: "powershell", url: ledger, matches: map[string]int{"binding=JSONRPC&protocolVersion=0.3": 1, "protocolVersion=1.0": 0}},
		{file: "wildcard-host", url: "http://127.0.0.1:8080/a2a", matches: map[string]int{"": 1}},
		{file: "localhost", url: "http://localhost:9999/", matches: map[string]int{"": 1}},
		{file: "scope-spellings", matches: map[string]int{"auth=bearer": 3, "auth=none": 0}},
		{file: "openapi-security", matches: map[string]int{"auth=apiKey": 1, "auth=none": 0}},
		{file: "unknown-auth", matches: map[string]int{"": 1, "auth=none": 0}},
		{file: "snake-case-nulls", matches: map[string]int{
			"binding=" + url.QueryEscape("HTTP+JSON") + "&capability=pushNotifications&inputMode=text/plain": 1,
		}},
		{file: "non-ascii", id: "payments/rapprochement-café-对账", matches: map[string]int{"": 1}},
	} {
		t.Run(c.file, func(t *testing.T) {
			agents := p.share(t, realCard(t, "small", c.file+".json"))
			if a := agents[0]; c.id != "" && a.ID != c.id || c.url != "" && a.URL != c.url {
				t.Errorf("got %s at %s, want %+v", a.ID, a.URL, c)
			}
			for query, want := range c.matches {
				if got := p.matching(t, agents, query); got != want {
					t.Errorf("%q matches %d, want %d", query, got, want)
				}
			}
			for _, a := range agents {
				p.wantVerified(t, a)
			}
		})
	}
	p.wantRefused(t, realCard(t, "small", "no-endpoint.json"), "--public-url")
	p.wantRefused(t, realCard(t, "small", "duplicate-key.json"), "line 16:", "duplicate key")
	p.wantRefused(t, realCard(t, "small", "trailing-comma.json"), "line 15:", "trailing comma")
}

func TestAFileOfThreeCardsGivesItsCountsOnAnotherNode(t *testing.T) {
	t.Parallel()
	p := newPair(t, "--card", corpus.Path(t, "cards", "guides", "outdoorgear.json"))
	var agents []Agent
	eventually(t, func() (err error) {
		if agents, err = p.reader.Find(t.Context(), ""); err == nil && len(agents) != 3 {
			return fmt.Errorf("%d agents, want 3", len(agents))
		}
		return err
	})
	if got := skills(t, agents[0]) + skills(t, agents[1]) + skills(t, agents[2]); got != 7 {
		t.Errorf("%d skills, want 7", got)
	}
	for query, want := range map[string]int{"capability=pushNotifications": 2, "auth=bearer": 2, "auth=oauth2": 1} {
		if got := p.matching(t, agents, query); got != want {
			t.Errorf("%s matches %d, want %d", query, got, want)
		}
	}
}

func TestACardWithANumberThatNoSignatureCoversIsNotPublished(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	const template = `{"name":"Ledger","url":"https://a.example","account":%s}`
	p.wantRefused(t, fmt.Appendf(nil, template, "12345678901234567891"), "/account", "write it as a string")
	p.wantVerified(t, p.share(t, fmt.Appendf(nil, template, `"12345678901234567891"`))[0])
}

func TestSchemesInTheJavaScriptSDKsOwnFormAreRead(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	agents := p.share(t, []byte(`{"name":"Desk","url":"https://a.example","securitySchemes":{
		"jwt":{"scheme":{"$case":"httpAuthSecurityScheme","value":{"scheme":"bearer"}}},
		"id":{"scheme":{"$case":"oauth2SecurityScheme","value":{"flows":{"flow":{"$case":"clientCredentials","value":{"tokenUrl":"https://id.example"}}}}}}}}`))
	for query, want := range map[string]int{"auth=bearer": 1, "auth=oauth2": 1, "auth=none": 0} {
		if got := p.matching(t, agents, query); got != want {
			t.Errorf("%s matches %d, want %d", query, got, want)
		}
	}
	p.wantVerified(t, agents[0])
}

func TestReplicasDriftOverTheirTagsButNotOverTheirOrder(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	one := start(t, f, Spec{Name: "one", Namespace: "payments"})
	other := start(t, f, Spec{Name: "other", Namespace: "payments", Join: []*Node{one}})
	const template = `{"name":"Scorer","version":"1.0.0","url":"https://a.example","skills":[{"id":"score","tags":%s}]}`
	publish(t, one, fmt.Appendf(nil, template, `["fraud","risk"]`))
	for tags, want := range map[string]bool{`["risk","fraud"]`: false, `["risk","refund"]`: true} {
		sent := publish(t, other, fmt.Appendf(nil, template, tags))[0]
		var answer struct {
			Drift     bool
			Instances []Agent
		}
		eventually(t, func() error {
			body, err := one.Get(t.Context(), "/v1/agents/"+sent.ID)
			if err == nil {
				err = json.Unmarshal(body, &answer)
			}
			if err == nil && !slices.ContainsFunc(answer.Instances, func(a Agent) bool { return a.Digest == sent.Digest && a.Status == "up" }) {
				err = fmt.Errorf("the other replica is not up in %s", body)
			}
			return err
		})
		if answer.Drift != want {
			t.Errorf("with the tags %s, drift is %t", tags, answer.Drift)
		}
	}
}
