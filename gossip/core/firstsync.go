package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A new data folder cannot tell "there is none" from "I have not heard" until its first sync. The
// first sync is done once the node has reconciled with a peer that has finished its own. In a new
// fleet there is no such peer, so it is also done once every node in contact has reached all that
// its --join names: nobody else is then known to exist.
//
// A node whose --join names no other node founds a fleet, and needs no first sync.

const (
	// A starting node is ready after readyWait whatever its peers do, or after maxReadyWait while
	// its first sync is bringing agents.
	readyWait    = 10 * time.Second
	maxReadyWait = time.Minute
	// rejoinWait is how long the nodes that it remembers have to answer, and newPeersWait how long
	// peers that have just started too have to reach the fleet.
	rejoinWait   = 500 * time.Millisecond
	newPeersWait = 3 * time.Second
	// resumeTime is how long a first sync that broke off still counts as under way.
	resumeTime = 10 * time.Second
)

// A State says how far a node's answers can be trusted.
type State struct {
	Sync Sync
	// Ready is set, for good, once the first sync has finished, failed or taken too long.
	Ready bool
}

// A Sync is how far the first sync has got.
type Sync int

const (
	// Unsynced is a node that cannot tell whether there is no match.
	Unsynced Sync = iota
	// Partial is one that holds part of its fleet, so that not even a match is an answer.
	Partial
	// Founder is one that has no fleet to sync with.
	Founder
	// Synced is one whose first sync is done.
	Synced
)

// IsWhole reports whether "no match" is an answer.
func (s Sync) IsWhole() bool { return s >= Founder }

type firstSync struct {
	state                  State // as last set
	synced, ready, joining bool
	readyAt                time.Duration
	// losses counts how often the store has lost records.
	losses int
	// partialUntil is resumeTime after a synced peer last brought agents.
	partialUntil time.Duration
	// unreached is, until a time, the nodes whose agents came from an unsynced peer while they were
	// out of contact. In a new fleet their own records follow at once.
	unreached map[string]time.Duration
	// restUntil is firstSyncRest after this node last began to serve another's.
	restUntil time.Duration
	// remembered is the nodes that the data folder knew at the start.
	remembered []topology.Incarnation
}

// A syncProgress is one link's part in the first syncs of its ends.
type syncProgress struct {
	peerSynced, broughtAgents, toldSynced bool
	// toldGraces is the graces that the peer has told of, and this node has yet to take.
	toldGraces []grace
	// completeUntil is the count of losses that undoes its reconcile with a synced peer.
	completeUntil int
}

func (l *link) isComplete() bool { return l.completeUntil > l.core.losses }

func (c *Core) advanceFirstSync() {
	if !c.synced {
		reachedAll := c.allJoins(func(s joinState) bool { return s.reached })
		isNewFleet := func() bool { return c.isFounder() || reachedAll && !c.awaitsJoiners() }
		c.synced = slices.ContainsFunc(c.links, func(l *link) bool {
			return l.counts() && (l.isComplete() || c.losses == 0 && isNewFleet() && !c.isPartial())
		})
		c.joining = !c.synced && (!reachedAll || c.isFetchingFleet())
	}
	for _, l := range c.links {
		if c.synced && l.isOpen() && l.ours.GetUnsynced() && !l.toldSynced {
			if l.toldSynced = true; !l.peerSynced {
				l.shareGraces(c.graces) // It could not until now, and the peer is about to sync with it.
			}
			l.send(&peerv1.Frame{Kind: &peerv1.Frame_FirstSyncDone{FirstSyncDone: true}})
		}
	}
}

// awaitsJoiners reports whether another node in contact has not reached all that its --join
// names, is still fetching the fleet, or has yet to say.
func (c *Core) awaitsJoiners() bool {
	own := 0
	if c.announced.GetJoining() {
		own = 1
	}
	return c.census.Joining > own || slices.ContainsFunc(c.links, func(l *link) bool { return l.counts() && c.graph.Node(l.incarnation()) == nil })
}

func (l *link) receiveFirstSyncDone() {
	if !l.peerSynced && !l.core.synced {
		l.reconcile(0)
	}
	l.peerSynced = true
}

func (c *Core) restartFirstSync() {
	c.losses++
	c.synced, c.changed = false, true
	for _, l := range c.links {
		if l.isOpen() {
			l.reconcile(0)
		}
	}
}

// notePartial is called before records are admitted. It marks the first sync as partial when agents
// come from a synced peer, or through an unsynced peer from a node that is out of contact, since
// more may follow.
func (l *link) notePartial(records []*record.Unverified) {
	if l.core.synced {
		return
	}
	for _, rec := range records {
		switch node := rec.Key.Node; {
		case !rec.Published():
			continue
		case l.peerSynced:
			l.broughtAgents, l.core.partialUntil = true, l.core.now.Uptime+resumeTime
		case node != l.peer.GetId() && !l.core.graph.NodeInContact(node) && l.core.state.Sync != Founder:
			if l.core.unreached == nil {
				l.core.unreached = make(map[string]time.Duration)
			}
			l.core.unreached[node] = l.core.now.Uptime + resumeTime
		default:
			continue
		}
		l.core.setState(State{Partial, l.core.state.Ready})
	}
}

// isPartial reports whether a first sync is under way, or broke off a moment ago.
func (c *Core) isPartial() bool {
	maps.DeleteFunc(c.unreached, func(node string, until time.Duration) bool {
		return until <= c.now.Uptime || c.graph.NodeInContact(node)
	})
	return c.isFetchingFleet() || len(c.unreached) > 0
}

// isFetchingFleet is isPartial for a sync with a peer that has finished its own.
func (c *Core) isFetchingFleet() bool {
	return c.now.Uptime < c.partialUntil || slices.ContainsFunc(c.links, func(l *link) bool { return l.broughtAgents })
}

func (c *Core) updateState() {
	state := State{Sync: Unsynced}
	switch {
	case c.synced:
		state.Sync, c.unreached = Synced, nil
	case c.isPartial() || c.losses > 0:
		state.Sync = Partial
	case c.isFounder():
		state.Sync = Founder
	}
	if waited := c.now.Uptime; !c.ready {
		c.ready = waited >= maxReadyWait || waited >= readyWait && state.Sync != Partial || c.hasTriedToSync(state.Sync)
		c.readyAt = waited
	}
	if state.Ready = c.ready; c.ready {
		c.remembered = nil
	}
	c.setState(state)
}

func (c *Core) setState(state State) {
	if state != c.state {
		c.state = state
		c.do(SetState{state})
	}
}

func (c *Core) checkReadyTimer() {
	if !c.ready && c.waitUntil(rejoinWait) && c.now.Uptime < tickInterval {
		c.changed = true
	}
}

func (c *Core) hasTriedToSync(sync Sync) bool {
	linked := slices.ContainsFunc(c.links, (*link).counts)
	near, far := c.graph.Linked()
	switch {
	case !c.valid:
		return true
	case linked && len(near)+len(far) == 0 && c.announceAt != 0:
		return false // Until it has signed, the fleet does not count it as in contact.
	case linked && c.synced && c.syncedWithStarters():
		return false
	case linked && c.synced && c.hasRejoined():
		return true
	case sync == Partial && c.isFetchingFleet():
		return false // Even with no link, since its peer may only be restarting.
	case linked && (sync == Partial || c.now.Uptime < newPeersWait):
		return false // Its peers have just started too, and may be about to reach the fleet.
	case c.now.Uptime < rejoinWait && (c.dialling[toRegain] > 0 || !c.hasDialled):
		return false
	}
	return c.allJoins(func(s joinState) bool { return s.tried })
}

// syncedWithStarters reports whether a new node has only peers that have restarted, and have yet to find the fleet themselves.
func (c *Core) syncedWithStarters() bool {
	return len(c.remembered) == 0 && c.census.Lost > 0 &&
		!slices.ContainsFunc(c.links, func(l *link) bool { return l.counts() && !record.IsOpening(c.graph.Node(l.incarnation())) })
}

// hasRejoined reports whether this node is in contact with all that have not left, or with one that
// ran before it did. Nodes that restart together may find each other first, and would answer that
// the rest of the fleet is stale. One that remembers no other has its first sync to go by.
func (c *Core) hasRejoined() bool {
	return len(c.remembered) == 0 || c.census.Lost == 0 || slices.ContainsFunc(c.remembered, c.graph.InContact)
}

// WhyUnsynced says what the first sync waits for.
func (c *Core) WhyUnsynced() error {
	if err := c.Replica.CheckIdentity(c.identity, c.now.Wall); err != nil {
		return err
	}
	for _, j := range c.joins {
		if failure := c.stateOf(j).failure; failure != nil {
			return j.describe(failure)
		}
	}
	for node := range c.graph.Contacts {
		if node.GetStart() != c.node.GetStart() && (node.GetJoining() || node.GetName() == "") {
			return fmt.Errorf("its peers are new too, and %.80q has not reached all that its --join names, or is still syncing", cmp.Or(node.GetName(), node.GetId()))
		}
	}
	return errors.New("it is still joining")
}
