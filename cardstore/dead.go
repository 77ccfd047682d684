package cardstore

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// forgetDead hides the dead nodes that no lookup needs.
func (c *contents) forgetDead(now time.Time) {
	review := c.table.PlanReview(c.presence, now, c.catalog.Hides)
	c.turn(func() { c.presence.ApplyReview(review) })
	for _, node := range review.Forget {
		c.noteNodeChanged(node)
	}
}

// A DeadNode is a node that has been out of contact for a while, and what is left of it.
type DeadNode struct {
	ID string
	// LastContact is the latest time at which it can have been in contact.
	LastContact time.Time
	// Node is nil if its record is gone, or says that it left.
	Node      *record.Verified
	Instances []*record.Verified
}

// Dead lists, by id, the nodes of a namespace that have been out of contact for age or more,
// forgotten ones included. It fails if this node may be the one that is cut off.
func (s *Store) Dead(namespace string, age time.Duration) (dead []DeadNode, err error) {
	instances := make(map[string][]record.ID)
	s.View(Caller{}).survey(func(c *contents) {
		now, lost := c.now(), c.table.Lost(c.presence)
		if err = c.checkNotCutOff(lost, now); err != nil {
			return
		}
		chosen := make(map[string]bool)
		for _, l := range lost {
			if absence := c.presence.OutOfContactFor(l, now); record.NamespaceOf(l.ID) == namespace && absence >= age {
				node := DeadNode{ID: l.ID, LastContact: now.Add(-absence)}
				if l.Node != nil && !l.Node.GetLeft() {
					node.Node = c.table.Resident(record.NodeKey(l.ID))
				}
				dead, chosen[l.ID] = append(dead, node), true
			}
		}
		for i := range c.table.InstancesBy(func(p *replica.Publisher) bool { return chosen[p.Node] }) {
			if node := i.Publisher().Node; i.Standing() {
				instances[node] = append(instances[node], i.ID())
			}
		}
	})
	for n := range dead {
		for _, id := range instances[dead[n].ID] {
			if r := s.Unsealed(s.RecordByID(id)); r != nil {
				dead[n].Instances = append(dead[n].Instances, r)
			}
		}
	}
	return slices.DeleteFunc(dead, func(d DeadNode) bool { return d.Node == nil && d.Instances == nil }), err
}

// checkNotCutOff passes an even split.
func (c *contents) checkNotCutOff(lost []presence.Lost, now time.Time) error {
	reached := c.presence.CountInContact()
	if missing := c.presence.CountMissing(c.presence.RecentLosses(lost, now)); missing > reached {
		return fault.Errorf(fault.ErrConflict, "this node is in contact with only %d of the fleet's %d nodes, so it may be the one that is cut off\n"+
			"  ask a node that reaches most of the fleet, or remove each instance with `a2a-node withdraw --node`", reached, reached+missing)
	}
	return nil
}
