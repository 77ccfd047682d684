package e2e

import (
	"bytes"
	"strings"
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

func TestACardThatRepeatsItsSourcesHeaderIsRefusedUnlessThatIsOverruled(t *testing.T) {
	t.Parallel()
	agent := newMockAgent(t, cardRoutes(mockAnswer{Body: checkableCard(`"note":"Made for hush-hush-1",`)}))
	source := agent.URL + ";header-file=" + sourceFile(t, "Authorization: Bearer hush-hush-1")
	n := followSources(t, source)
	shown := awaitSourceProblem(t, n, "the header Authorization, at $.note")
	awaitFound(t, n, "")
	for _, flags := range [][]string{nil, {"--json"}, {"--fix"}} {
		printed, err := runOffline(t, append([]string{"check", "--dev", source}, flags...)...)
		failsSaying(t, err, "the header Authorization, at $.note")
		shown += printed
	}
	if shown += n.Log(); strings.Contains(shown, "hush") {
		t.Errorf("the header's value is shown:\n%s", shown)
	}

	_, err := runOffline(t, "check", "--dev", "--allow-secrets", source)
	check(t, err)
	awaitOneUp(t, followSources(t, source+";allow-secrets=true"), "")
}

func TestASecretIsRefusedByCheckAndByANodeWhereverItIs(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "payments"})
	for name, value := range map[string]string{
		"a webhook":          `"https://acme.webhook.office.com/webhookb2/1a@2b/IncomingWebhook/9f8e7d6c5b4a39281706/3c"`,
		"a path":             `"https://a.example/api-key/9f8e7d6c5b4a39281706/a2a"`,
		"a pair of a header": `{"headers":[["Authorization","Bearer banana"]]}`,
		"beside a signature": `{"signature":{"secret":"swordfish"}}`,
		"under a scope":      `{"scopes":{"read":{"clientSecret":"swordfish"}}}`,
		"an option":          `["serve","--api-key","9f8e7d6c5b4a"]`,
	} {
		t.Run(name, func(t *testing.T) {
			card := checkableCard(`"extra":` + value + ",")
			_, err := n.Publish(t.Context(), card)
			failsSaying(t, err, "$.extra")
			_, err = runOffline(t, "check", cardFile(t, card))
			failsSaying(t, err, "rotate it")
		})
	}
}
