package compat

import (
	"strings"
	"testing"
)

func TestReleaseRefusesAPrivateCardRatherThanPublishItToAll(t *testing.T) {
	t.Parallel()
	f := newFleet(t, currentBinary(t))
	old := f.member(releaseBinary(t), "eu-1", "payments", "eu", nil)
	old.UseBinary(currentBinary(t)) // for the commands
	_, err := old.Run(t.Context(), "publish", cardPath("fraud-scorer"), "--visible-to", "support")
	if err == nil || !strings.Contains(err.Error(), "cannot keep a card private") {
		t.Errorf("publish --visible-to: %v", err)
	}
	if _, err := old.Publish(t.Context(), read(t, cardPath("fraud-scorer")), "visibleTo=support"); err == nil {
		t.Error("the release took visibleTo")
	}
	run(t, old, "publish", cardPath("refund-desk"))
	awaitAgents(t, old, "payments/refund-desk 1.4.2 up")
}

func TestPrivateChangesWaitForTheLastOldVoterAndAnOldReaderIsSentNone(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	f := newFleet(t, current)
	leader := f.member(current, "voter-1", "voter-1", "eu", nil, "--voter")
	old := f.member(release, "voter-2", "voter-2", "eu", leader, "--voter")
	f.member(current, "voter-3", "voter-3", "eu", leader, "--voter")
	publisher := f.member(current, "eu-1", "payments", "eu", leader)
	reader := f.member(release, "eu-2", "support", "eu", leader)
	f.asRoot(leader, "ledger", "init")
	awaitVoters(t, publisher, 3)

	run(t, publisher, "publish", cardPath("fraud-scorer"), "--visible-to", "support")
	run(t, publisher, "publish", cardPath("refund-desk"))
	awaitOutput(t, publisher, "refund-desk", "audit")
	awaitOutput(t, leader, "some changes wait to be recorded", "status")
	if listed := run(t, publisher, "audit", "payments/fraud-scorer"); len(listed) > 0 {
		t.Errorf("the history has what an old voter would skip, or what is about another agent:\n%s", listed)
	}

	check(t, old.Stop())
	old.UseBinary(current)
	check(t, old.Start(t.Context()))
	awaitOutput(t, publisher, "fraud-scorer 2.1.0", "audit", "payments/fraud-scorer")
	f.asRoot(old, "audit", "verify")
	awaitOutput(t, reader, "refund-desk", "audit", "payments/refund-desk")
	if _, err := reader.Run(t.Context(), "audit"); err == nil || !strings.Contains(err.Error(), "upgrade it") {
		t.Errorf("the release's audit of the whole history: %v", err)
	}
}
