package compat

import (
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestReleaseReadsADrainedInstanceAsDownAndPassesItOn(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	f := newFleet(t, current)
	publisher := f.member(current, "eu-1", "payments", "eu", nil, "--card", cardPath("fraud-scorer"), "--weight", "5")
	old := f.member(release, "eu-2", "support", "eu", publisher)
	nodes := []*e2e.Node{publisher, old, f.member(current, "us-1", "billing", "us", old)}
	awaitEverywhere(t, nodes, "payments/fraud-scorer 2.1.0 up")
	run(t, publisher, "drain", "--wait", "1m")
	awaitEverywhere(t, nodes, "payments/fraud-scorer 2.1.0 down")
	run(t, publisher, "drain", "--undo")
	awaitEverywhere(t, nodes, "payments/fraud-scorer 2.1.0 up")
	expectNobodyBanned(t, nodes)
}
