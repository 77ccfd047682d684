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
	wantedTicks uint
}

// audit reconciles now and then with a neighbour, and more rarely with any node of the region.
// That catches records that came too early or were withheld, even by all of this node's
// neighbours. It reconciles at once when the store has abandoned records or wants cards.
func (c *Core) audit() {
	if len(c.links) == 0 {
		return
	}
	isDue := c.now.Uptime >= c.nextAudit
	if isDue || c.awaitsCards() || len(c.Replica.Abandoned()) > 0 {
		if l := c.links[c.Random.IntN(len(c.links))]; l.isOpen() && len(l.reconciles) == 0 && (isDue || l.skew.Abs() <= record.MaxSkew) {
			l.reconcile(0)
		}
	}
	if !isDue {
		return
	}
	c.nextAudit = c.now.Uptime + c.jitter(c.Limits.AuditInterval)
	if c.Random.IntN(visitEvery) == 0 {
		c.dialNode(c.graph.ChooseIn(c.node.GetRegion(), c.Random, c.isNewPeer), toVisit)
	}
}

// awaitsCards reports whether to ask a peer for the cards that the store wants. While none
// arrives the interval doubles, since no peer may have them.
func (c *Core) awaitsCards() bool {
	wanted := c.Replica.CountWanted()
	if wanted != c.wanted {
		c.wanted, c.wantedTicks = wanted, 0
	}
	c.wantedTicks++
	return wanted > 0 && bits.OnesCount(c.wantedTicks) == 1
}
