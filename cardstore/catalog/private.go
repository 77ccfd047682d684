package catalog

import (
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// A SealedGroup is the published instances of one namespace, under one key, that this node has not read.
type SealedGroup struct {
	Namespace string
	Key       audience.Ref
	// AwaitsKey is unset if the key has been tried on them.
	AwaitsKey bool
}

// Privacy describes the private instances that a node holds.
type Privacy struct {
	// Read counts those that it has read, as [Counts] does, and Sealed the rest.
	Read   int
	Sealed map[SealedGroup]int
	// PartlyPublic lists, in order, the agents that have both a private and a public instance up.
	PartlyPublic []string
}

// CountSealed adds up the groups.
func (p Privacy) CountSealed() (total int) {
	for _, instances := range p.Sealed {
		total += instances
	}
	return total
}

// Privacy takes time in proportion to the private instances.
func (c *Catalog) Privacy() Privacy {
	p, up := Privacy{Sealed: make(map[SealedGroup]int)}, make(agentSet)
	for i := range c.table.PrivateInstances {
		switch {
		case c.Lists(i) && !c.listings[i.Slot].forgotten:
			if p.Read++; c.listings[i.Slot].status == Up {
				up[i.AgentID()] = struct{}{}
			}
		case i.Sealed() && record.IsPublished(i.State()) && !i.Retired() && !i.NodeLeft(c.presence) && !c.presence.Forgotten(i.Publisher().Node):
			p.Sealed[SealedGroup{i.Publisher().Signer.Namespace, i.KeyRef(), i.AwaitsKey()}]++
		}
	}
	for agent := range up {
		if !c.hasPublicUp(agent) {
			delete(up, agent)
		}
	}
	p.PartlyPublic = c.idsOf(up)
	return p
}

func (c *Catalog) hasPublicUp(agent replica.AgentID) bool {
	for slot, l := range c.listed(c.entries[agent]) {
		if l.status == Up && !c.table.Instance(slot).Private() {
			return true
		}
	}
	return false
}
