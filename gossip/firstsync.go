package gossip

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A new data folder cannot tell "there is none" from "I have not heard" until its
// first sync. That is done once the node has reconciled with a peer that has had its
// own. In a new fleet there is no such peer, so it is also done once every node in
// contact has reached all that its --join names: nobody else is then known to exist.
//
// A node whose --join names no other node founds a fleet, and needs no first sync.

// advanceFirstSync runs before a new chart is in use, and fills in its own record.
func (g *Gossip) advanceFirstSync(chart *chart) {
	if g.synced.Load() {
		return
	}
	reachedAll := !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, chart).reached })
	_, awaited := chart.joiningNode()
	done := g.losses.Load() == 0 && len(chart.own.GetLinks()) > 0 && (g.isFounder(chart) || reachedAll && !awaited) && !g.isPartial(chart)
	for _, l := range g.allLinks() {
		done = done || l.isComplete() && chart.lists(chart.self, processOf(l.peer))
	}
	if done {
		g.store.SetSynced()
		g.synced.Store(true)
	}
	g.joining.Store(!done && (!reachedAll || g.isFetchingFleet()))
	chart.own.Joining = g.joining.Load()
}

// resyncAfterLoss starts the first sync over once the store has lost records.
func (g *Gossip) resyncAfterLoss() {
	if g.hasLost() {
		g.losses.Add(1)
		g.synced.Store(false)
		for _, l := range g.allLinks() {
			l.inbox.resync(0)
		}
	}
}

// isComplete reports whether the link has reconciled with a synced peer since the last loss.
func (l *link) isComplete() bool { return l.completeUntil.Load() > l.gossip.losses.Load() }

func (g *Gossip) hasLost() bool { return g.synced.Load() && !g.store.Synced() }

// joiningNode returns the name of another node in contact that has not reached all
// that its --join names, that is still fetching the fleet, or that has yet to say.
func (c *chart) joiningNode() (name string, found bool) {
	for p := range c.contact {
		if node := c.record(p); p != c.self && (node == nil || node.GetJoining()) {
			return cmp.Or(node.GetName(), p.id), true
		}
	}
	return "", false
}

// isFounder reports whether --join names no other node.
func (g *Gossip) isFounder(chart *chart) bool {
	return !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, chart).alone })
}

// tellFirstSyncDone corrects the hellos that said that this node was unsynced.
func (g *Gossip) tellFirstSyncDone() {
	if !g.synced.Load() {
		return
	}
	for _, l := range g.allLinks() {
		if l.ours.GetUnsynced() && !l.toldSynced.Swap(true) {
			l.outbox.send(&peerv1.Frame{Kind: &peerv1.Frame_FirstSyncDone{FirstSyncDone: true}})
		}
	}
}

// notePartial is called before claims are admitted. Agents from a peer that has synced,
// or from nodes beyond a peer that has not, may be the first of many.
func (l *link) notePartial(claims []*record.Unverified) {
	g := l.gossip
	if g.synced.Load() {
		return
	}
	chart := g.chart.Load()
	for _, claim := range claims {
		switch node := claim.Key.Node; {
		case !claim.Published():
		case l.peerSynced.Load():
			l.brought.Store(true)
			g.partialAt.mark()
			return
		case node != l.peer.GetId() && !chart.inContact(node) && !g.isFounder(chart):
			g.strangers.add(node)
		}
	}
}

// isPartial reports whether a first sync is under way, or broke off a moment ago.
func (g *Gossip) isPartial(chart *chart) bool {
	return g.isFetchingFleet() || g.strangers.anyOutOfContact(chart)
}

// isFetchingFleet is isPartial for a sync with a peer that has had its own.
func (g *Gossip) isFetchingFleet() bool {
	at := g.partialAt.time()
	return !at.IsZero() && (time.Since(at) < resumeTime ||
		slices.ContainsFunc(g.allLinks(), func(l *link) bool { return l.brought.Load() }))
}

// strangers are the nodes whose agents came from an unsynced peer while they were out
// of contact. In a new fleet their own records follow at once.
type strangers struct {
	mu   sync.Mutex
	seen map[string]time.Time // by node id
}

func (s *strangers) add(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = map[string]time.Time{}
	}
	s.seen[node] = time.Now()
}

func (s *strangers) anyOutOfContact(chart *chart) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.seen, func(_ string, at time.Time) bool { return time.Since(at) >= resumeTime })
	for node := range s.seen {
		if !chart.inContact(node) {
			return true
		}
	}
	return false
}

// Ready reports whether the first sync has finished, failed or taken too long. Once
// it has, it stays so.
func (g *Gossip) Ready() bool {
	if g.ready.Load() {
		return true
	}
	if waited := time.Since(g.started); waited >= maxReadyWait || waited >= readyWait && !g.isPartial(g.chart.Load()) || g.hasTriedToSync() {
		g.ready.Store(true)
	}
	return g.ready.Load()
}

func (g *Gossip) hasTriedToSync() bool {
	chart := g.chart.Load()
	// Read before the links, since a dial that succeeds counts as tried too.
	triedAll := !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, chart).tried })
	// Until its links are charted, it would answer that all else is stale.
	if g.book.awaitsFormer() || !sameLinks(g.ownRecord(), chart.own) {
		return false
	}
	linked := len(chart.own.GetLinks()) > 0
	switch {
	case !g.usable(), linked && g.synced.Load() && g.hasRejoined(chart):
		return true
	case linked && (g.isPartial(chart) || time.Since(g.started) < connectTimeout):
		return false // Its peers have just started too, and may be about to reach the fleet.
	}
	return triedAll
}

// hasRejoined reports whether this node is in contact with all that have not left, or
// with one that ran before it did. Nodes that restart together may find each other
// first, and would answer that the rest of the fleet is stale. One that remembers no
// other has its first sync to go by.
func (g *Gossip) hasRejoined(chart *chart) bool {
	isMissing := func(p process) bool { return !chart.contact[p] && !chart.record(p).GetLeft() }
	return len(g.remembered) == 0 || slices.ContainsFunc(g.remembered, func(p process) bool { return chart.contact[p] }) ||
		!slices.ContainsFunc(chart.others(), isMissing)
}

// others lists the process of each node but this one.
func (c *chart) others() (processes []process) {
	for id, peer := range c.nodes {
		if id != c.self.id {
			processes = append(processes, processOf(peer.Node))
		}
	}
	return processes
}

// Unsynced is nil once "no match" is an answer. While the first sync is under way not
// even a match is, and the error is a [fault.ErrPartial].
func (g *Gossip) Unsynced() error {
	if g.hasLost() {
		return fault.Errorf(fault.ErrPartial, "this node's cache was damaged, and it has yet to sync with its fleet again")
	}
	if g.synced.Load() {
		return nil
	}
	chart, class := g.chart.Load(), fault.ErrUnavailable
	switch {
	case g.isPartial(chart):
		return fault.Errorf(fault.ErrPartial, "this node has not yet synced with its fleet: it holds only part of it so far")
	case g.isFounder(chart):
		return nil
	case !g.Ready():
		class = fault.ErrPartial
	}
	return fault.Errorf(class, "this node has not yet synced with its fleet: %w", g.whyUnsynced(chart))
}

func (g *Gossip) whyUnsynced(chart *chart) error {
	if err := g.store.CheckIdentity(g.self.Credential().Identity(), g.now()); err != nil {
		return err
	}
	for _, j := range g.joins {
		if err := g.stateOf(j, chart).err; err != nil {
			return err
		}
	}
	if name, found := chart.joiningNode(); found {
		return fmt.Errorf("its peers are new too, and %.80q has not reached all that its --join names, or is still syncing", name)
	}
	return errors.New("it is still joining")
}

// syncProblems are those that no failing --join shows.
func (g *Gossip) syncProblems() []string {
	chart := g.chart.Load()
	_, awaited := chart.joiningNode()
	switch {
	case len(g.joins) > 0 && len(chart.own.GetLinks()) == 0 && g.isFounder(chart):
		return []string{"--join leads only to this node itself, so it is a fleet of one; unless it is the first of its fleet, name another node"}
	case awaited && !chart.own.GetJoining() && g.Ready() && g.Unsynced() != nil:
		return []string{g.Unsynced().Error() + "; run `a2a-node status` there"}
	}
	return nil
}

func (c *chart) inContact(node string) bool { return c.contact[processOf(c.nodes[node].Node)] }
