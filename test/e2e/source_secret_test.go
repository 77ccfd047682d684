package e2e

import (
	"bytes"
	"testing"
)

func TestACardWithASecretIsWithdrawnOnceItsSourceNoLongerAllowsIt(t *testing.T) {
	t.Parallel()
	secret := bytes.Replace(card("leaky", "1.0.0"), []byte("{"), []byte(`{"password":"swordfish",`), 1)
	leaky := newMockAgent(t, cardRoutes(mockAnswer{Body: secret}))
	allowed := newMockAgent(t, cardRoutes(mockAnswer{Body: bytes.Replace(secret, []byte("leaky"), []byte("allowed"), 1)}))
	clean := newMockAgent(t, cardRoutes(mockAnswer{Body: card("clean", "1.0.0")}))
	const allow, everyStatus = ";allow-secrets=true", "status=up&status=stale&status=down"

	f := newFleet(t, "acme")
	reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
	n := start(t, f, Spec{Name: "sidecar", Namespace: "payments", Join: []*Node{reader}, Flags: []string{"--card", allowed.URL + allow}})
	n.Kill()
	check(t, n.Start(t.Context(), "--card", leaky.URL+allow, "--card", clean.URL+allow))
	awaitFound(t, reader, everyStatus, "payments/allowed 1.0.0 up", "payments/clean 1.0.0 up", "payments/leaky 1.0.0 up")

	n.Kill()
	allowed.Close()
	clean.Close()
	check(t, n.Start(t.Context(), "--card", leaky.URL, "--card", clean.URL))
	awaitFound(t, reader, everyStatus, "payments/allowed 1.0.0 down", "payments/clean 1.0.0 down")
}
