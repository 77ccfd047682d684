package compat

import (
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestReleaseFollowsAPruneAndReturnsFromOne(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	f := newFleet(t, current)
	reader := f.member(release, "reader", "support", "eu", nil)
	keeper := f.member(current, "keeper", "payments", "eu", reader)
	lost := f.member(release, "lost", "payments", "us", reader)
	run(t, lost, "publish", cardPath("fraud-scorer"))
	both := []*e2e.Node{reader, keeper}
	awaitEverywhere(t, both, "payments/fraud-scorer 2.1.0 up")
	id := nodeID(t, lost)
	lost.Kill()
	awaitEverywhere(t, both, "payments/fraud-scorer 2.1.0 stale")

	run(t, keeper, "prune", "--older-than", "0s")
	awaitEverywhere(t, both)
	if peers := parse[struct{ Peers []struct{ Name string } }](t, get(t, reader, "/v1/peers")).Peers; len(peers) != 2 {
		t.Errorf("the release lists %v", peers)
	}

	check(t, lost.Start(t.Context()))
	awaitEverywhere(t, both, "payments/fraud-scorer 2.1.0 up")
	if got := nodeID(t, lost); got != id {
		t.Errorf("node %s returns as %s", id, got)
	}
	expectNobodyBanned(t, append(both, lost))
}
