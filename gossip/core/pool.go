package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A pool is a few nodes of a region that watch each other with memberlist. Its verdict decides
// nothing: it only has links pinged. So a false death costs some pings, and a member that
// lies gains nothing.

const (
	// poolSettling is how many ticks a pool must stay the same before it is formed, so that a
	// fleet that is starting forms each once.
	poolSettling = 3
	// minWatchers is how many living members make it unlikely that all fail with this node.
	minWatchers = 3
	// A node whose timers run over maxVerdictLag late has failed its own probes.
	maxVerdictLag = 250 * time.Millisecond
	// A suspect is passed on once in suspectLife, and at most maxSuspects in that time.
	suspectLife = 5 * time.Second
	maxSuspects = 256
)

// A detector is this node's part in finding hosts that fall silent.
type detector struct {
	// pool is the members as last set, and nextPool what they have been for poolAge ticks.
	pool, nextPool []*peerv1.Node
	poolAge        int
	watched        bool
	suspects       map[topology.Incarnation]time.Duration // until when
	verdicts       int
}

func (c *Core) updatePool() {
	var members []*peerv1.Node
	if c.valid && !c.left {
		members = c.graph.Pool(c.Limits.PoolSize)
	}
	slices.SortFunc(members, func(a, b *peerv1.Node) int { return cmp.Compare(a.GetStart(), b.GetStart()) })
	same := func(a, b *peerv1.Node) bool { return a.GetStart() == b.GetStart() }
	if !slices.EqualFunc(members, c.nextPool, same) {
		c.nextPool, c.poolAge = members, 0
	}
	c.poolAge++
	if c.poolAge >= poolSettling && !c.isOverloaded() && !slices.EqualFunc(members, c.pool, same) {
		c.pool = members
		c.do(SetPool{members})
	}
	maps.DeleteFunc(c.suspects, func(_ topology.Incarnation, until time.Duration) bool { return until <= c.now.Uptime })
}

func (c *Core) poolChanged(alive int) {
	if watched := alive >= minWatchers; watched != c.watched {
		c.watched = watched
		for _, l := range c.links {
			if l.isOpen() && !l.isFar() {
				l.ping(new(peerv1.Ping))
			}
		}
	}
}

// suspected pings every link too, since it may be this node that is cut off.
func (c *Core) suspected(node topology.Incarnation) {
	isMember := func(member *peerv1.Node) bool { return topology.IncarnationOf(member) == node }
	if c.lag > maxVerdictLag || !c.graph.InContact(node) || !slices.ContainsFunc(c.nextPool, isMember) {
		return
	}
	c.verdicts++
	for _, l := range c.links {
		if l.isOpen() {
			l.probe(pingTimeout)
		}
	}
	c.suspect(node, nil)
}

// suspect pings the links to a node, and tells the region, where its other neighbours are.
func (c *Core) suspect(node topology.Incarnation, from *link) {
	if _, known := c.suspects[node]; known || len(c.suspects) >= maxSuspects || !c.graph.InContact(node) {
		return
	}
	if c.suspects == nil {
		c.suspects = make(map[topology.Incarnation]time.Duration)
	}
	c.suspects[node] = c.now.Uptime + suspectLife
	frame := &peerv1.Frame{Kind: &peerv1.Frame_Suspect{Suspect: &peerv1.Neighbour{Id: node.ID, Start: node.Start}}}
	for _, l := range c.links {
		switch {
		case !l.isOpen() || l == from:
		case l.incarnation() == node:
			l.probe(suspectTimeout)
		case !l.isFar():
			l.send(frame)
		}
	}
}
