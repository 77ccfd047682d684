package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	// maxOffencesShown is how many banned credentials status names.
	maxOffencesShown = 32
	// notableSkew is the difference between clocks that status reports.
	notableSkew = time.Minute
)

// Stats are a node's counts.
type Stats struct {
	// Links counts the peers that a live link leads to.
	Links int
	// Dropped counts the links that were closed for a hostile record.
	Dropped int
	// Verdicts counts how often this node's pool has declared a node dead that was in contact.
	Verdicts int
}

// Stats returns the counts.
func (c *Core) Stats() Stats {
	peers := make(map[topology.Incarnation]bool)
	for _, l := range c.links {
		if l.counts() {
			peers[l.incarnation()] = true
		}
	}
	return Stats{Links: len(peers), Dropped: c.offences.count, Verdicts: c.verdicts}
}

// Problems says in sentences what is wrong, and what to do.
func (c *Core) Problems() []string {
	return slices.Concat(c.dialProblems(), c.syncProblems(), c.peerProblems(), c.clockProblems())
}

func (c *Core) dialProblems() (problems []string) {
	var named []string
	for _, j := range c.joins {
		if state := c.stateOf(j); state.failure != nil {
			problems = append(problems, fmt.Sprintf("%v; check --join, that a node of this fleet runs there, and that its peer port is open", j.describe(state.failure)))
			named = append(named, state.open...)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(c.attempts)) {
		if foreign, ok := errors.AsType[*signing.ForeignError](c.attempts[address].err); ok && !slices.Contains(named, address) {
			problems = append(problems, fmt.Sprintf("cannot link to %s: %v; nothing crosses, and the address may have been reused", address, foreign))
		}
	}
	return problems
}

// syncProblems lists the problems of the first sync that dialProblems does not show.
func (c *Core) syncProblems() []string {
	switch {
	case len(c.joins) > 0 && !slices.ContainsFunc(c.links, (*link).counts) && c.isFounder():
		return []string{"--join leads only to this node itself, so it is a fleet of one; unless it is the first of its fleet, name another node"}
	case c.ready && !c.state.Sync.IsWhole() && !c.joining && c.awaitsJoiners():
		return []string{fmt.Sprintf("this node has not yet synced with its fleet: %v; run `a2a-node status` there", c.WhyUnsynced())}
	}
	return nil
}

func (c *Core) peerProblems() (problems []string) {
	if c.undialable != "" && !c.reachable {
		problems = append(problems, fmt.Sprintf("no peer can dial this node at %s (%s); it works over the links that it opens, and --advertise sets another address",
			c.node.GetAddress(), c.undialable))
	}
	recent := c.offences.recent
	for _, o := range slices.Backward(recent[max(0, len(recent)-maxOffencesShown):]) {
		if c.now.Uptime-o.at < problemLife {
			problems = append(problems, o.what+"; that credential may have been stolen")
		}
	}
	return problems
}

func (c *Core) clockProblems() []string {
	for _, l := range c.links {
		if l.skew.Abs() > notableSkew {
			return []string{fmt.Sprintf("this node's clock reads %s and that of %q reads %s; set both by NTP",
				record.Stamp(c.now.Wall), l.peer.GetName(), record.Stamp(c.now.Wall.Add(l.skew)))}
		}
	}
	return nil
}
