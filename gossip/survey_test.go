package gossip_test

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/rollout"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

func tillAt(version string, tags ...string) []byte {
	return bytes.Replace(nodetest.Card("till", tags...), []byte("1.0.0"), []byte(version), 1)
}

// awaitRollout asks every node until these lag, out of so many. Until then the
// rollout must not be done, unless none is to lag.
func awaitRollout(t *testing.T, n *nodetest.Node, version string, nodes int32, lagging ...string) (r *a2anodev1.Rollout) {
	t.Helper()
	goal, err := rollout.ParseGoal("shop/till", "", version)
	must(t, err)
	nodetest.Eventually(t, "the survey to give the expected result", func() bool {
		r, _ = n.Rollout(t.Context(), n.Store().View(cardstore.Caller{}), goal, true) // It fails until the node has synced.
		if r.GetDone() && len(lagging) > 0 {
			t.Fatalf("the rollout is done while %s lag", lagging)
		}
		return r.GetNodes() == nodes && slices.EqualFunc(r.GetLagging(), lagging, func(n *a2anodev1.RolloutNode, name string) bool { return n.GetName() == name })
	})
	return r
}

// dialsOut puts a node in a region of its own, and has it advertise a port that
// never answers.
func dialsOut(t *testing.T, region string) func(*node.Config) {
	t.Helper()
	dead, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = dead.Close() })
	return func(cfg *node.Config) { cfg.Name, cfg.Region, cfg.Advertise = region, region, dead.Addr().String() }
}

func TestRolloutIsNotDoneWhileANodeBehindAThirdRegionLacksTheNewCard(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	hub := fleet.Start("bank")
	shop := fleet.Start("shop", nodetest.Joining(hub), dialsOut(t, "west"))
	fleet.Start("bank", nodetest.Joining(hub), dialsOut(t, "east"), func(cfg *node.Config) { cfg.NamespaceQuota = 32 << 10 })
	publish(t, shop, tillAt("1.0.0"))
	awaitRollout(t, shop, "1", 3)

	publish(t, shop, tillAt("2.0.0", string(bytes.Repeat([]byte("x"), 64<<10))))
	nodetest.Eventually(t, "east to drop the card that it knows to be superseded", func() bool {
		return len(awaitRollout(t, shop, "2", 3, "east").GetLagging()[0].GetServes()) == 0
	})

	publish(t, shop, tillAt("2.0.1"))
	if r := awaitRollout(t, shop, "2", 3); !r.GetDone() {
		t.Errorf("the rollout is not done: %v", r)
	}
}

func TestRolloutIsNotDoneWhileOneReplicaIsOld(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	old := fleet.Start("shop")
	updated := fleet.Start("shop", nodetest.Joining(old))
	fleet.Start("bank", nodetest.Joining(updated))
	publish(t, old, tillAt("1.0.0"))
	publish(t, updated, tillAt("2.0.0"))
	awaitRollout(t, updated, "2", 3, "node-1", "node-2", "node-3")

	old.Crash()
	if r := awaitRollout(t, updated, "2", 2); !r.GetDone() || len(r.GetOutOfContact()) != 1 {
		t.Errorf("a dead node should be named, and hold nothing up: %v", r)
	}
}

func TestNodeThatIgnoresASurveyLags(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	shop := fleet.Start("shop")
	publish(t, shop, tillAt("1.0.0"))
	p := newPeer(t, fleet, "mute")
	must(t, p.link(shop))
	nodetest.Eventually(t, "the peer to be in contact", func() bool {
		return len(shop.Store().Record(record.NodeKey(shop.ID())).GetNode().GetLinks()) == 1
	})
	var answering sync.WaitGroup
	defer answering.Wait()
	defer p.conn.Close()
	answering.Go(func() {
		_ = p.serveUntil(func(*peerv1.Frame) bool { return false }) // It ends with the test.
	})
	if mute := awaitRollout(t, shop, "1", 2, "").GetLagging()[0]; mute.GetId() != p.id || mute.GetAnswered() {
		t.Errorf("%v lags, want %s with no answer", mute, p.id)
	}
}
