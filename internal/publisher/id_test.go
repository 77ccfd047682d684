package publisher

import (
	"testing"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func TestClonesEndWithTheirOwnIDsAndAllTheirAgents(t *testing.T) {
	f := newFleet(t)
	a := f.node("a")
	a.publish(card("x", "1"))
	clone := f.start(a.backup())
	for range 2 * maxIDConflicts {
		a.pull(clone)
		clone.pull(a)
	}
	equal(t, "the ids differ", a.ID() != clone.ID(), true)
	for _, n := range []*node{a, clone} {
		equal(t, "instances", must(n.store.View(cardstore.Caller{}).Best("pay/x")).Instances, 2)
	}
}

func TestRestartsKeepTheID(t *testing.T) {
	n := newFleet(t).node("a")
	id := n.ID()
	for range 2 * maxIDConflicts {
		n.restart()
	}
	equal(t, "id", n.ID(), id)
}

func TestFailingToReplaceARecordIsNoSignOfAClone(t *testing.T) {
	n := newFleet(t).node("a")
	check(n.store.Close())
	id := n.ID()
	n.openIdle(n.cfg)
	n.Announce(&peerv1.Node{Links: []*peerv1.Neighbour{{Id: "not an id"}}, Reachable: true})
	for range 2 * maxIDConflicts {
		fails(t, n.Reconcile(), fault.ErrInvalid)
	}
	equal(t, "id", n.ID(), id)
}

func TestCorrectedClockLeadsToRecordsThatPeersAccept(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	n.publish(card("x", "1"))
	old := n.ID()
	f.pass(-5 * record.MaxSkew)
	n.reconcile()
	equal(t, "the id changed", n.ID() != old, true)
	equal(t, "signed now", n.record("x").Time().Equal(f.now), true)
	n.publish(card("x", "2"))
	n.shows("x 2 up")

	id := n.ID()
	n.restart()
	equal(t, "id after a restart", n.ID(), id)
}
