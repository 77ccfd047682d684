package core

import (
	"math/bits"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// visitEvery is how many audits there are for each that also visits a node.
const visitEvery = 5

// An auditor says when to reconcile again.
type auditor struct {
	nextAudit time.Duration
	// wanted is how many cards the store has wanted, for wantedTicks ticks.
	wanted      int
	wantedTicks int
}

// audit reconciles now and then with a neighbour, and more rarely with any node of the region.
// That catches records that came too early or were withheld, even by all of this node's
// neighbours. It reconciles at once when the store has abandoned records or wants cards.
func (c *Core) audit() {
	if len(c.links) == 0 {
		return
	}
	isDue := c.now.Uptime >= c.nextAudit
	var l *link
	switch {
	case !isDue && c.awaitsCards():
		l = c.links[c.wantedTicks%len(c.links)] // Perhaps only one has them.
	case isDue || len(c.Replica.Abandoned()) > 0:
		l = c.links[c.Random.IntN(len(c.links))]
	}
	if l != nil && l.isOpen() && len(l.reconciles) == 0 && (isDue || l.skew.Abs() <= record.MaxSkew) {
		l.reconcile(0)
	}
	if !isDue {
		return
	}
	c.nextAudit = c.now.Uptime + c.jitter(c.Limits.AuditInterval)
	if c.Random.IntN(visitEvery) == 0 {
		c.dialNode(c.graph.ChooseIn(c.node.GetRegion(), c.Random, c.isNewPeer), toVisit)
	}
}

// awaitsCards reports whether to ask a peer for the cards that the store wants. A round asks each in
// turn. While no card arrives the interval between rounds doubles, since no peer may have them.
func (c *Core) awaitsCards() bool {
	wanted := c.Replica.CountWanted()
	if wanted != c.wanted {
		c.wanted, c.wantedTicks = wanted, 0
	}
	round := 1 + c.wantedTicks/len(c.links)
	c.wantedTicks++
	return wanted > 0 && bits.OnesCount(uint(round)) == 1
}
