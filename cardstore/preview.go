package cardstore

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/policy"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// WouldHide lists the instances that rules would hide, by agent, each with its
// HiddenBy set.
func (v View) WouldHide(rules *peerv1.Rules) (instances []catalog.Instance) {
	v.survey(func(c *contents) { instances = c.catalog.PlanRules(policy.New(c.readHandles(rules))).Hides() })
	return instances
}

// Unmatched lists the rules that name what no instance has, as a mistyped one does. It lists apart the handles
// that this node cannot read.
func (v View) Unmatched(rules *peerv1.Rules) (unmatched, unreadable []string) {
	v.survey(func(c *contents) {
		read := proto.CloneOf(c.readHandles(rules))
		if read == nil {
			return
		}
		read.Block = slices.DeleteFunc(read.Block, func(block *peerv1.Block) bool {
			if audience.LooksLikeHandle(block.GetAgent()) {
				unreadable = append(unreadable, block.GetAgent())
				return true
			}
			return false
		})
		unmatched = c.catalog.Unmatched(read)
	})
	return unmatched, unreadable
}

// WouldRevoke lists the instances that a revocation would take away, by agent, and
// the ids of the nodes that it would cut off, in order. It counts the instances that this node cannot read.
func (v View) WouldRevoke(revocation *peerv1.Revocation) (instances []catalog.Instance, nodes []string, sealed int) {
	v.survey(func(c *contents) {
		residents, covered := c.table.Covered(revocation)
		for _, r := range residents {
			if r.GetNode() != nil {
				nodes = append(nodes, r.Key.Node)
			}
		}
		for _, i := range covered {
			if c.catalog.Lists(i) {
				instances = append(instances, c.catalog.At(i).Instance)
			} else if i.Sealed() && i.Standing() {
				sealed++
			}
		}
	})
	slices.Sort(nodes)
	slices.SortFunc(instances, func(a, b catalog.Instance) int {
		return cmp.Or(strings.Compare(a.Agent, b.Agent), strings.Compare(a.Node, b.Node))
	})
	return instances, nodes, sealed
}

// WouldRetire returns the ids of the nodes whose own record or cards a retirement would take away.
func (v View) WouldRetire(retirement record.Retirement) map[string]bool {
	nodes := make(map[string]bool)
	v.survey(func(c *contents) {
		residents, instances := c.table.SignedBy(retirement.Bars)
		for _, r := range residents {
			if r.GetNode() != nil {
				nodes[r.Key.Node] = true
			}
		}
		for _, i := range instances {
			if c.catalog.Lists(i) || i.Sealed() && i.Standing() {
				nodes[i.Publisher().Node] = true
			}
		}
	})
	return nodes
}

// survey is for a read that may look at the whole fleet. It holds back writers and not
// the lock that lookups take, behind which a waiting writer would park them all.
func (v View) survey(f func(*contents)) {
	v.store.writeMu.Lock()
	defer v.store.writeMu.Unlock()
	f(v.store.contents.Load())
}

// Hidden lists the instances of one node that the policy hides, by agent.
func (v View) Hidden(node string) (hidden []catalog.Instance) {
	c := v.store.rlock()
	ids := c.catalog.WithHidden()
	c.mu.RUnlock()
	for _, id := range ids {
		for _, i := range v.Instances(id) {
			if i.Node == node && i.HiddenBy != "" {
				hidden = append(hidden, i)
			}
		}
	}
	return hidden
}
