package metrics_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(t *testing.T, address, path string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}

// await takes patterns for whole samples, less the names' prefix.
func await(t *testing.T, n *nodetest.Node, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		pattern := regexp.MustCompile("(?m)^a2a_node_" + sample + "$")
		nodetest.Eventually(t, sample, func() bool { return pattern.MatchString(get(t, n.API, "/metrics")) })
	}
}

func publish(t *testing.T, n *nodetest.Node, name string) {
	cards, err := agentcard.ReadAll(nodetest.Card(name))
	must(t, err)
	_, err = n.Publish(cards, 0, record.Weight{})
	must(t, err)
}

func TestAlertsAndDocsNameWhatIsExported(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	// An issuer that certifies itself, with a partner, exports every metric.
	authority, err := ca.NewAuthority("acme", time.Now())
	must(t, err)
	issuer := t.TempDir()
	_, err = authority.IssueIntermediate(issuer, ca.IntermediateRequest{Label: "eu"}, time.Now())
	must(t, err)
	n := nodetest.NewFleet(t).Start("payments", func(cfg *node.Config) {
		cfg.Metrics, cfg.Credential, cfg.Issuer, cfg.Partners = listener, "", issuer, map[string][]string{"globex": nil}
	})
	globex, err := ca.NewAuthority("globex", time.Now())
	must(t, err)
	draft, err := record.AddPartner("globex", globex.Fleet(), record.Terms{}, 0, time.Now())
	must(t, err)
	partner, err := record.SignAsRoot(authority, draft)
	must(t, err)
	_, err = n.Store().Admit([]*record.Unverified{partner}, nil, record.Origin{})
	must(t, err)
	scrape := get(t, listener.Addr().String(), "/metrics")
	alerts, err := os.ReadFile("../../deploy/prometheus/alerts.yml")
	must(t, err)
	docs, err := os.ReadFile("../../docs/monitoring.md")
	must(t, err)

	for _, name := range regexp.MustCompile(`\b(a2a_node|go)_\w+`).FindAllString(string(alerts)+string(docs), -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(scrape) {
			t.Errorf("%s is not exported", name)
		}
	}
	for _, selector := range regexp.MustCompile(`(\w+)\{(\w+)=~"(.+?)"`).FindAllStringSubmatch(string(alerts), -1) {
		for value := range strings.SplitSeq(selector[3], "|") {
			if !regexp.MustCompile(selector[1] + `\{.*` + selector[2] + `="` + value + `"`).MatchString(scrape) {
				t.Errorf("%s has no %s %q", selector[1], selector[2], value)
			}
		}
	}
	for _, exported := range regexp.MustCompile(`# TYPE (a2a_node_\w+)`).FindAllStringSubmatch(scrape, -1) {
		if !strings.Contains(string(docs), "`"+exported[1]+"`") {
			t.Errorf("%s is not documented", exported[1])
		}
	}
	if problems, err := promlint.New(strings.NewReader(scrape)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v, %v", problems, err)
	}
}

func TestMetricsFollowAFleetThroughTheLossOfARegion(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	far := fleet.StartVoter("payments", func(cfg *node.Config) { cfg.Region = "eu" })
	publish(t, far, "before")
	fleet.Found(far)
	near := fleet.Start("support", nodetest.Joining(far))
	await(t, far, `ledger_leader 1`, `published_agents 1`)
	await(t, near, `ready 1`, `agents{status="up"} 1`, `links 1`, `region_nodes_in_contact{peer_region="eu"} 1`,
		`ledger_voters_in_contact 1`, `ledger_leader 0`, `peer_sent_bytes_total [1-9].*`, `peer_received_bytes_total [1-9].*`,
		`propagation_delay_seconds_count 0`)

	publish(t, far, "after")
	await(t, near, `agents{status="up"} 2`, `propagation_delay_seconds_count 1`)
	get(t, near.API, "/v1/agents?tag=fraud")
	get(t, near.API, "/v1/agents?typo=1")
	await(t, near, `lookups_total{face="http",outcome="ok"} 1`, `lookups_total{face="http",outcome="invalid"} 1`,
		`lookup_duration_seconds_count{face="http"} 2`, `api_refusals_total{reason="invalid"} 1`)

	far.Crash()
	await(t, near, `agents{status="up"} 0`, `agents{status="stale"} 2`, `links 0`, `region_nodes{peer_region="eu"} 1`,
		`region_nodes_in_contact{peer_region="eu"} 0`, `ledger_voters 1`, `ledger_voters_in_contact 0`, `problems [1-9]`)
}
