package compat

import (
	"bytes"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestReleaseIsSentNothingOfAPrivateCardEvenInItsAudience(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	f := newFleet(t, current)
	publisher := f.member(current, "eu-1", "payments", "eu", nil, "--card", cardPath("fraud-scorer")+";visible-to=support")
	member := f.member(current, "eu-2", "support", "eu", publisher, "--card", cardPath("refund-desk"))
	old := f.member(release, "eu-3", "support", "eu", member)
	late := f.member(current, "eu-4", "support", "eu", old)
	awaitAgents(t, late, "payments/fraud-scorer 2.1.0 up", "support/refund-desk 1.4.2 up")
	run(t, publisher, "wait", "payments/fraud-scorer", "--everywhere")
	run(t, publisher, "drain", "payments/fraud-scorer")
	awaitAgents(t, late, "payments/fraud-scorer 2.1.0 down", "support/refund-desk 1.4.2 up")

	// A later change has arrived, so all that was sent before it has.
	check(t, member.Stop())
	awaitAgents(t, old)
	expectNobodyBanned(t, []*e2e.Node{publisher, old, late})
	if metrics := get(t, old, "/metrics"); !bytes.Contains(metrics, []byte(`{reason="unknown_kind"} 0`)) {
		t.Errorf("the release was sent a kind of record that it does not know:\n%s", metrics)
	}
	check(t, old.Stop())
	cache := read(t, old.DataDir+"/cache.db")
	if !bytes.Contains(cache, []byte("refund-desk")) || bytes.Contains(cache, []byte("fraud-scorer")) || bytes.Contains(cache, []byte("payments,support")) {
		t.Error("its cache lacks the public agent, or has the private one's name or audience")
	}
}

func TestGoingBackToTheReleaseDoesNotMakeAPrivateCardPublic(t *testing.T) {
	t.Parallel()
	f := newFleet(t, currentBinary(t))
	n := f.member(currentBinary(t), "eu-1", "payments", "eu", nil)
	run(t, n, "publish", cardPath("fraud-scorer"), "--visible-to", "support")
	run(t, n, "publish", cardPath("refund-desk"))
	check(t, n.Stop())
	n.UseBinary(releaseBinary(t))
	check(t, n.Start(t.Context()))
	awaitAgents(t, n, "payments/refund-desk 1.4.2 up")
}
