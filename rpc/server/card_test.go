package server_test

import (
	"context"
	"crypto"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

// resolver is the official SDK's, trusting only the keys at that path.
func (a api) resolver(jwksPath string) *agentcard.Resolver {
	jwks := "http://" + a.address + jwksPath
	keys := a2acrypto.NewJWKSKeyResolver(nil, []string{jwks})
	return &agentcard.Resolver{Verifier: a2acrypto.NewVerifier(a2acrypto.VerifierConfig{
		KeyResolver: a2acrypto.KeyResolverFunc(func(ctx context.Context, kid string) (crypto.PublicKey, error) {
			return keys.ResolveKey(ctx, kid, jwks)
		}),
	})}
}

func TestSDKVerifiesACardFromAnotherNodeAndRefusesATamperedOne(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	publisher := fleet.Start("payments")
	a := apiOf(t, fleet.Start("support", joining(publisher.Peer)))
	apiOf(t, publisher).publish([]byte(strings.Replace(scorer, "Fraud Scorer", "Café 对账", 1)))
	found := a.await("up")

	for _, jwks := range []string{"/agents/payments/jwks.json", "/.well-known/jwks.json"} {
		card, err := a.resolver(jwks).Resolve(t.Context(), found.CardURL)
		must(t, err)
		if card.Name != "Café 对账" || len(card.Signatures) == 0 {
			t.Errorf("resolved %q, with %d signatures", card.Name, len(card.Signatures))
		}
	}
	if _, err := a.resolver("/agents/support/jwks.json").Resolve(t.Context(), found.CardURL); !strings.Contains(fmt.Sprint(err), "no trusted key") {
		t.Errorf("with another namespace's keys: got %v", err)
	}

	tampered := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.ReplaceAll(string(found.Card), "fraud.acme.example", "other.example"))
	}))
	defer tampered.Close()
	if _, err := a.resolver("/agents/payments/jwks.json").Resolve(t.Context(), tampered.URL); !strings.Contains(fmt.Sprint(err), "verification failed") {
		t.Errorf("with a tampered card: got %v", err)
	}
}

func TestEveryCardURLServesTheBytesOfTheLookup(t *testing.T) {
	a := startAPI(t)
	found := a.publish([]byte(scorer))
	for _, base := range []string{"/agents/payments/fraud-scorer/", a.pathOf(found)} {
		for _, leaf := range []string{"", ".well-known/agent-card.json", ".well-known/agent.json"} {
			response := a.get(base + leaf)
			if response.ok() != string(found.Card) {
				t.Errorf("%s serves %s", base+leaf, response.body)
			}
			for name, want := range map[string]string{
				"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache",
			} {
				if got := response.header.Get(name); got != want {
					t.Errorf("%s has %s: %q", base+leaf, name, got)
				}
			}
		}
	}
}

func TestETagHoldsUntilTheCardChanges(t *testing.T) {
	const path = "/agents/payments/fraud-scorer/"
	a := startAPI(t)
	old := a.publish([]byte(scorer))
	etag := a.call("HEAD "+path, "").header.Get("ETag")
	for _, cached := range []string{etag, `"other", W/` + etag, "*"} {
		if got := a.get(path, "If-None-Match: "+cached); got.code != http.StatusNotModified || got.header.Get("ETag") != etag {
			t.Errorf("If-None-Match: %s got %d, with the ETag %s", cached, got.code, got.header.Get("ETag"))
		}
	}

	a.publish([]byte(strings.Replace(scorer, "2.1.0", "2.2.0", 1)))
	if got := a.get(path, "If-None-Match: "+etag).ok(); !strings.Contains(got, "2.2.0") {
		t.Errorf("after a change, got %s", got)
	}
	a.get(a.pathOf(old)).refused(http.StatusNotFound, "no longer published")
}

func (a api) pathOf(found agent) string {
	return strings.TrimPrefix(found.CardURL, "http://"+a.address)
}
