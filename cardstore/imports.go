package cardstore

import (
	"cmp"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A stage orders records by what must be held before they can be verified and taken.
type stage uint8

const (
	ownStage          stage = iota // this fleet's records, among them those of its partners
	importedRuleStage              // what a partner's root has signed
	importStage
)

func stageOf(r *record.Unverified) stage {
	switch {
	case r.Imported == nil:
		return ownStage
	case r.ByRoot():
		return importedRuleStage
	}
	return importStage
}

// byStage returns records with the earlier stages first, and otherwise in their order.
func byStage(records []*record.Unverified) []*record.Unverified {
	compare := func(a, b *record.Unverified) int { return cmp.Compare(stageOf(a), stageOf(b)) }
	if slices.IsSortedFunc(records, compare) {
		return records
	}
	return slices.SortedStableFunc(slices.Values(records), compare)
}

// partnerOf returns the partner that an import names, even if that is removed, or nil.
func (c *contents) partnerOf(r *record.Unverified) *record.Partner {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.table.KnownPartner(r.Imported.Partner)
}

// identifyImported is [Store.identify] for an import.
func (c *contents) identifyImported(r *record.Unverified, blobs record.Blobs) (*signing.Identity, error) {
	c.mu.RLock()
	p, signer := c.table.Partner(r.Imported.Partner), c.table.SignerFor(r)
	c.mu.RUnlock()
	blob, brought := blobs[r.ChainHash()]
	switch {
	case !r.IsOf(p):
		return nil, r.RefuseUnknownPartner()
	case signer != nil:
		return signer, nil
	case brought:
		return p.Identify(blob)
	}
	return nil, errIncomplete
}

// dropDisallowed follows the merging of a record that decides imports.
func (c *contents) dropDisallowed() {
	for _, kind := range record.ImportedRuleKinds() { // The roots come first.
		inTurns(c, c.table.DisallowedRules(kind), c.table.Remove)
	}
	inTurns(c, c.table.Disallowed(), c.table.Remove)
}

// adoptPartner follows the merging of the root's record of a partner, which also says where its agents may be.
func (c *contents) adoptPartner(p *record.Partner) {
	c.dropDisallowed()
	c.followsGateways = false
	for i := range c.table.InstancesBy(func(by *replica.Publisher) bool { return p.Owns(by.Signer) }) {
		c.noteNodeChanged(i.Publisher().Node)
	}
}

// followGateways has the partners' nodes in contact be those that the gateways in contact list.
func (c *contents) followGateways() {
	now := c.now()
	gateways := c.table.Gateways(c.presence.InContact, now)
	if c.followsGateways && slices.Equal(gateways, c.gateways) {
		return
	}
	c.gateways, c.followsGateways = gateways, true
	contact, linked, retracted := make(map[string]bool), make(map[string]bool), make(map[record.ID]bool)
	for _, r := range gateways {
		g, p := r.GetGateway(), c.table.Partner(r.Key.Name)
		if !g.GetLinked() || p == nil {
			continue
		}
		linked[p.Name] = true
		for _, id := range g.GetRetracted() {
			retracted[p.SwapID(record.ID(id))] = true
		}
		for _, node := range g.GetInContact() {
			contact[record.ImportedID(node, p.Name)] = true
		}
	}
	held := c.table.NodeIDs()
	c.turn(func() {
		for _, node := range c.presence.SetImported(contact, linked, held, now) {
			c.noteNodeChanged(node)
			c.unbalanced = true
		}
		was := c.presence.SetRetracted(retracted)
		for _, ids := range []map[record.ID]bool{was, retracted} {
			for id := range ids {
				if i, held := c.table.InstanceByID(id); held && was[id] != retracted[id] {
					c.noteNodeChanged(i.Publisher().Node)
				}
			}
		}
		c.forgetPassedOver(now)
	})
}
