package e2e

import (
	"strings"
	"testing"
)

func TestBlockedNamespaceIsShutOutWhateverItsCredentialAndReturnsUnaided(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voter := startLoneVoter(t, f)
	leavers := startScorer(t, f, "leavers", voter)
	payments := startScorer(t, f, "payments", voter)
	awaitScorers(t, leavers, "leavers", "payments")
	awaitScorers(t, payments, "leavers", "payments")

	failsSaying(t, tryToGovern(t, f, payments, "policy", "apply", policyFile(t, "block: [{namespace: voters}]")), "voter (default) is a voter")
	block := policyFile(t, "block:\n  - namespace: leavers\n")
	if preview := govern(t, f, payments, "policy", "apply", block, "--dry-run"); !strings.Contains(preview, "block namespace leavers") {
		t.Errorf("the preview is:\n%s", preview)
	}
	// Through a blocked node, which so holds the policy against itself.
	_ = tryToGovern(t, f, leavers, "policy", "apply", block)
	awaitScorers(t, payments, "payments")
	awaitLinkCount(t, leavers, 0)
	awaitComplaint(t, leavers, "policy blocks namespace leavers")
	if why, _ := payments.Run(t.Context(), "why", "leavers/scorer"); !strings.Contains(string(why), "blocks namespace leavers") {
		t.Errorf("why says:\n%s", why)
	}
	if keys, err := payments.Get(t.Context(), "/agents/leavers/jwks.json"); err == nil && strings.Contains(string(keys), "kid") {
		t.Errorf("the namespace's keys are still served: %s", keys)
	}

	fresh := start(t, f, Spec{Name: "fresh", Namespace: "leavers", Join: []*Node{payments}, Flags: []string{"--credential", issueAnother(t, f, "leavers")}})
	awaitComplaint(t, fresh, "policy blocks namespace leavers")
	if agents, _ := fresh.Find(t.Context(), "tag=fraud"); len(agents) > 0 {
		t.Errorf("a blocked node has read %v", agents)
	}
	if _, err := leavers.Run(t.Context(), "audit"); err == nil {
		t.Error("a blocked node has read the history")
	}

	payments.Kill()
	govern(t, f, voter, "policy", "apply", policyFile(t, "block: []"))
	awaitFound(t, voter, "namespace=leavers", "leavers/scorer 1.0.0 up")

	// This node still has the block, and only a node of that namespace to hear otherwise from.
	voter.Kill()
	check(t, payments.Start(t.Context(), "--join", leavers.Peer))
	awaitScorers(t, payments, "leavers", "payments")
}
