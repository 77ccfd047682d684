package compat

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// twoRegions starts a node in each of two regions, with one agent each.
func (g *golden) twoRegions() (eu, us *e2e.Node) {
	g.t.Helper()
	eu = g.start("eu-1", "payments", "eu", "--card", cardPath("fraud-scorer"))
	us = g.start("us-1", "support", "us", "--join", eu.Peer, "--card", cardPath("refund-desk"))
	for _, n := range []*e2e.Node{eu, us} {
		awaitAgents(g.t, n, "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 up")
		awaitAnswer(g.t, n, "/v1/peers", `{"peers":[{"inContact":true,"links":["`+nodeID(g.t, us)+`"]},{"inContact":true,"links":["`+nodeID(g.t, eu)+`"]}]}`)
	}
	return eu, us
}

func TestLookupsAnswerAsReleased(t *testing.T) {
	withGolden(t, "lookups", func(t *testing.T, g *golden) {
		eu, _ := g.twoRegions()
		g.get(eu, "/v1/agents", "/v1/agents?tag=nothing", "/v1/agents?q=grant+a+refund", "/v1/agents?binding=HTTP+JSON",
			"/v1/agents/support/refund-desk", "/v1/agents/support/refund-desk/original")
		g.exchange("a query with every filter", eu, request{line: "POST /v1/query", body: `{"limit":5,"query":{
			"text":"payment","skills":{"tags":["fraud","risk"],"id":"score"},"version":">=2.0.0","namespaces":["payments"],
			"regions":["eu"],"capabilities":["streaming"],"auth":["bearer"],"binding":"JSONRPC","protocolVersion":"1.0",
			"inputMode":"application/json","outputMode":"application/json","statuses":["up"]}}`})

		first := g.exchange("a first page", eu, request{line: "GET /v1/agents?limit=1"})
		token := url.QueryEscape(parse[struct{ NextPageToken string }](t, first).NextPageToken)
		g.exchange("a last page", eu, request{line: "GET /v1/agents?limit=1&pageToken=" + token})

		for _, filter := range []string{
			"tag=FRAUD&tag=risk", "tag=fraud&tag=refunds", "skill=refund", "version=%5E2", "namespace=support&namespace=other",
			"region=us", "capability=streaming", "capability=pushNotifications", "auth=none", "auth=bearer",
			"protocolVersion=0.3", "inputMode=text/plain", "outputMode=application/json", "status=stale",
		} {
			agents, err := eu.Find(t.Context(), filter)
			check(t, err)
			ids := []any{}
			for _, agent := range agents {
				ids = append(ids, agent.ID)
			}
			g.compare("the ids for "+filter, ids)
		}
	})
}

func TestCardsAndKeysAreServedAsReleased(t *testing.T) {
	withGolden(t, "cards", func(t *testing.T, g *golden) {
		eu, _ := g.twoRegions()
		g.get(eu, "/agents/payments/fraud-scorer/", "/agents/support/refund-desk/", "/agents/support/jwks.json", "/.well-known/jwks.json")

		agents, err := eu.Find(t.Context(), "skill=refund")
		check(t, err)
		for _, base := range []string{"/agents/support/refund-desk/", strings.TrimPrefix(agents[0].CardURL, "http://"+eu.API)} {
			for _, leaf := range []string{"", ".well-known/agent-card.json", ".well-known/agent.json"} {
				if card := get(t, eu, base+leaf); !bytes.Equal(card, agents[0].Card) {
					t.Errorf("%s serves %s, and the lookup has %s", base+leaf, card, agents[0].Card)
				}
			}
		}

		again := request{line: "GET /agents/support/refund-desk/"}
		response := g.send(eu, again)
		check(t, response.Body.Close())
		again.header = map[string]string{"If-None-Match": response.Header.Get("ETag")}
		g.exchange("a card that the caller has", eu, again)
	})
}

func TestTheNodeDescribesItselfAsReleased(t *testing.T) {
	withGolden(t, "node", func(t *testing.T, g *golden) {
		eu, us := g.twoRegions()
		status := parse[struct {
			Version string
			Sources []struct{ Source string }
		}](t, get(t, eu, "/v1/status"))
		g.name(status.Version, "version")
		g.name(status.Sources[0].Source, "path of the card")
		g.get(eu, "/v1/status", "/v1/peers", "/healthz", "/readyz", "/")

		us.Kill()
		awaitAnswer(t, eu, "/v1/status", `{"counts":{"peersInContact":1,"links":0}}`)
		awaitAnswer(t, eu, "/v1/peers", `{"peers":[{"links":[]},{"inContact":false,"lastContact":"<time>"}]}`)
		awaitAgents(t, eu, "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 stale")
		g.exchange("peers after a crash", eu, request{line: "GET /v1/peers"})
		g.exchange("a stale agent", eu, request{line: "GET /v1/agents/support/refund-desk"})

		failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
		defer failing.Close()
		g.name(failing.URL, "URL of the agent")
		waiting := g.start("eu-2", "payments", "eu", "--card", failing.URL)
		awaitAnswer(t, waiting, "/v1/status", `{"sources":[{"error":"<sentence>"}]}`)
		g.get(waiting, "/v1/status")
	})
}

func TestPublishingAndWhyAnswerAsReleased(t *testing.T) {
	withGolden(t, "publishing", func(t *testing.T, g *golden) {
		eu, us := g.twoRegions()
		g.exchange("a publish", eu, g.publishing("", "quoter"))
		both := g.publishing("?ttl=1h", "bookkeeper")
		both.body = "[" + both.body + "," + string(read(t, cardPath("mailer"))) + "]"
		g.exchange("a publish of two cards", eu, both)
		g.exchange("a withdrawal", eu, request{line: "DELETE /v1/agents/payments/quoter", token: "api-token"})
		run(t, eu, "publish", cardPath("night-batch"), "--ttl", "1s")
		awaitAnswer(t, eu, "/v1/agents/payments/night-batch", `{"agent":{"status":"down"}}`)
		g.get(eu, "/v1/agents/payments/night-batch",
			"/v1/agents/payments/fraud-scorer/why", "/v1/agents/payments/fraud-scorer/why?tag=mail", "/v1/agents/payments/quoter/why",
			"/v1/agents/payments/night-batch/why", "/v1/agents/payments/nobody/why")

		replica := g.start("us-2", "payments", "us", "--join", us.Peer)
		_, err := replica.Publish(t.Context(), bytes.Replace(read(t, cardPath("bookkeeper")), []byte("Balances"), []byte("Audits"), 1))
		check(t, err)
		awaitAnswer(t, eu, "/v1/agents/payments/bookkeeper", `{"instances":[{"status":"up"},{"status":"up"}]}`)
		g.exchange("replicas that differ", eu, request{line: "GET /v1/agents/payments/bookkeeper"})
		replica.Kill()
		awaitAnswer(t, eu, "/v1/status", `{"counts":{"peersInContact":2}}`)
		g.exchange("a withdrawal for a dead node", eu, request{line: "DELETE /v1/agents/payments/bookkeeper?node=us-2", token: "api-token"})
	})
}

func TestRolloutsAnswerAsReleased(t *testing.T) {
	withGolden(t, "rollouts", func(t *testing.T, g *golden) {
		eu, us := g.twoRegions()
		const rollout = "/v1/agents/payments/fraud-scorer/rollout"
		g.get(eu, rollout+"?version=2.1.0", rollout+"?everywhere=true", rollout+"?everywhere=true&version=9.0.0", rollout+"?digest=sha256:"+strings.Repeat("0", 64))
		us.Kill()
		awaitAgents(t, eu, "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 stale")
		g.exchange("a region is missing", eu, request{line: "GET " + rollout + "?everywhere=true&version=2.1.0"})
	})
}

func TestAWatchSendsTheReleasedEvents(t *testing.T) {
	withGolden(t, "watch", func(t *testing.T, g *golden) {
		n := g.start("eu-1", "payments", "eu")
		run(t, n, "publish", cardPath("bookkeeper"))
		response := g.send(n, request{line: "GET /v1/watch?tag=accounts"})
		defer response.Body.Close()
		g.compare("1 the headers", describe(response))

		lines := bufio.NewScanner(response.Body)
		g.compare("2 a match at the start", nextEvent(t, lines))
		g.compare("3 the end of those", nextEvent(t, lines))
		run(t, n, "publish", cardPath("night-batch"))
		g.compare("4 a new match", nextEvent(t, lines))
		run(t, n, "withdraw", "payments/night-batch")
		g.compare("5 a withdrawal", nextEvent(t, lines))
		run(t, n, "withdraw", "payments/bookkeeper")
		g.compare("6 the last match goes", nextEvent(t, lines))
		check(t, n.Stop())
		g.compare("7 the node stops", nextEvent(t, lines))
	})
}

// nextEvent reads one server-sent event.
func nextEvent(t *testing.T, lines *bufio.Scanner) map[string]any {
	t.Helper()
	event := make(map[string]any)
	for lines.Scan() {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "event":
			event[field] = value
		case field == "data":
			event[field] = parse[any](t, []byte(value))
		case lines.Text() == "" && len(event) > 0:
			return event
		}
	}
	t.Fatalf("the watch ended: %v", lines.Err())
	return nil
}

func TestErrorsHaveTheReleasedCodes(t *testing.T) {
	withGolden(t, "errors", func(t *testing.T, g *golden) {
		n := g.start("eu-1", "payments", "eu", "--card", cardPath("fraud-scorer"))
		awaitAgents(t, n, "payments/fraud-scorer 2.1.0 up")
		card := string(read(t, cardPath("quoter")))
		for name, r := range map[string]request{
			"an unknown parameter":      {line: "GET /v1/agents?tags=fraud"},
			"an empty parameter":        {line: "GET /v1/agents?tag="},
			"a repeated parameter":      {line: "GET /v1/agents?skill=a&skill=b"},
			"a bad range":               {line: "GET /v1/watch?version=two"},
			"an unknown field":          {line: "POST /v1/query", body: `{"query":{"tag":"fraud"}}`},
			"a bad card":                {line: "POST /v1/agents", body: `{"name":7}`, token: "api-token"},
			"no token":                  {line: "POST /v1/agents", body: card},
			"a wrong token":             {line: "DELETE /v1/agents/payments/quoter", header: map[string]string{"Authorization": "Bearer wrong"}},
			"a write with read-token":   {line: "POST /v1/agents", body: card, token: "read-token"},
			"a foreign Host":            {line: "GET /v1/agents", header: map[string]string{"Host": "acme.example"}},
			"a foreign Origin":          {line: "GET /v1/agents", header: map[string]string{"Origin": "https://acme.example"}},
			"an unknown agent":          {line: "GET /v1/agents/payments/nobody"},
			"an unknown original":       {line: "GET /v1/agents/payments/nobody/original"},
			"an unknown card":           {line: "GET /agents/payments/nobody/"},
			"an unknown path":           {line: "GET /v1/nothing"},
			"a wrong method":            {line: "PUT /v1/agents"},
			"replacing a --card":        g.publishing("", "fraud-scorer"),
			"withdrawing a --card":      {line: "DELETE /v1/agents/payments/fraud-scorer", token: "api-token"},
			"history without a ledger":  {line: "GET /v1/history"},
			"a card that is too large":  {line: "POST /v1/agents", body: paddedCard(card, 1<<20), token: "api-token"},
			"a query that is too large": {line: "POST /v1/query", body: `{"query":{"text":"` + strings.Repeat("a", 64<<10) + `"}}`},
		} {
			g.exchange(name, n, r)
		}

		full := g.start("eu-2", "payments", "eu", "--namespace-quota", "32KiB")
		g.exchange("a full namespace", full, request{line: "POST /v1/agents", body: paddedCard(card, 256<<10), token: "api-token"})

		notANode := httptest.NewServer(http.NotFoundHandler())
		defer notANode.Close()
		alone := g.start("eu-3", "payments", "eu", "--join", notANode.Listener.Addr().String())
		g.get(alone, "/v1/agents", "/v1/watch", "/v1/agents/payments/nobody", "/v1/agents/payments/nobody/rollout", "/v1/agents/payments/nobody/why")
	})
}

// paddedCard adds at least size bytes of distinct words to a card's description.
func paddedCard(card string, size int) string {
	var words strings.Builder
	for i := 0; words.Len() < size; i++ {
		fmt.Fprintf(&words, "w%x ", i*i)
	}
	return strings.Replace(card, `"description": "`, `"description": "`+words.String(), 1)
}

func TestMCPAndARDAnswerAsReleased(t *testing.T) {
	withGolden(t, "mcp-ard", func(t *testing.T, g *golden) {
		eu, _ := g.twoRegions()
		for name, params := range map[string]string{
			"find_agents":    `{"name":"find_agents","arguments":{"text":"score fraud"}}`,
			"get_agent_card": `{"name":"get_agent_card","arguments":{"id":"payments/fraud-scorer"}}`,
		} {
			answer, body := g.ask(eu, request{
				line: "POST /mcp", body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`,
				header: map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream"},
			})
			// The text repeats the structured content, sentences included.
			answer["json"] = parse[struct {
				Result struct{ StructuredContent any }
			}](t, body).Result.StructuredContent
			g.compare(name, answer)
		}

		g.get(eu, "/.well-known/ai-catalog.json")
		// What surrounds the entries follows the version of ARD that a release claims.
		g.compare("the entries of ard.json", parse[struct{ Entries any }](t, get(t, eu, "/.well-known/ard.json")).Entries)
		g.exchange("a search", eu, request{line: "POST /search", body: `{"query":{"text":"score a payment","filter":{"tags":["fraud"]}},"pageSize":5}`})
		g.exchange("a bad search", eu, request{line: "POST /search", body: `{"query":{"text":"a","filter":{"tag":"fraud"}}}`})
	})
}
