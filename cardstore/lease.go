package cardstore

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// Sweep brings leases up to the clock and namespaces within their quotas, and forgets dead nodes.
// [Store.Run] calls it every second.
func (s *Store) Sweep() {
	s.change(func(c *contents) {
		now := c.now().Round(0) // Leases follow the wall clock, steps and all.
		steps, looked := c.table.Sweep(now)
		if c.take(steps); looked {
			held := c.table.NodeIDs()
			c.turn(func() {
				c.forgetPassedOver(now)
				c.presence.Prune(now, held)
				if c.table.Sparse() {
					c.table.Shrink()
					c.dirty = true
				}
			})
		}
		c.followKeys()
		if c.expireDepartures(); c.unbalanced {
			c.take(c.table.Rebalance(c.presence.InContact))
			c.mergeParts()
			c.unbalanced = false
		}
		if c.expireFresh(now); s.Synced() && c.presence.ReviewDue(now) {
			c.forgetDead(now)
		}
	})
}

// Abandoned lists the lapsed records that would have been renewed by now if
// anyone still stood behind them. Pass them to [Store.Reconciled] after a
// reconcile that began later, so that a renewal on its way arrives first.
func (s *Store) Abandoned() []record.ID {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.table.Abandoned(c.presence, c.now())
}

// Reconciled notes that this node has fetched all that a peer holds. If the
// peer's clock, which was ahead by skew, agrees with ours, the abandoned records
// that the peer did not renew are retired.
func (s *Store) Reconciled(abandoned []record.ID, skew time.Duration) {
	if len(abandoned) == 0 {
		return
	}
	s.change(func(c *contents) {
		inTurns(c, c.table.StillAbandoned(abandoned, skew, c.presence, c.now()), c.table.Retire)
	})
}
