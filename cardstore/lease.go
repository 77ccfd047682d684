package cardstore

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// Sweep brings leases up to the clock and namespaces within their quotas.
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
		if c.expireDepartures(); c.unbalanced {
			c.take(c.table.Rebalance(c.presence.InContact))
			c.mergeParts()
			c.unbalanced = false
		}
		if now.Sub(s.presenceSaved).Abs() >= presenceInterval {
			c.presence.MarkUnsaved()
		}
	})
}

// Abandoned lists the lapsed records that would have been renewed by now if
// anyone still stood behind them. Pass them to [Store.Reconciled] after a
// reconcile that began later, so that a renewal on its way arrives first.
func (s *Store) Abandoned() []record.ID {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.abandoned()
}

// abandoned is in order.
func (c *contents) abandoned() (ids []record.ID) {
	now := c.now()
	for l := range c.table.Lapses {
		// This node is about to renew or withdraw its own.
		if l.Node != c.presence.Self() && c.hasMovedOn(l, now) {
			ids = append(ids, l.ID)
		}
	}
	slices.SortFunc(ids, record.ID.Compare)
	return ids
}

func (c *contents) hasMovedOn(l replica.Lapse, now time.Time) bool {
	return !now.Before(l.Expiry) &&
		(c.presence.InContact(l.Node) || c.presence.MostlyInContact(l.Region) || now.Sub(l.Expiry) >= presence.Retention)
}

// Reconciled notes that this node has fetched all that a peer holds. If the
// peer's clock, which was ahead by skew, agrees with ours, the abandoned records
// that the peer did not renew are retired.
func (s *Store) Reconciled(abandoned []record.ID, skew time.Duration) {
	if len(abandoned) == 0 || skew.Abs() > record.MaxSkew {
		return
	}
	s.change(func(c *contents) {
		still := slices.DeleteFunc(c.abandoned(), func(id record.ID) bool {
			_, found := slices.BinarySearchFunc(abandoned, id, record.ID.Compare)
			return !found
		})
		inTurns(c, still, c.table.Retire)
	})
}
