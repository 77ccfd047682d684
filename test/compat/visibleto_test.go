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
