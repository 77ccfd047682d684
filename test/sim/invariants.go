package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
)

// settleTime is how long after a fault every node must have noticed it, and mended what it could.
const settleTime = 30 * time.Second

// disturb notes a fault that may rightly cost nodes their contact.
func (t *trial) disturb() { t.calmFrom = max(t.calmFrom, t.now+settleTime) }

func (t *trial) isCalm() bool {
	return t.now >= t.calmFrom && len(t.cuts) == 0 && len(t.revoked) == 0 && !t.wasSlow && !t.hasOlder
}

// merged checks each record as a node takes it:
//
//  1. While a node keeps its disk, it never goes back to an older card or undoes a withdrawal.
//  2. It holds nothing that a key signed, once it has that key's revocation.
//
// What a revoked key signed does not count for the first, nor do the agents of a node that was
// restored from a backup, which has forgotten how it numbered them.
func (t *trial) merged(p *process, s *signed) {
	if s.GetRevocation() != nil {
		for identity := range p.store.(*tableStore).table.Signers {
			if s.Revokes(identity) {
				t.fail("%s keeps what a revoked key signed", p.name)
			}
		}
	} else if revocation := t.revoked[s.Signer.KeyID]; revocation != nil && p.store.Has(revocation.ID) {
		t.fail("%s takes a record from a revoked key", p.name)
	}
	if s.edition == nil || t.restored[s.Key.Node] {
		return
	}
	if t.sightings[p.store] == nil {
		t.sightings[p.store] = make(map[int32]*signed)
	}
	if last := t.sightings[p.store][s.key]; last != nil && s.edition.number < last.edition.number && t.revoked[last.Signer.KeyID] == nil {
		t.fail("%s goes back to edition %d of %s on %s, from %d", p.name, s.edition.number, s.Key.Name, t.nameOf(s.Key.Node), last.edition.number)
	}
	t.sightings[p.store][s.key] = s
	t.expectContact(p, s)
}

// expectContact extends the third invariant to a node that joins. Its card counts as up by itself for
// only a while, and its contact must have come by then.
func (t *trial) expectContact(p *process, s *signed) {
	if !p.state.Ready || !s.Published() || !t.isCalm() || !t.hasFormed || p.store.(*tableStore).presence.InContact(s.Key.Node) {
		return
	}
	m := t.machineOf(s.Key.Node)
	if m == nil || m.process == nil {
		return
	}
	joiner := m.process
	t.after(presence.Freshness, func() {
		if t.isCalm() && !p.stopped && !p.leaving && !joiner.leaving && !joiner.stopped && !p.store.(*tableStore).presence.InContact(m.id) {
			t.fail("%s has had a card of %s for %s, and no contact with it", p.name, m.name, presence.Freshness)
		}
	})
}

// contactChanged checks each change of contact:
//
//  3. With no fault, no node takes another that runs for stale, whichever gentle steps are taken.
//     That is not promised while a node of protocol 0 has every listing of one that left dropped at once.
//  4. A node is not back in contact before the cards that it changed while it was away. That holds
//     for one cut: after two, records from before the second can link a node that has yet to catch up.
//
// A node whose first sync is under way answers nothing. It is checked once it is ready.
func (t *trial) contactChanged(p *process, change core.SetContact) {
	if p.state.Sync == core.Partial {
		return
	}
	for _, id := range change.Gone {
		m := t.machineOf(id)
		if m != nil && m.process != nil && !m.process.leaving && !p.leaving && t.isCalm() && t.wasRunningAs(p, m) {
			t.fail("%s takes %s for stale", p.name, m.name)
		}
	}
	if t.wasSlow || len(t.revoked) > 0 || t.cutsMade > 1 {
		return
	}
	for _, came := range change.Came {
		if m := t.machineOf(came.ID); m != nil && m != p.machine && m.process != nil && m.process.start == came.Start && !t.restored[m.id] {
			t.checkCardsCameFirst(p, m)
		}
	}
}

// becameReady extends the third invariant to a new node's first answers: it is ready only once its first
// sync is over, and then has the nodes that were there before it in contact.
func (t *trial) becameReady(p *process) {
	if !t.isCalm() || !t.hasFormed {
		return
	}
	if p.state.Sync == core.Partial {
		t.fail("%s is ready during its first sync", p.name)
	}
	for _, other := range t.running() {
		isOld := other.readyAt != 0 && other.readyAt+presence.Freshness < p.startedAt && !other.leaving
		if isOld && p.isNew && p.state.Sync == core.Synced && !p.store.(*tableStore).presence.InContact(other.id) {
			t.fail("%s ends its first sync without %s", p.name, other.name)
		}
	}
}

// wasRunningAs reports whether p's record of m is of the process that runs there now.
func (t *trial) wasRunningAs(p *process, m *machine) bool {
	held := p.store.held(record.NodeKey(m.id))
	return held != nil && held.GetNode().GetStart() == m.process.start && len(held.GetNode().GetLinks()) > 0
}

func (t *trial) checkCardsCameFirst(p *process, m *machine) {
	const undetectedFor = 12 * time.Second // A node may have been cut off again for so long.
	for _, a := range m.agents {
		held := p.store.held(record.InstanceKey(m.id, a.name))
		if held == nil || !held.Published() || held.Expired(p.clock()) || held.edition == a.latest() {
			continue
		}
		if next := a.editions[held.edition.number+1]; t.now-max(next.at, m.process.startedAt) > undetectedFor {
			t.fail("%s has %s in contact with a card of %s that was replaced at %s", p.name, m.name, a.name, next.at)
		}
	}
}

func (t *trial) machineOf(id string) *machine {
	if at := slices.IndexFunc(t.machines, func(m *machine) bool { return m.id == id }); at >= 0 {
		return t.machines[at]
	}
	return nil
}

// agreement checks what must hold soon after every fault has ended:
//
//  5. Every node is synced, and has exactly those that run in contact.
//  6. Every node has each running node's latest cards as up, and no other card as up.
//  7. All hold the same records, of those whose lease runs.
//  8. No node has more links than its limits allow.
//  9. If one says that it is of protocol 0, each record lists exactly its node's links.
func (t *trial) agreement() error {
	processes := t.running()
	scope := idset.Scope{Kinds: idset.KindsOf(record.Kinds()...), Now: epoch.Add(t.now + t.skipped + record.MaxSkew/2).UnixMilli()}
	want := processes[0].store.Children(scope, idset.Prefix{})
	for _, p := range processes {
		s := p.store.(*tableStore)
		if p.state != (core.State{Sync: core.Synced, Ready: true}) {
			return fmt.Errorf("%s is not synced: %w", p.name, p.core.WhyUnsynced())
		}
		if count := s.presence.CountInContact(); count != len(processes) {
			return fmt.Errorf("%s has %d nodes in contact, and %d run", p.name, count, len(processes))
		}
		for digit, got := range s.Children(scope, idset.Prefix{}) {
			if got.Fingerprint != want[digit].Fingerprint {
				return fmt.Errorf("%s and %s hold different records: %s", p.name, processes[0].name, t.difference(p, processes[0], scope))
			}
		}
	}
	hasOlder := slices.ContainsFunc(processes, func(p *process) bool { return p.protocol == 0 })
	for _, p := range processes {
		if err := t.checkAnswers(p, processes); err != nil {
			return fmt.Errorf("%s %w", p.name, err)
		}
		if links, limit := len(p.ends), 2*t.limits.FullLinks+t.limits.FullBridges; links > limit {
			return fmt.Errorf("%s has %d links", p.name, links)
		}
		if listed, links := len(p.announced.GetLinks()), p.core.Stats().Links; hasOlder && listed != links {
			return fmt.Errorf("%s lists %d links, and has %d", p.name, listed, links)
		}
	}
	return nil
}

// difference names a record whose lease runs, and that only one of two nodes holds.
func (t *trial) difference(a, b *process, scope idset.Scope) string {
	for _, s := range slices.SortedFunc(maps.Values(t.byID), func(a, b *signed) int { return cmp.Compare(a.number, b.number) }) {
		if inA, inB := a.store.held(s.Key) == s, b.store.held(s.Key) == s; inA != inB && s.Expiry().UnixMilli() > scope.Now {
			return fmt.Sprintf("the first has %s of %s: %t", s.Record, t.nameOf(s.Key.Node), inA)
		}
	}
	return "one has retired it"
}

func (t *trial) checkAnswers(p *process, processes []*process) error {
	s, up := p.store.(*tableStore), 0
	for i := range s.table.Instances {
		if i.Standing() && i.InContact(s.presence) {
			up++
		}
	}
	for _, other := range processes {
		if !s.presence.InContact(other.id) {
			return fmt.Errorf("is out of contact with %s", other.name)
		}
		for _, a := range other.agents {
			if a.latest().withdrawn {
				continue
			}
			if held := s.held(record.InstanceKey(other.id, a.name)); held == nil || !held.Published() || held.edition != a.latest() || held.Expired(p.clock()) {
				return fmt.Errorf("lacks the latest card of %s on %s", a.name, other.name)
			}
			up--
		}
	}
	if up != 0 {
		return fmt.Errorf("serves %d more cards as up than are published", up)
	}
	return nil
}
