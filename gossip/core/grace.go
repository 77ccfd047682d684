package core

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// departureGrace is how long the neighbours of a node that has left count as in contact
	// without it. They have lost no more than a link, and are dialling another.
	departureGrace = 7 * time.Second
	// maxSharedGraces is how many a node takes from its peers.
	maxSharedGraces = 1024
)

// A grace has a node count as in contact until a time.
type grace struct {
	node  topology.Incarnation
	until time.Duration
	// isForRecord is set if it is only for having signed one, which a peer can see for itself.
	isForRecord bool
}

func (c *Core) newGrace(node topology.Incarnation) grace {
	return grace{node: node, until: c.now.Uptime + departureGrace + c.patience()}
}

func (c *Core) hasRunOut(g grace) bool { return g.until <= c.now.Uptime }

// giveGraceAround comes before the record of a node that has left is put.
func (c *Core) giveGraceAround(leaver topology.Incarnation) {
	if c.graph.InContact(leaver) {
		c.giveGrace(c.graph.Neighbours(leaver)...)
	}
}

// giveGraceOnRestart comes before a node's record is put. If an earlier start of it is still in contact,
// the record in which that one left was replaced on its way here.
func (c *Core) giveGraceOnRestart(node topology.Incarnation) {
	if c.graph.Node(node) != nil || !c.graph.NodeInContact(node.ID) {
		return
	}
	for earlier := range c.graph.Contacts {
		if earlier.GetId() == node.ID && earlier.GetStart() != node.Start {
			c.giveGrace(append(c.graph.Neighbours(topology.IncarnationOf(earlier)), node)...)
		}
	}
}

// giveGraceForRecord comes before a node's record is put. While nodes are stopping, one that is in contact and signs is
// mending its links, and this record may overtake the one that says why. At other times it may be dying with its neighbours.
func (c *Core) giveGraceForRecord(node *peerv1.Node) {
	areStopping := slices.ContainsFunc(c.graces, func(g grace) bool { return !g.isForRecord })
	if author := topology.IncarnationOf(node); areStopping && !node.GetLeft() && c.graph.InContact(author) {
		g := c.newGrace(author)
		g.isForRecord = true
		c.graces = append(slices.DeleteFunc(c.graces, func(old grace) bool { return old.isForRecord && old.node == author }), g)
	}
}

func (c *Core) giveGrace(nodes ...topology.Incarnation) {
	before := len(c.graces)
	for _, node := range nodes {
		c.graces = append(c.graces, c.newGrace(node))
	}
	for _, l := range c.links {
		if !l.peerSynced {
			l.shareGraces(c.graces[before:])
		}
	}
}

// putNode ends the grace of a node to which the record drops a link, since that one may be dead.
func (c *Core) putNode(node *peerv1.Node) {
	var linked []topology.Incarnation
	author := topology.IncarnationOf(node)
	for _, g := range c.graces {
		if !node.GetLeft() && c.graph.AreLinked(author, g.node) && !c.hasOnlyPromised(g.node, author) {
			linked = append(linked, g.node)
		}
	}
	c.graph.Put(node)
	c.putsLeft--
	c.graces = slices.DeleteFunc(c.graces, func(g grace) bool { return slices.Contains(linked, g.node) && !c.graph.AreLinked(author, g.node) })
}

// hasOnlyPromised reports whether a node lists a link that was still opening. The peer may have an old
// listing of it, which it then drops, though the node is alive. Protocol 0 gives no versions to tell by.
func (c *Core) hasOnlyPromised(node, peer topology.Incarnation) bool {
	listed := listingOf(c.graph.Node(node), peer)
	return listed != nil && listed.GetVersion() == 0 && c.census.Older == 0
}

// endGraces reports whether any has run out.
func (c *Core) endGraces() bool {
	before := len(c.graces)
	c.graces = slices.DeleteFunc(c.graces, c.hasRunOut)
	return len(c.graces) < before
}

// shareGraces tells a new peer, or one in its first sync, who is in grace. If that one has just started it
// did not see those that left in contact, and so cannot tell who their neighbours were.
func (l *link) shareGraces(graces []grace) {
	if !l.isOpen() || !l.core.synced {
		return
	}
	for _, g := range graces {
		if !g.isForRecord {
			l.send(&peerv1.Frame{Kind: &peerv1.Frame_InGrace{InGrace: &peerv1.Neighbour{Id: g.node.ID, Start: g.node.Start}}})
		}
	}
}

func (l *link) receiveGrace(node topology.Incarnation) {
	if c := l.core; (!c.synced || !c.ready) && len(c.graces)+len(l.toldGraces) < maxSharedGraces && record.IsNodeID(node.ID) {
		l.toldGraces = append(l.toldGraces, c.newGrace(node))
	}
	l.takeGraces()
}

// takeGraces waits for the link's reconcile, so that no old card is served as up. Even a node in its first
// sync may have some, from an earlier start. A grace runs from when it was told, however long that takes.
func (l *link) takeGraces() {
	c := l.core
	if l.toldGraces = slices.DeleteFunc(l.toldGraces, c.hasRunOut); l.live && len(l.toldGraces) > 0 {
		c.graces, l.toldGraces, c.changed = append(c.graces, l.toldGraces...), nil, true
	}
}
