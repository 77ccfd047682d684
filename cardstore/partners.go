package cardstore

import (
	"cmp"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A gateway marks what a partner sends with [record.Partner.Import], and passes it to [Store.Admit].

// Partner returns the partner of a name, or nil if there is none in force.
func (s *Store) Partner(name string) *record.Partner {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.table.Partner(name)
}

// CheckPartnerIdentity is [Store.CheckIdentity] for one that a partner's [signing.Fleet] has identified. It goes
// by that partner's revocations and roots, and by this fleet's policy under the name NAMESPACE.PARTNER.
func (s *Store) CheckPartnerIdentity(p *record.Partner, identity *signing.Identity, now time.Time) error {
	if current := s.Partner(p.Name); current == nil || current.Root != p.Root {
		return fault.Errorf(fault.ErrNotFound, "%s is no longer a partner of this fleet", p.Name)
	}
	c := s.rlock()
	suspended := c.table.CheckSuspended(p.Name)
	c.mu.RUnlock()
	return cmp.Or(suspended, s.CheckIdentity(identity.ImportedAs(p.Name, p.Root), now))
}

// HeldFrom lists in order, by the partner's own ids, its records whose leases run. It leaves out those whose
// cards are wanted, so that a comparison brings them again.
func (s *Store) HeldFrom(p *record.Partner) (ids []record.ID) {
	c := s.rlock()
	now := c.now()
	for _, kind := range record.ImportedRuleKinds() {
		for r := range c.table.Residents(kind) {
			if r.IsOf(p) {
				ids = append(ids, p.SwapID(r.ID))
			}
		}
	}
	for i := range c.table.InstancesBy(func(by *replica.Publisher) bool { return p.Owns(by.Signer) }) {
		if !i.Retired() && i.Version().ExpiresAt > now.UnixMilli() && !c.table.AwaitsCard(i.ID()) {
			ids = append(ids, p.SwapID(i.ID()))
		}
	}
	c.mu.RUnlock()
	slices.SortFunc(ids, record.ID.Compare)
	return ids
}

// A PartnerState is how a partner stands on this node.
type PartnerState struct {
	// Record is the root's, and InForce is unset once that has removed it.
	Record  *record.Verified
	InForce bool
	// Suspended is nil unless it has more revocations than fit.
	Suspended error
	// Offers is what it exports to this fleet, by its own ids. HasOffered is unset until its list has come.
	Offers     record.Exports
	HasOffered bool
	// Gateways are those in contact, by name.
	Gateways []Gateway
	// Agents counts its agents that have a stored card.
	Agents int
}

// A Gateway is a node in contact that links to a partner, or tries to.
type Gateway struct {
	Node, NodeName string
	Linked         bool
}

// Partners describes the partners, removed ones included, by name.
func (v View) Partners() (partners []*PartnerState) {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	for r := range c.table.Residents(peerv1.Kind_KIND_PARTNER) {
		partners = append(partners, c.partnerState(r.Key.Name))
	}
	slices.SortFunc(partners, func(a, b *PartnerState) int { return cmp.Compare(a.Record.Key.Name, b.Record.Key.Name) })
	return partners
}

// partnerState returns nil for a name that no record has. It needs the lock.
func (c *contents) partnerState(name string) *PartnerState {
	r := c.table.Resident(record.PartnerKey(name))
	if r == nil {
		return nil
	}
	state := &PartnerState{
		Record: r, InForce: c.table.Partner(name) != nil, Agents: c.catalog.CountImported(name), Suspended: c.table.CheckSuspended(name),
		Offers: c.table.ExportsOf(name), HasOffered: c.table.Resident(record.ExportsKey(name)) != nil,
	}
	for _, g := range c.table.Gateways(c.presence.InContact, c.now()) {
		if g.Key.Name != name {
			continue
		}
		gateway := Gateway{Node: g.Key.Node, NodeName: g.Key.Node, Linked: g.GetGateway().GetLinked()}
		if node := c.table.Resident(record.NodeKey(g.Key.Node)); node != nil {
			gateway.NodeName = node.GetNode().GetName()
		}
		state.Gateways = append(state.Gateways, gateway)
	}
	slices.SortFunc(state.Gateways, func(a, b Gateway) int {
		return cmp.Or(cmp.Compare(a.NodeName, b.NodeName), cmp.Compare(a.Node, b.Node))
	})
	return state
}

// SPIFFEID is the name in a signer's certificate. It is empty for a partner of which no record is left.
func (v View) SPIFFEID(signer *signing.Identity) string {
	if signer.Imported == nil {
		return v.store.Fleet().SPIFFEID(signer)
	}
	if r := v.store.Record(record.PartnerKey(signer.Imported.Partner)); r != nil && r.Partner.Owns(signer) {
		return r.Partner.Fleet.SPIFFEID(signer.Imported.Original)
	}
	return ""
}

// checkPartner returns an error of a class unless a name is empty or that of a partner in force. It needs the lock.
func (c *contents) checkPartner(name string, class error) error {
	switch known := c.table.KnownPartner(name); {
	case name == "" || c.table.Partner(name) != nil:
		return nil
	case known != nil && known.Removed:
		return fault.Errorf(class, "partner %s has been removed, and its agents with it: `a2a-node partner add` brings it back", name)
	}
	return fault.Errorf(class, "this node knows no fleet named %s: `a2a-node partner list` names the partners", name)
}
