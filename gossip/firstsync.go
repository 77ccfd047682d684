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

// A new data folder cannot tell "there is none" from "I have not heard" until its first
// sync. The first sync is done once the node has reconciled with a peer that has finished
// its own. In a new fleet there is no such peer, so it is also done once every node in
// contact has reached all that its --join names: nobody else is then known to exist.
//
// A node whose --join names no other node founds a fleet, and needs no first sync.

// advanceFirstSync runs before a new link graph is in use, and fills in its own record.
func (g *Gossip) advanceFirstSync(graph *linkGraph) {
	if g.synced.Load() {
		return
	}
	reachedAll := !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, graph).reached })
	_, awaited := graph.joiningNode()
	done := g.losses.Load() == 0 && len(graph.own.GetLinks()) > 0 && (g.isFounder(graph) || reachedAll && !awaited) && !g.isPartial(graph)
	for _, l := range g.allLinks() {
		done = done || l.isComplete() && graph.lists(graph.self, incarnationOf(l.peer))
	}
	if done {
		g.store.SetSynced()
		g.synced.Store(true)
	}
	g.joining.Store(!done && (!reachedAll || g.isFetchingFleet()))
	graph.own.Joining = g.joining.Load()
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
func (lg *linkGraph) joiningNode() (name string, found bool) {
	for p := range lg.contact {
		if node := lg.record(p); p != lg.self && (node == nil || node.GetJoining()) {
			return cmp.Or(node.GetName(), p.id), true
		}
	}
	return "", false
}

// isFounder reports whether --join names no other node.
func (g *Gossip) isFounder(graph *linkGraph) bool {
	return !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, graph).alone })
}

// sendFirstSyncDone corrects the hellos that said that this node was unsynced.
func (g *Gossip) sendFirstSyncDone() {
	if !g.synced.Load() {
		return
	}
	for _, l := range g.allLinks() {
		if !l.ours.GetUnsynced() {
			continue
		}
		alreadySent := l.sentSynced.Swap(true)
		if !alreadySent {
			l.outbox.send(&peerv1.Frame{Kind: &peerv1.Frame_FirstSyncDone{FirstSyncDone: true}})
		}
	}
}

// notePartial is called before records are admitted. It marks the first sync as partial
// when agents come from a synced peer, or through an unsynced peer from a node that is out
// of contact, since more may follow.
func (l *link) notePartial(records []*record.Unverified) {
	g := l.gossip
	if g.synced.Load() {
		return
	}
	graph := g.graph.Load()
	for _, rec := range records {
		switch node := rec.Key.Node; {
		case !rec.Published():
		case l.peerSynced.Load():
			l.broughtAgents.Store(true)
			g.partialAt.setNow()
			return
		case node != l.peer.GetId() && !graph.inContact(node) && !g.isFounder(graph):
			g.unreached.add(node)
		}
	}
}

// isPartial reports whether a first sync is under way, or broke off a moment ago.
func (g *Gossip) isPartial(graph *linkGraph) bool {
	return g.isFetchingFleet() || g.unreached.anyOutOfContact(graph)
}

// isFetchingFleet is isPartial for a sync with a peer that has finished its first sync.
func (g *Gossip) isFetchingFleet() bool {
	at := g.partialAt.load()
	return !at.IsZero() && (time.Since(at) < resumeTime ||
		slices.ContainsFunc(g.allLinks(), func(l *link) bool { return l.broughtAgents.Load() }))
}

// unreachedPublishers are the nodes whose agents came from an unsynced peer while they
// were out of contact. In a new fleet their own records follow at once.
type unreachedPublishers struct {
	mu   sync.Mutex
	seen map[string]time.Time // by node id
}

func (s *unreachedPublishers) add(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = map[string]time.Time{}
	}
	s.seen[node] = time.Now()
}

func (s *unreachedPublishers) anyOutOfContact(graph *linkGraph) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.seen, func(_ string, at time.Time) bool { return time.Since(at) >= resumeTime })
	for node := range s.seen {
		if !graph.inContact(node) {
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
	if waited := time.Since(g.started); waited >= maxReadyWait || waited >= readyWait && !g.isPartial(g.graph.Load()) || g.hasTriedToSync() {
		g.ready.Store(true)
	}
	return g.ready.Load()
}

func (g *Gossip) hasTriedToSync() bool {
	graph := g.graph.Load()
	// Read before the links, since a dial that succeeds counts as tried too.
	triedAll := !slices.ContainsFunc(g.joins, func(j *join) bool { return !g.stateOf(j, graph).tried })
	// Until its links are in the graph, this node would answer that all else is stale.
	if g.addresses.awaitsFormer() || !sameLinks(g.ownRecord(), graph.own) {
		return false
	}
	linked := len(graph.own.GetLinks()) > 0
	switch {
	case !g.hasValidCredential(), linked && g.synced.Load() && g.hasRejoined(graph):
		return true
	case linked && (g.isPartial(graph) || time.Since(g.started) < connectTimeout):
		return false // Its peers have just started too, and may be about to reach the fleet.
	}
	return triedAll
}

// hasRejoined reports whether this node is in contact with all that have not left, or
// with one that ran before it did. Nodes that restart together may find each other
// first, and would answer that the rest of the fleet is stale. One that remembers no
// other has its first sync to go by.
func (g *Gossip) hasRejoined(graph *linkGraph) bool {
	isMissing := func(p incarnation) bool { return !graph.contact[p] && !graph.record(p).GetLeft() }
	return len(g.remembered) == 0 || slices.ContainsFunc(g.remembered, func(p incarnation) bool { return graph.contact[p] }) ||
		!slices.ContainsFunc(graph.others(), isMissing)
}

// others lists the incarnation of each node but this one.
func (lg *linkGraph) others() (incarnations []incarnation) {
	for id, peer := range lg.nodes {
		if id != lg.self.id {
			incarnations = append(incarnations, incarnationOf(peer.Node))
		}
	}
	return incarnations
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
	graph, class := g.graph.Load(), fault.ErrUnavailable
	switch {
	case g.isPartial(graph):
		return fault.Errorf(fault.ErrPartial, "this node has not yet synced with its fleet: it holds only part of it so far")
	case g.isFounder(graph):
		return nil
	case !g.Ready():
		class = fault.ErrPartial
	}
	return fault.Errorf(class, "this node has not yet synced with its fleet: %w", g.whyUnsynced(graph))
}

func (g *Gossip) whyUnsynced(graph *linkGraph) error {
	if err := g.store.CheckIdentity(g.self.Credential().Identity(), g.now()); err != nil {
		return err
	}
	for _, j := range g.joins {
		if err := g.stateOf(j, graph).err; err != nil {
			return err
		}
	}
	if name, found := graph.joiningNode(); found {
		return fmt.Errorf("its peers are new too, and %.80q has not reached all that its --join names, or is still syncing", name)
	}
	return errors.New("it is still joining")
}

// syncProblems lists the problems of the first sync that dialProblems does not show.
func (g *Gossip) syncProblems() []string {
	graph := g.graph.Load()
	_, awaited := graph.joiningNode()
	switch {
	case len(g.joins) > 0 && len(graph.own.GetLinks()) == 0 && g.isFounder(graph):
		return []string{"--join leads only to this node itself, so it is a fleet of one; unless it is the first of its fleet, name another node"}
	case awaited && !graph.own.GetJoining() && g.Ready() && g.Unsynced() != nil:
		return []string{g.Unsynced().Error() + "; run `a2a-node status` there"}
	}
	return nil
}

func (lg *linkGraph) inContact(node string) bool {
	return lg.contact[incarnationOf(lg.nodes[node].Node)]
}
