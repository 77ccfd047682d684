package browser_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

func publishJSON(t *testing.T, n *nodetest.Node, weight record.Weight, text string) {
	t.Helper()
	cards, err := agentcard.ReadAll([]byte(text))
	must(t, err)
	_, err = n.Publish(cards, 0, weight)
	must(t, err)
}

func TestTeamsAndTagsNarrowEachOther(t *testing.T) {
	first, _ := startShop(t)
	b := open(t, first.API, "")
	b.awaitText("#count", "7 agents")
	b.do(chromedp.Click("details:has(#namespaces) summary"), chromedp.Click("details:has(#tags) summary"))
	b.awaitText("#namespaces", "payments 2", "support 2", "catalog 1", "finance 1", "logistics 1")
	b.awaitText("#tags", "fraud 1")
	b.shoot("teams")

	b.do(chromedp.Click("#namespaces [data-key=support] a"))
	b.awaitText("#count", "2 found")
	b.awaitText("#results", "Help Desk", "Translator")
	b.awaitText("#tags", "No tag narrows")
	b.await(`(location.hash = "?q=tag:fraud")`)
	b.awaitText("#namespaces", "payments 1")
	b.awaitCount("#namespaces a", 1)
}

func TestAgentShowsWhatACallerMustPresent(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	publishJSON(t, n, record.Weight{}, `[{"name": "Open", "url": "https://open.acme.example"}, {
		"name": "Guarded", "url": "https://guarded.acme.example",
		"securitySchemes": {
			"key": {"type": "apiKey", "in": "header", "name": "X-<b>Key"}, "cert": {"type": "mutualTLS"},
			"sso": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://sso.acme.example/token", "scopes": {"read": "", "refund": ""}}}}},
		"security": [{"key": [], "cert": []}, {"sso": ["read"]}],
		"skills": [{"id": "refund", "security": [{"sso": ["refund"]}]}]}]`)
	b := open(t, n.API, "#payments/guarded")
	b.awaitText("[data-key=Authentication]", "an API key", " and ", "a client certificate", ", or an OAuth 2 token",
		"sso (read)", "key is an API key in the header X-<b>Key", "clientCredentials, from https://sso.acme.example/token")
	b.awaitText(".skills", "This skill needs sso (refund).")
	b.awaitCount("main b", 0)
	b.shoot("authentication")
	b.await(`(location.hash = "payments/open?q=auth:none")`)
	b.awaitText("[data-key=Authentication]", "A caller needs no credential.")
	b.awaitText("#count", "1 found")
}

func TestReplicasShowTheirSharesAndWhichIsDraining(t *testing.T) {
	const card = `{"name": "Scorer", "version": "1.0.0", "url": "https://scorer.acme.example"}`
	fleet := nodetest.NewFleet(t)
	stable := fleet.Start("payments")
	canary := fleet.Start("payments", nodetest.Joining(stable))
	publishJSON(t, stable, record.Weight{}, card)
	publishJSON(t, canary, record.WeightOf(new(uint32(25))), card)
	row := func(n *nodetest.Node) string { return fmt.Sprintf(".instances [data-key=%q]", n.ID()) }

	b := open(t, stable.API, "#payments/scorer")
	b.awaitText(row(stable), "80% of this node's calls · weight 100")
	b.awaitText(row(canary), "20% of this node's calls · weight 25")
	_, err := stable.Drain(t.Context(), "", false, 0)
	must(t, err)
	b.awaitText(row(stable), "draining", "No new calls")
	b.awaitText(row(canary), "100% of this node's calls")
	b.shoot("replicas")
}
