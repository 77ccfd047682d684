package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

func startVoter(t *testing.T, f *Fleet, name string) *Node {
	t.Helper()
	flags := []string{"--voter", "--credential", issueAnother(t, f, "voters", "--voter")}
	return start(t, f, Spec{Name: name, Namespace: "voters", Flags: flags})
}

func ledgerID(t *testing.T, n *Node) string {
	t.Helper()
	body, err := n.Get(t.Context(), "/v1/ledger")
	check(t, err)
	var ledger struct{ ID string }
	check(t, json.Unmarshal(body, &ledger))
	return ledger.ID
}

// awaitLedgerOutput waits until a command succeeds and prints these words.
func awaitLedgerOutput(t *testing.T, n *Node, words string, args ...string) {
	t.Helper()
	eventually(t, func() error {
		out, err := n.Run(t.Context(), args...)
		if err == nil && !strings.Contains(string(out), words) {
			err = fmt.Errorf("%q on %s does not print %q:\n%s", args, n.Name, words, out)
		}
		return err
	})
}

func TestTheFleetsFolderFoundsNoSecondLedger(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	first, apart := startVoter(t, f, "first"), startVoter(t, f, "apart")
	govern(t, f, first, "ledger", "init")
	id := ledgerID(t, first)
	failsSaying(t, tryToGovern(t, f, apart, "ledger", "init"), "has a ledger already, "+id)
	failsSaying(t, tryToGovern(t, f, apart, "ledger", "recover"), "--force")

	// With every voter gone, the same ledger goes on.
	first.Kill()
	govern(t, f, apart, "ledger", "recover", "--force")
	govern(t, f, apart, "policy", "apply", policyFile(t, "block: []"))
	if got := ledgerID(t, apart); got != id {
		t.Errorf("the ledger is %s, want %s", got, id)
	}
}

func TestOfFoundingsThatRaceFromOneFolderOnlyOneSucceeds(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := []*Node{startVoter(t, f, "a"), startVoter(t, f, "b"), startVoter(t, f, "c")}
	results := make(chan error)
	for _, voter := range voters {
		go func() { results <- tryToGovern(t, f, voter, "ledger", "init") }()
	}
	founded := 0
	for range voters {
		if <-results == nil {
			founded++
		}
	}
	if founded != 1 {
		t.Errorf("%d ledgers were founded", founded)
	}
}

func TestASecondLedgerGivesWayToTheFirstAndItsLossIsReported(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	other := copyOfFolder(t, f)
	first, second := startVoter(t, f, "first"), startVoter(t, f, "second")
	govern(t, f, first, "ledger", "init")
	member := startPublisher(t, f, "payments", "blocked", first)
	awaitInHistory(t, first, "payments/blocked")
	govern(t, f, first, "policy", "apply", policyFile(t, "block: [agent: payments/blocked]"))
	id := ledgerID(t, first)

	govern(t, other, second, "ledger", "init")
	for range 3 {
		govern(t, other, second, "policy", "apply", policyFile(t, "block: []"))
	}
	govern(t, other, second, "audit", "verify")
	failsSaying(t, tryToGovern(t, f, second, "audit", "verify"), id)
	failsSaying(t, tryToGovern(t, f, second, "policy", "apply", policyFile(t, "block: []")), id)

	second.Kill()
	check(t, second.Start(t.Context(), "--join", first.Peer))
	// Before its own ledger stops, that may also record what the first sync brings.
	awaitComplaint(t, second, "entries that this voter had; they are set aside")
	for _, n := range []*Node{first, second, member} {
		awaitComplaint(t, n, "a second ledger")
		awaitLedgerOutput(t, n, "payments/blocked", "policy", "show")
		awaitLedgerOutput(t, n, id, "ledger", "status")
		awaitFound(t, n, "")
	}
	govern(t, f, second, "policy", "apply", policyFile(t, "block: []"), "--if-version", "1")
	awaitLedgerOutput(t, member, "4 other entries", "audit", "verify")

	check(t, os.Remove(ledgerFile(t, second, "history.db.epoch-1-*")))
	eventually(t, func() error {
		status, err := first.Status(t.Context())
		if problems := status.GetProblems(); len(problems) > 0 {
			return fmt.Errorf("with the file gone, the problems are %q", problems)
		}
		return err
	})
}

func TestRecoveryOnACutOffVoterTakesForceAndItsLossIsReported(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	cut, rest := voters[2], voters[:2]
	cut.Kill()
	eventually(t, func() error { return tryToGovern(t, f, rest[0], "policy", "apply", policyFile(t, "block: []")) })
	awaitLedgerOutput(t, rest[0], "entries 1 to 2,", "audit", "verify")
	for _, voter := range rest {
		voter.Kill()
	}
	check(t, cut.Start(t.Context()))
	awaitComplaint(t, cut, "out of contact")

	err := tryToGovern(t, f, cut, "ledger", "recover")
	failsSaying(t, err, "--force")
	failsSaying(t, err, "voter-0 (default), voter-1 (default), have committed")
	govern(t, f, cut, "ledger", "recover", "--force")

	check(t, rest[0].Start(t.Context(), "--join", cut.Peer))
	awaitComplaint(t, cut, "has lost 1 entries")
	awaitComplaint(t, rest[0], "has lost 1 entries")
}
