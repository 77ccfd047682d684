package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// After a walk, records wait walkPace for each that it read before they cause another, but at
	// most maxWalkPause. So walking takes a small part of a core in any fleet.
	walkPace     = 50 * time.Microsecond
	maxWalkPause = 250 * time.Millisecond
	// maxDeparted is how many addresses of nodes that have gone are remembered.
	maxDeparted = 64
)

// contact is what this node knows of the fleet's links.
type contact struct {
	graph  *topology.Graph
	census topology.Census
	// changed is set when something here calls for an update before the step ends.
	changed  bool
	nextWalk time.Duration
	// isNewGraph is set until the graph's first walk.
	isNewGraph bool
	// nodesVersion is the store's when the graph was loaded, and putsLeft how many more records
	// it takes before it is loaded again, to free the names that only old ones had.
	nodesVersion uint64
	putsLeft     int

	// roundTrips is as last set, and hasWalked set if it may have changed since.
	roundTrips map[string]uint32
	hasWalked  bool

	graces []grace
	// departed is the addresses of a few nodes that have left, and forgotten those of a few that
	// are taken for dead.
	departed, forgotten []string
}

// loadGraph reads every node record. At the start, it returns the other nodes that may be running.
func (c *Core) loadGraph() (others []topology.Incarnation) {
	c.nodesVersion = c.Replica.NodesVersion()
	peers := c.Replica.Nodes()
	slices.SortFunc(peers, func(a, b record.Peer) int {
		return cmp.Or(a.LastContact.Compare(b.LastContact), cmp.Compare(a.Node.GetStart(), b.Node.GetStart()), cmp.Compare(a.ID, b.ID))
	})
	c.graph, c.departed, c.forgotten = topology.New(c.NewIndex(), c.announced), nil, nil
	for _, peer := range peers {
		if peer.ID == c.node.GetId() {
			continue
		}
		c.graph.Put(peer.Node)
		if !peer.InContact {
			c.graph.Remember(peer.ID, peer.Forgotten)
		}
		switch {
		case peer.Node.GetLeft():
			c.departed = appendRecent(c.departed, peer.Address)
		case peer.Forgotten:
			c.forgotten = appendRecent(c.forgotten, peer.Address)
		case c.now.Uptime == 0:
			others = append(others, topology.IncarnationOf(peer.Node))
		}
	}
	c.isNewGraph, c.changed, c.putsLeft = true, true, 4*len(peers)+1024
	return others
}

func (c *Core) refreshGraph() {
	if c.putsLeft < 0 || c.Replica.NodesVersion() != c.nodesVersion {
		c.loadGraph()
	}
}

func appendRecent(addresses []string, address string) []string {
	return append(addresses[max(0, len(addresses)+1-maxDeparted):], address)
}

// noteNode takes a node record that the store has merged.
func (c *Core) noteNode(node *peerv1.Node, origin record.Origin) {
	p := topology.IncarnationOf(node)
	if p.ID == c.node.GetId() {
		// This node signs the same when it changes its id, and goes on.
		c.left = c.left || node.GetLeft() && origin.Peer == "" && c.Self.Node().GetId() == p.ID
		return
	}
	if node.GetLeft() {
		c.departed = appendRecent(c.departed, node.GetAddress())
		c.giveGraceAround(p)
	}
	c.giveGraceOnRestart(p)
	for _, l := range c.links {
		if l.peer != nil && l.incarnation() == p && l.peerLeft != node.GetLeft() {
			l.peerLeft, c.changed = node.GetLeft(), true
		}
	}
	c.giveGraceForRecord(node)
	c.putNode(node)
}

// bringsContact reports whether a node record, which may be nil, names a node that is out of contact.
func (c *Core) bringsContact(node *peerv1.Node) bool {
	isOut := func(link *peerv1.Neighbour) bool { return !c.graph.InContact(topology.IncarnationOf(link)) }
	return node != nil && !node.GetLeft() && (!c.graph.InContact(topology.IncarnationOf(node)) || slices.ContainsFunc(node.GetLinks(), isOut))
}

// counts reports whether the link puts its peer in contact.
func (l *link) counts() bool { return l.live && l.ending == nil && !l.isVisit() && !l.peerLeft }

func (c *Core) needsUpdate() bool { return c.changed || c.graph.Dirty() && c.waitUntil(c.nextWalk) }

// checkContactTimers runs at each tick.
func (c *Core) checkContactTimers() {
	hasEnded := c.endGraces()
	c.changed = c.changed || hasEnded && c.graph.ReliesOnPresumed() || c.announceAt != 0 && c.waitUntil(c.announceAt)
	c.checkReadyTimer()
}

// update walks the links, and does all that follows from who is in contact.
func (c *Core) update() {
	c.changed = false
	var linked []topology.Peer
	for _, l := range c.links {
		if l.counts() {
			linked = append(linked, topology.Peer{Incarnation: l.incarnation(), Region: l.peer.GetRegion()})
		}
	}
	var presumed []topology.Incarnation
	for _, g := range c.graces {
		presumed = append(presumed, g.node)
	}
	change := c.graph.Walk(linked, presumed)
	c.hasWalked = true
	c.census, c.nextWalk = c.graph.Census(), c.now.Uptime+min(time.Duration(change.Work)*walkPace, maxWalkPause)
	if c.isNewGraph || len(change.Came)+len(change.Gone) > 0 {
		c.do(SetContact{Self: c.node.GetId(), Reset: c.isNewGraph, Change: change})
	}
	if c.isNewGraph {
		c.isNewGraph, c.choseAmong = false, c.graph.RegionSize()
	}

	c.advanceFirstSync()
	if c.valid && !c.left {
		c.dialPromptly()
	}
	c.announce()
	if !c.changed { // Otherwise another update follows.
		c.updateState()
	}
}
