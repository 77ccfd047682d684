package cardstore_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A podFleet is a synced cache, and the pods that it is in contact with.
type podFleet struct {
	*cache
	t       *testing.T
	regions map[string]string
	started int
}

func newPodFleet(t *testing.T) *podFleet {
	p := &podFleet{cache: newForge().open(t), t: t, regions: make(map[string]string)}
	p.SetSynced()
	p.announce()
	return p
}

func (p *podFleet) announce() { p.SetContact(self, maps.Clone(p.regions)) }

// describe admits the records of some new pods, which are linked in a ring and publish agents.
func (p *podFleet) describe(count int, region string, agents ...string) (ids []string) {
	for range count {
		p.started++
		ids = append(ids, fmt.Sprintf("pay/%016x", p.started))
	}
	f := p.forge
	for n, id := range ids {
		node := &peerv1.Node{Id: id, Start: 1, Name: "pod", Region: region, Address: "pod.example:7420"}
		if count > 1 {
			node.Links = []*peerv1.Neighbour{{Id: ids[(n+1)%count], Start: 1}, {Id: ids[(n+count-1)%count], Start: 1}}
		}
		p.admit(p.t, f.sign(id, &peerv1.Record{Sequence: 1, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Node{Node: node}}))
		for _, agent := range agents {
			p.admit(p.t, f.publish(id, 1, cardJSON(agent, "1"), inRegion(region)))
		}
	}
	return ids
}

func (p *podFleet) add(count int, region string, agents ...string) []string {
	ids := p.describe(count, region, agents...)
	p.reach(region, ids...)
	return ids
}

func (p *podFleet) reach(region string, ids ...string) {
	for _, id := range ids {
		p.regions[id] = region
	}
	p.announce()
}

func (p *podFleet) lose(ids ...string) {
	for _, id := range ids {
		delete(p.regions, id)
	}
	p.announce()
}

func (p *podFleet) wait(d time.Duration) {
	for range d / time.Minute {
		p.pass(time.Minute)
	}
}

func (p *podFleet) lists(peers, instancesOfX int) {
	p.t.Helper()
	equal(p.t, "peers, and instances of x", []int{len(p.View.Peers()), len(must(p.Get("pay/x")).Instances)}, []int{peers, instancesOfX})
}

func TestDeadNodeWithLiveReplicasIsForgottenUntilItReturns(t *testing.T) {
	p := newPodFleet(t)
	p.add(3, "eu", "x")
	near, far, idle := p.add(1, "eu", "x"), p.add(1, "us", "x"), p.add(1, "us")
	p.lose(slices.Concat(near, far, idle)...)
	p.wait(40 * time.Minute)
	p.lists(6, 5)
	equal(t, "outages", len(p.Outages()), 1)

	version, records := p.NodesVersion(), p.Inventory(record.Kinds(), p.forge.now)
	p.wait(20 * time.Minute)
	equal(t, "the version of the nodes has changed", p.NodesVersion() != version, true)
	for range 2 {
		p.lists(3, 3)
		p.finds(t, catalog.Query{Regions: []string{"us"}})
		equal(t, "outages", len(p.Outages()), 0)
		equal(t, "instances", p.Counts().Instances, 3)
		equal(t, "nodes for gossip", len(p.Nodes()), 6)
		equal(t, "records", p.Inventory(record.Kinds(), p.forge.now), records)
		p.reopen()
		p.announce()
	}
	p.reach("us", far...)
	p.lists(4, 4)
	p.finds(t, catalog.Query{Regions: []string{"us"}}, "pay/x 1 up@5")
}

func TestNodeIsForgottenOnlyByTheMajorityAndWhenNoLookupNeedsIt(t *testing.T) {
	for name, test := range map[string]struct {
		story func(p *podFleet)
		peers int
	}{
		"a bare majority": {func(p *podFleet) { p.add(2, "eu", "x"); p.lose(p.add(2, "us", "x")...) }, 2},
		"an even split":   {func(p *podFleet) { p.add(2, "eu", "x"); p.lose(p.add(3, "us", "x")...) }, 5},
		"a minority":      {func(p *podFleet) { p.add(1, "eu", "x"); p.lose(p.add(5, "eu", "x")...) }, 6},
		"alone":           {func(p *podFleet) { p.lose(p.add(1, "eu")...) }, 1},
		"a sole replica":  {func(p *podFleet) { p.add(3, "eu", "x"); p.lose(p.add(1, "eu", "x", "y")...) }, 4},
		"replicas that are all dead": {func(p *podFleet) {
			p.add(3, "eu")
			p.lose(p.add(2, "eu", "x")...)
		}, 5},
		"a replica that is down": {func(p *podFleet) {
			p.admit(t, p.forge.publish(p.add(3, "eu")[0], 1, cardJSON("x", "1"), down))
			p.lose(p.add(1, "us", "x")...)
		}, 4},
		"more pods replaced than run": {func(p *podFleet) {
			p.add(2, "eu", "x")
			for range 20 {
				p.lose(p.add(1, "eu", "x")...)
			}
		}, 2},
		"a fleet that shrinks by steps": {func(p *podFleet) {
			pods := p.add(9, "eu", "x")
			for _, step := range [][]string{pods[5:], pods[3:5]} {
				p.lose(step...)
				p.wait(time.Hour)
			}
			for range 6 {
				p.lose(p.add(1, "eu", "x")...)
			}
		}, 3},
		"a newcomer, after pods died in turn": {func(p *podFleet) {
			for range 20 {
				p.describe(1, "eu", "x")
			}
			p.add(2, "eu", "x")
		}, 2},
		"a newcomer to the smaller side": {func(p *podFleet) { p.describe(5, "us", "x"); p.add(2, "eu", "x") }, 7},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPodFleet(t)
			test.story(p)
			for range 2 {
				p.wait(time.Hour)
				equal(t, "peers", len(p.View.Peers()), test.peers)
			}
		})
	}
}

func TestNodeThatWasCutOffForgetsNobodyAsItRejoins(t *testing.T) {
	p := newPodFleet(t)
	pods := p.add(5, "eu", "x")
	p.lose(pods...)
	p.wait(2 * time.Hour)
	p.reach("eu", pods[1:]...)
	p.wait(2 * time.Minute)
	p.lists(5, 5)
}

func TestForgottenInstanceStaysOutWhenItsReplicasGo(t *testing.T) {
	p := newPodFleet(t)
	p.add(3, "eu")
	live := p.add(1, "eu", "x")[0]
	near := p.add(1, "eu", "x")
	p.lose(append(p.add(1, "us", "x"), near...)...)
	p.wait(time.Hour)
	equal(t, "nodes for the withdrawal to name", p.PassedOver("pay/x"), near)
	p.admit(t, p.forge.withdraw(live, 2, "x"))
	p.finds(t, catalog.Query{})
}

func TestLateCardOfAForgottenNodeIsServed(t *testing.T) {
	p := newPodFleet(t)
	p.add(3, "eu", "x")
	dead := p.add(1, "eu", "x")[0]
	late := p.forge.publish(dead, 1, cardJSON("y", "1"))
	p.lose(dead)
	p.wait(time.Hour)
	p.admit(t, late)
	p.wait(time.Hour)
	p.finds(t, catalog.Query{}, "pay/x 1 up@2", "pay/y 1 stale@4")
}

func TestForgottenNodesGoWithTheirLeasesAndASoleReplicaDoesNot(t *testing.T) {
	p := newPodFleet(t)
	p.add(8, "eu", "x")
	p.add(2, "us")
	forgotten, sole := p.add(3, "us", "x"), p.add(1, "us", "y")[0]
	p.lose(append(forgotten, sole)...)
	p.wait(time.Hour)
	p.pass(record.Lease)
	p.Reconciled(p.Abandoned(), 0)
	equal(t, "nodes", len(p.Nodes()), 1)
	p.finds(t, catalog.Query{}, "pay/y 1 stale@e")
}

func TestOnlyNodesKnownToBeAbsentForLongEnoughAreDead(t *testing.T) {
	p := newPodFleet(t)
	p.add(3, "eu")
	early, late := p.add(1, "eu", "x", "y"), p.add(1, "eu")
	p.lose(early...)
	p.pass(2 * time.Hour)
	p.lose(late...)
	dead := must(p.Dead("pay", time.Hour))
	equal(t, "dead nodes, and the first's instances", []any{len(dead), dead[0].ID, len(dead[0].Instances)}, []any{1, early[0], 2})
	equal(t, "dead nodes of another namespace", len(must(p.Dead("support", 0))), 0)

	// An old record is no sign of a long absence, since a quiet node signs seldom.
	newcomer := newPodFleet(t)
	newcomer.describe(1, "eu", "x")
	newcomer.forge.now = newcomer.forge.now.Add(5 * time.Hour)
	newcomer.reopen()
	newcomer.add(2, "eu")
	equal(t, "dead nodes of a newcomer", len(must(newcomer.Dead("pay", time.Hour))), 0)

	p.regions = nil
	p.announce()
	if _, err := p.Dead("pay", 0); !errors.Is(err, fault.ErrConflict) {
		t.Fatalf("a node that is cut off says %v", err)
	}
}

func TestContactOfALargeFleetIsNotWrittenAtEachChange(t *testing.T) {
	p := newPodFleet(t)
	for n := range 10_000 {
		p.regions[fmt.Sprintf("ops/%016x", n+1)] = "eu"
	}
	pod := p.add(1, "eu")[0]
	lastContact := func() time.Time { return p.View.Peers()[0].LastContact.UTC() }
	for _, test := range []struct {
		name    string
		then    func()
		written bool
	}{
		{"at once", func() { check(p.Flush()); p.crash() }, false},
		{"within a minute", func() { p.pass(45 * time.Second); check(p.Flush()); p.crash() }, true},
		{"at a clean stop", p.reopen, true},
	} {
		p.reach("eu", pod)
		p.pass(time.Minute)
		check(p.Flush())
		p.pass(time.Second)
		lost := p.forge.now
		p.lose(pod)
		test.then()
		equal(t, "written "+test.name, lastContact().Equal(lost), test.written)
	}
}
