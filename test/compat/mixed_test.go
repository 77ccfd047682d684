package compat

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// inBothRoles runs a test twice, so that each binary is once a and once b.
func inBothRoles(t *testing.T, test func(t *testing.T, a, b e2e.Binary)) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	t.Run("a is the release", func(t *testing.T) { t.Parallel(); test(t, release, current) })
	t.Run("a is current", func(t *testing.T) { t.Parallel(); test(t, current, release) })
}

// member starts a node of one binary.
func (f *fleet) member(binary e2e.Binary, name, credential, region string, join *e2e.Node, flags ...string) *e2e.Node {
	f.t.Helper()
	spec := e2e.Spec{Binary: binary, Name: name, Namespace: credential, Flags: append(flags, "--region", region)}
	if join != nil {
		spec.Join = []*e2e.Node{join}
	}
	return f.start(spec)
}

func awaitEverywhere(t *testing.T, nodes []*e2e.Node, want ...string) {
	t.Helper()
	for _, n := range nodes {
		awaitAgents(t, n, want...)
	}
}

// expectNobodyBanned also looks in the log, which outlasts a node's restarts.
func expectNobodyBanned(t *testing.T, nodes []*e2e.Node) {
	t.Helper()
	for _, n := range nodes {
		status := parse[struct{ Counts struct{ DroppedPeers int } }](t, get(t, n, "/v1/status"))
		if status.Counts.DroppedPeers > 0 || strings.Contains(n.Log(), "dropped a peer") {
			t.Errorf("%s has banned a peer", n.Name)
		}
		for line := range strings.Lines(string(get(t, n, "/metrics"))) {
			for _, reason := range []string{"malformed", "oversized", "forged", "namespace"} {
				if strings.HasPrefix(line, `a2a_node_records_refused_total{reason="`+reason+`"}`) && !strings.HasSuffix(line, " 0\n") {
					t.Errorf("%s has refused records: %s", n.Name, line)
				}
			}
		}
	}
}

func TestCardsHealthAndRevocationsCrossAMixedFleet(t *testing.T) {
	inBothRoles(t, func(t *testing.T, a, b e2e.Binary) {
		var failing atomic.Bool
		health := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if failing.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		defer health.Close()

		f := newFleet(t, a)
		publisher := f.member(a, "eu-1", "payments", "eu", nil, "--card", cardPath("fraud-scorer"), "--health", health.URL)
		neighbour := f.member(b, "eu-2", "support", "eu", publisher, "--card", cardPath("refund-desk"))
		remote := f.member(b, "us-1", "billing", "us", neighbour)
		far := f.member(a, "us-2", "billing", "us", remote)
		nodes := []*e2e.Node{publisher, neighbour, remote, far}
		const scorer, desk = "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 up"
		awaitEverywhere(t, nodes, scorer, desk)
		for _, n := range nodes {
			expectOriginal(t, n, "payments/fraud-scorer")
			if got, want := get(t, n, "/agents/payments/fraud-scorer/"), get(t, publisher, "/agents/payments/fraud-scorer/"); !bytes.Equal(got, want) {
				t.Errorf("%s serves %s, and the publisher %s", n.Name, got, want)
			}
		}
		run(t, far, "wait", "payments/fraud-scorer", "--card", cardPath("fraud-scorer"), "--everywhere")

		failing.Store(true)
		awaitEverywhere(t, nodes, "payments/fraud-scorer 2.1.0 down", desk)
		failing.Store(false)
		awaitEverywhere(t, nodes, scorer, desk)

		run(t, publisher, "publish", cardPath("quoter"))
		awaitEverywhere(t, nodes, scorer, desk, "payments/quoter 1.0.0 up")
		_, err := publisher.Publish(t.Context(), bytes.Replace(read(t, cardPath("quoter")), []byte("1.0.0"), []byte("1.1.0"), 1))
		check(t, err)
		awaitEverywhere(t, nodes, scorer, desk, "payments/quoter 1.1.0 up")
		run(t, publisher, "publish", cardPath("quoter"), "--ttl", "1s")
		awaitEverywhere(t, nodes, scorer, desk, "payments/quoter 1.0.0 down")
		run(t, publisher, "withdraw", "payments/quoter")
		awaitEverywhere(t, nodes, scorer, desk)

		leaked := f.member(b, "us-3", "support-leaked", "us", remote, "--card", cardPath("mailer"))
		f.member(b, "us-4", "retired", "us", leaked, "--join", remote.Peer, "--card", cardPath("mailer"))
		awaitEverywhere(t, nodes, scorer, desk, "support/mailer 1.0.0 up", "retired/mailer 1.0.0 up")
		f.asRoot(publisher, "revoke", "--credential", f.path("support-leaked.pem"))
		f.asRoot(far, "revoke", "--namespace", "retired")
		awaitEverywhere(t, nodes, scorer, desk)
		expectNobodyBanned(t, nodes)

		publisher.Kill()
		awaitEverywhere(t, nodes[1:], "payments/fraud-scorer 2.1.0 stale", desk)
		check(t, publisher.Start(t.Context(), "--join", neighbour.Peer))
		awaitEverywhere(t, nodes, scorer, desk)
		expectNobodyBanned(t, nodes)
		check(t, publisher.Stop())
		awaitEverywhere(t, nodes[1:], desk)
		expectNobodyBanned(t, nodes[1:])
	})
}

// An agent's name and its card's digest are wire format: a peer derives both again,
// and bans on a mismatch.
func TestOddCardsKeepTheirNamesAndDigestsInAMixedFleet(t *testing.T) {
	inBothRoles(t, func(t *testing.T, a, b e2e.Binary) {
		f := newFleet(t, a)
		publisher := f.member(a, "eu-1", "payments", "eu", nil)
		peer := f.member(b, "eu-2", "support", "eu", publisher)
		for _, fields := range []string{
			`"name":"C++ Helper"`, `"name":"  Café   ÜBER  "`, `"name":"翻訳 エージェント"`, `"name":"v2.0_beta/agent"`,
			`"name":"` + strings.Repeat("Long ", 40) + `"`,
			`"name":"Numbers","capabilities":{"extensions":[{"uri":"https://x.example","params":{"a":5,"b":1.50,"c":1e3,"d":"\u00e9<"}}]}`,
			`"name":"Schemes","securitySchemes":{"s":{"scheme":{"$case":"httpAuthSecurityScheme","value":{"scheme":"bearer"}}}}`,
			`"name":"Flows","securitySchemes":{"o":{"type":"oauth2","flows":{"clientCredentials":{"tokenUrl":"https://x.example/t","scopes":{}},` +
				`"authorizationCode":{"authorizationUrl":"https://x.example/a","tokenUrl":"https://x.example/t","scopes":{}}}}}`,
		} {
			published, err := publisher.Publish(t.Context(), []byte(`{`+fields+`,"version":"1.0.0","url":"https://odd.example/a2a"}`))
			check(t, err)
			awaitAnswer(t, peer, "/v1/agents/"+published[0].ID, fmt.Sprintf(`{"agent":{"status":"up","digest":%q}}`, published[0].Digest))
		}
		expectNobodyBanned(t, []*e2e.Node{publisher, peer})
	})
}

func TestOldAndNewVotersKeepOneHistory(t *testing.T) {
	inBothRoles(t, func(t *testing.T, a, b e2e.Binary) {
		f := newFleet(t, a)
		founder := f.member(a, "voter-1", "voter-1", "eu", nil, "--voter")
		second := f.member(b, "voter-2", "voter-2", "us", founder, "--voter")
		third := f.member(b, "voter-3", "voter-3", "us", founder, "--voter")
		ofA := f.member(a, "us-1", "support", "us", second, "--card", cardPath("imitator"))
		ofB := f.member(b, "eu-1", "payments", "eu", third, "--card", cardPath("fraud-scorer"))
		nodes := []*e2e.Node{founder, second, third, ofA, ofB}
		const scorer, imitator = "payments/fraud-scorer 2.1.0 up", "support/imitator 1.0.0 up"
		awaitEverywhere(t, nodes, scorer, imitator)
		f.asRoot(founder, "ledger", "init")
		awaitVoters(t, ofB, 3)

		// The founder leads, and the request comes from the other binary.
		f.applyPolicy(ofB, "reserve: [{tag: fraud, namespaces: [payments]}]\n")
		awaitEverywhere(t, nodes, scorer)
		f.asRoot(ofA, "revoke", "--credential", f.path("support-leaked.pem"))

		// With the founder gone the other binary leads, and the founder catches up from it.
		founder.Kill()
		f.applyPolicy(ofA, "block: [{agent: payments/fraud-scorer}]\n")
		run(t, ofB, "publish", cardPath("quoter"))
		check(t, founder.Start(t.Context(), "--join", second.Peer))
		awaitEverywhere(t, nodes, imitator, "payments/quoter 1.0.0 up")
		awaitVoters(t, ofA, 3)

		f.expectOneHistory(nodes[:3], []e2e.Binary{a, b}, "applied", "applied", "founded", "published", "published", "published", "revoked")
		expectNobodyBanned(t, nodes)
	})
}

// expectOneHistory checks that each voter has signed the same head, of a history
// with at least these actions, and that each binary verifies each voter's export.
func (f *fleet) expectOneHistory(voters []*e2e.Node, binaries []e2e.Binary, actions ...string) {
	f.t.Helper()
	eventually(f.t, func() error {
		var heads []string
		for _, voter := range voters {
			for _, binary := range binaries {
				head, err := f.verifyExport(voter, binary, actions)
				if err != nil {
					return err
				}
				heads = append(heads, head)
			}
		}
		if heads = slices.Compact(heads); len(heads) > 1 {
			return fmt.Errorf("the voters' histories end in %q", heads)
		}
		return nil
	})
}

func (f *fleet) verifyExport(voter *e2e.Node, verifier e2e.Binary, actions []string) (head string, err error) {
	export, err := voter.Run(f.t.Context(), "audit", "--json")
	if err != nil {
		return "", err
	}
	for _, action := range actions {
		want := len(slices.DeleteFunc(slices.Clone(actions), func(other string) bool { return other != action }))
		if got := bytes.Count(export, []byte(`"action":"`+action+`"`)); got < want {
			return "", fmt.Errorf("%s has %d entries that say %q, want %d", voter.Name, got, action, want)
		}
	}
	check(f.t, os.WriteFile(f.path("mixed.jsonl"), export, 0o600))
	text, err := verifier.Run(f.t.Context(), "audit", "verify", f.path("mixed.jsonl"), "--fleet", f.path("fleet"), "--json")
	if err != nil {
		return "", err
	}
	report := parse[struct {
		Head             string
		Entries, Covered int
		Voters           int
	}](f.t, text)
	if report.Covered < report.Entries || report.Voters < 3 {
		return "", fmt.Errorf("the voters have not all signed %s's history: %s", voter.Name, text)
	}
	return report.Head, nil
}

func TestAFleetUpgradesOneNodeAtATime(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	f := newFleet(t, release)
	first := f.member(release, "voter-1", "voter-1", "eu", nil, "--voter")
	nodes := []*e2e.Node{
		first,
		f.member(release, "eu-1", "payments", "eu", first, "--card", cardPath("fraud-scorer")),
		f.member(release, "voter-2", "voter-2", "us", first, "--voter"),
		f.member(release, "us-1", "support", "us", first, "--card", cardPath("refund-desk")),
		f.member(release, "voter-3", "voter-3", "us", first, "--voter"),
	}
	eu, us := nodes[1], nodes[3]
	f.asRoot(first, "ledger", "init")
	run(t, eu, "publish", cardPath("bookkeeper"))
	run(t, eu, "publish", cardPath("quoter"))
	run(t, eu, "withdraw", "payments/quoter")
	run(t, us, "publish", cardPath("imitator"))
	f.member(release, "us-2", "support-leaked", "us", first, "--card", cardPath("mailer"))
	awaitAnswer(t, eu, "/v1/agents/support/mailer", "{}")
	f.asRoot(eu, "revoke", "--credential", f.path("support-leaked.pem"))

	// Each step starts with a new policy, which the voters of that moment must commit.
	step := func(version int, through *e2e.Node) {
		t.Helper()
		awaitVoters(t, through, 3)
		f.applyPolicy(through, fmt.Sprintf("# Step %d.\nblock: [{agent: support/imitator}]\n", version))
		for _, n := range nodes {
			awaitAnswer(t, n, "/v1/policy", fmt.Sprintf(`{"text":"# Step %d.\nblock: [{agent: support/imitator}]\n"}`, version))
		}
		awaitEverywhere(t, nodes, "payments/bookkeeper 1.0.0 up", "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 up")
		expectNobodyBanned(t, nodes)
	}
	step(0, eu)
	for i, n := range nodes {
		id := nodeID(t, n)
		check(t, n.Stop())
		n.UseBinary(current)
		check(t, n.Start(t.Context(), "--join", nodes[(i+1)%len(nodes)].Peer))
		awaitAnswer(t, n, "/v1/status", fmt.Sprintf(`{"id":%q}`, id))
		step(i+1, n)
		expectNoDamage(t, n)
	}
	f.expectOneHistory([]*e2e.Node{nodes[0], nodes[2], nodes[4]}, []e2e.Binary{current}, append(slices.Repeat([]string{"applied"}, 6), "founded", "revoked")...)
}
