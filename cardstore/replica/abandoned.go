package replica

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/record"
)

// Abandoned lists, in order, the lapsed records that would have been renewed by now if
// anyone still stood behind them.
func (t *Table) Abandoned(contact *presence.State, now time.Time) (ids []record.ID) {
	for l := range t.Lapses {
		// This node is about to renew or withdraw its own.
		if l.Node != contact.Self() && !now.Before(l.Expiry) && contact.HasMovedOn(l.Node, l.Region, now.Sub(l.Expiry)) {
			ids = append(ids, l.ID)
		}
	}
	slices.SortFunc(ids, record.ID.Compare)
	return ids
}

// StillAbandoned returns the records to pass to [Table.Retire] after a reconcile: those that
// were abandoned before it began, and that the peer did not renew. There are none if the
// peer's clock, which was ahead by skew, disagrees with ours.
func (t *Table) StillAbandoned(before []record.ID, skew time.Duration, contact *presence.State, now time.Time) []record.ID {
	if len(before) == 0 || skew.Abs() > record.MaxSkew {
		return nil
	}
	return slices.DeleteFunc(t.Abandoned(contact, now), func(id record.ID) bool {
		_, found := slices.BinarySearchFunc(before, id, record.ID.Compare)
		return !found
	})
}
