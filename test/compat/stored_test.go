package compat

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// A storedNode is a data folder in the release's archive, and what its node must
// serve when it starts alone, however long after.
type storedNode struct {
	spec e2e.Spec
	// statuses is by agent. Each agent's card is in testdata/cards.
	statuses map[string]string
	// peersCard is an agent of another node, whose served card the archive holds.
	peersCard string
}

func TestAReleasedDataFolderOpensWhole(t *testing.T) {
	for name, stored := range map[string]storedNode{
		"after a clean stop": {
			spec:      e2e.Spec{Name: "eu-1", Namespace: "payments", Flags: []string{"--region", "eu", "--card", cardPath("fraud-scorer")}},
			statuses:  map[string]string{"payments/fraud-scorer": "up", "payments/bookkeeper": "up", "support/refund-desk": "stale"},
			peersCard: "support/refund-desk",
		},
		"after a crash": {
			spec:      e2e.Spec{Name: "us-1", Namespace: "support", Flags: []string{"--region", "us", "--card", cardPath("refund-desk")}},
			statuses:  map[string]string{"payments/fraud-scorer": "stale", "payments/bookkeeper": "stale", "support/refund-desk": "up"},
			peersCard: "payments/fraud-scorer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothBinaries(t, func(t *testing.T, binary e2e.Binary) {
				f := storedFleet(t, binary)
				token := read(t, f.path("nodes/"+stored.spec.Name+"/api-token"))
				n := f.start(stored.spec)
				stored.expectWhole(t, f, n)

				// What this binary made of the folder is whole too.
				check(t, n.Stop())
				check(t, n.Start(t.Context()))
				stored.expectWhole(t, f, n)
				if !bytes.Equal(token, read(t, filepath.Join(n.DataDir, "api-token"))) {
					t.Error("the node replaced its api-token")
				}
			})
		})
	}
}

func (s storedNode) expectWhole(t *testing.T, f *fleet, n *e2e.Node) {
	t.Helper()
	awaitAnswer(t, n, "/v1/status", f.answer(n.Name+".json"))
	for agent, status := range s.statuses {
		awaitAnswer(t, n, "/v1/agents/"+agent, fmt.Sprintf(`{"instances":[%s]}`, instance(status)))
		expectOriginal(t, n, agent)
	}
	expectOriginal(t, n, "payments/night-batch") // Its ttl has run out.
	if got, want := string(get(t, n, "/agents/"+s.peersCard+"/")), f.answer(filepath.Base(s.peersCard)+".json"); got != want {
		t.Errorf("%s is served as %s, and was signed as %s", s.peersCard, got, want)
	}

	for _, gone := range []string{"payments/quoter", "support/mailer", "support/imitator"} {
		if _, err := n.Get(t.Context(), "/v1/agents/"+gone); err == nil || !strings.Contains(err.Error(), "404 Not Found") {
			t.Errorf("%s was withdrawn, revoked or hidden, and a request for it gets %v", gone, err)
		}
	}
	awaitAnswer(t, n, "/v1/policy", f.answer("policy.json"))
	for _, target := range [][]string{{"--credential", f.path("support-leaked.pem")}, {"--namespace", "retired"}} {
		preview := run(t, n, slices.Concat([]string{"revoke", "--dry-run", "--json", "--fleet", f.path("fleet")}, target)...)
		check(t, contains("the revocation of "+target[1], parse[any](t, preview), map[string]any{"revokedBefore": true}))
	}
	expectNoDamage(t, n)
}

// instance is the JSON of an instance with a status. A stale one is matched by any time.
func instance(status string) string {
	if status == "stale" {
		return `{"status":"stale","lastContact":"<time>"}`
	}
	return `{"status":"` + status + `"}`
}

// answer returns what the release answered when it made the archive.
func (f *fleet) answer(file string) string { return string(read(f.t, f.path("answers/"+file))) }

func expectOriginal(t *testing.T, n *e2e.Node, agent string) {
	t.Helper()
	got, want := get(t, n, "/v1/agents/"+agent+"/original"), read(t, cardPath(filepath.Base(agent)))
	if !bytes.Equal(bytes.TrimSpace(got), bytes.TrimSpace(want)) {
		t.Errorf("the original of %s is %s, want %s", agent, got, want)
	}
}

func expectNoDamage(t *testing.T, n *e2e.Node) {
	t.Helper()
	for _, pattern := range []string{"*damaged*", "ledger/*damaged*", "ledger/history.db.epoch-*"} {
		if aside, err := filepath.Glob(filepath.Join(n.DataDir, pattern)); err != nil || len(aside) > 0 {
			t.Errorf("%s set files aside: %q %v", n.Name, aside, err)
		}
	}
}

func TestAReleasedLedgerOpensWholeAndGoesOn(t *testing.T) {
	onBothBinaries(t, func(t *testing.T, binary e2e.Binary) {
		f := storedFleet(t, binary)
		history := parseLines(t, []byte(f.answer("history.jsonl")))
		expectHistory := func(n *e2e.Node) {
			t.Helper()
			eventually(t, func() error {
				text, err := n.Get(t.Context(), "/v1/history")
				if entries := parseLines(t, text); err == nil {
					err = contains(n.Name+"'s history", entries[:min(len(entries), len(history))], history)
				}
				return err
			})
		}
		voter := func(name, region string, join ...*e2e.Node) *e2e.Node {
			return f.start(e2e.Spec{Name: name, Namespace: name, Join: join, Flags: []string{"--voter", "--region", region}})
		}

		// Alone, a voter can answer only from its own files.
		for name, region := range map[string]string{"voter-1": "eu", "voter-2": "us", "voter-3": "us"} {
			alone := voter(name, region)
			expectHistory(alone)
			check(t, alone.Stop())
		}

		first := voter("voter-1", "eu")
		voters := []*e2e.Node{first, voter("voter-2", "us", first), voter("voter-3", "us", first)}
		awaitVoters(t, first, len(voters))
		f.applyPolicy(first, "block: []\n")
		id := parse[struct{ ID string }](t, []byte(f.answer("ledger.json"))).ID
		for _, n := range voters {
			awaitAnswer(t, n, "/v1/ledger", fmt.Sprintf(`{"id":%q,"epoch":1,"policyVersion":3}`, id))
			expectHistory(n)
			expectNoDamage(t, n)
		}
		f.asRoot(first, "audit", "verify")
	})
}

func TestAReleasedExportVerifies(t *testing.T) {
	onBothBinaries(t, func(t *testing.T, binary e2e.Binary) {
		f := storedFleet(t, binary)
		report := f.offline("audit", "verify", f.path("export.jsonl"), "--json")
		check(t, contains("the report", parse[any](t, report), parse[any](t, []byte(f.answer("export-report.json")))))
	})
}

func TestAReleasedFleetFolderStillIssuesAndRevokes(t *testing.T) {
	onBothBinaries(t, func(t *testing.T, binary e2e.Binary) {
		f := emptyFleet(t, binary)
		check(t, contains("the list", parse[any](t, f.offline("issue", "--list", "--json")), parse[any](t, []byte(f.answer("issued.json")))))

		// The credential of "billing" is issued now, and joins one of the release.
		old := f.start(e2e.Spec{Name: "old", Namespace: "retired", Flags: []string{"--card", cardPath("mailer")}})
		fresh := f.start(e2e.Spec{Name: "fresh", Namespace: "billing", Join: []*e2e.Node{old}})
		awaitAgents(t, fresh, "retired/mailer 1.0.0 up")
		run(t, fresh, "revoke", "--apply", f.path("revocation.json"))
		awaitAgents(t, fresh)
		f.offline("revoke", "--credential", f.path("cluster/tls.crt"), "--out", f.path("cluster.json"))

		issue := e2e.Command(t.Context(), string(binary), "issue", "payments", "--fleet", f.path("locked"), "--out", f.path("locked.pem"))
		issue.Env = append(issue.Env, "A2A_NODE_KEY_PASSWORD=open-sesame")
		if said, err := issue.CombinedOutput(); err != nil {
			t.Errorf("the encrypted root key does not open: %v: %s", err, said)
		}
	})
}
