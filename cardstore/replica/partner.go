package replica

import (
	"cmp"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Which imports are held follows from three records, in whatever order they come: the root's record of the
// partner, the partner's record of its roots, and its record of what it exports. The table refuses what they
// do not allow, and [Table.Disallowed] lists what they allow no longer.

// checkChainFits bounds the chains of one partner, which no quota of cards counts.
func (t *Table) checkChainFits(r *record.Verified) error {
	u, allowance := t.usage[record.AccountOf(r.Namespace())], max(t.quota/8, minResidentAllowance)
	if u != nil && t.Signer(r.ChainHash()) == nil && u.chains+chainWeight(r.Signer) > allowance {
		return record.Refuse(record.OverQuota, "the credentials of partner %s would take more than %d bytes\n"+
			"  have it export less, or raise --namespace-quota on every node", r.Imported.Partner, allowance)
	}
	return nil
}

// KnownPartner returns the partner of a name, even one that is removed, or nil.
func (t *Table) KnownPartner(name string) *record.Partner {
	if r := t.Resident(record.PartnerKey(name)); r != nil {
		return r.Partner
	}
	return nil
}

// Partner returns the partner of a name if that is in force, or nil. A fleet has one name, so of two
// records with one root only the first by name is.
func (t *Table) Partner(name string) *record.Partner {
	p := t.KnownPartner(name)
	if p == nil || p.Removed {
		return nil
	}
	for r := range t.Residents(peerv1.Kind_KIND_PARTNER) {
		if other := r.Partner; !other.Removed && other.Name < name && other.Fleet.ID() == p.Fleet.ID() {
			return nil
		}
	}
	return p
}

// ExportsOf is what a partner says that it exports to this fleet.
func (t *Table) ExportsOf(partner string) record.Exports {
	if r := t.Resident(record.ExportsKey(partner)); r != nil {
		return r.AsSigned().GetPartner().GetExports()
	}
	return nil
}

func (t *Table) rootOf(partner string) *record.Verified {
	return t.Resident(record.ImportedKey(partner, record.RootKey()))
}

// retirementOf is what a partner has made void, by its own word or else as the root has pinned it.
func (t *Table) retirementOf(p *record.Partner) record.Retirement {
	if root := t.rootOf(p.Name); root != nil {
		return record.RetirementIn(root.Original())
	}
	return p.Pinned
}

// CheckSuspended returns an error while a partner's revocations fill its allowance. Some may then be missing here,
// so none of its credentials is trusted.
func (t *Table) CheckSuspended(partner string) error {
	if u := t.usage[record.AccountOf("."+partner)]; u != nil && u.residents >= max(t.quota/8, minResidentAllowance) {
		return record.Refuse(record.OverQuota, "partner %s is suspended, since it has more revocations than fit its quota\n"+
			"  raise --namespace-quota on every node", partner)
	}
	return nil
}

// checkImport is [Table.CheckSigner] for an import. What a partner's root has signed is kept after a removal,
// or a credential that it has revoked could be the first to link when it is added again.
func (t *Table) checkImport(r *record.Verified) error {
	name := r.Imported.Partner
	switch p := t.KnownPartner(name); {
	case !r.IsOf(p), !r.ByRoot() && t.Partner(name) == nil:
		return r.RefuseUnknownPartner()
	case r.ByRoot():
		if original := r.Original(); original.GetRoot() != nil {
			return cmp.Or(p.Pinned.Check(original), t.retirementOf(p).Check(original))
		}
		return t.retirementOf(p).Check(r.Original())
	case t.CheckSuspended(name) != nil:
		return t.CheckSuspended(name)
	case t.checkChainFits(r) != nil:
		return t.checkChainFits(r)
	case !t.ExportsOf(name).Covers(record.OriginalID(r.Agent())):
		return record.Refuse(record.NotImported, "partner %s does not export %s to this fleet", name, record.OriginalID(r.Agent()))
	}
	if t.Signer(r.ChainHash()) != t.SignerFor(&r.Unverified) {
		// Whoever makes two roots can have one chain hold under both.
		return record.Refuse(record.NotImported, "credential %s of partner %s is held as another fleet's", r.Signer.KeyID, name)
	}
	if revocation := t.RevocationOf(r.Signer); revocation != nil {
		return revocation.RefuseRevoked(r.Signer)
	}
	return nil
}

// For an import a blob counts as held only if it is held for that partner. What a gateway asks for then does not
// tell a partner what else this fleet has.

// SignerFor is [Table.Signer] for the chain that a record names.
func (t *Table) SignerFor(r *record.Unverified) *signing.Identity {
	signer := t.Signer(r.ChainHash())
	if signer != nil && r.Imported != nil && !r.SharesFleetWith(signer) {
		return nil
	}
	return signer
}

// HoldingFor is [Table.HoldingOfBody] for the card that a published record names.
func (t *Table) HoldingFor(r *record.Unverified) (holding Holding) {
	if r.Imported == nil {
		holding, _ = t.HoldingOfBody(r.BodyHash())
		return holding
	}
	for i := range t.InstancesOf(t.Agent(r.Agent())) {
		if i.CardID() != 0 && i.Body() == r.BodyHash() {
			holding = max(holding, i.Holding())
		}
	}
	return holding
}

// revocationOfImported is [Table.RevocationOf] by the partner's own records.
func (t *Table) revocationOfImported(identity *signing.Identity) *record.Verified {
	partner, original := identity.Imported.Partner, identity.Imported.Original
	if root := t.rootOf(partner); root != nil && root.Revokes(identity) {
		return root
	}
	if r := t.Resident(record.PartnerKey(partner)); r != nil && t.retirementOf(r.Partner).Bars(original) {
		return r
	}
	for _, name := range slices.Concat([]string{original.Namespace}, original.KeyIDs, original.FormerIssuers) {
		key := record.ImportedKey(partner, record.Key{Kind: peerv1.Kind_KIND_REVOCATION, Name: name})
		if r := t.Resident(key); r != nil && r.Revokes(identity) {
			return r
		}
	}
	return nil
}

// DisallowedRules lists the void records of partners' roots, of one kind: those under another root than the
// partner now has, under one that it has retired, or that lead away from what is pinned.
func (t *Table) DisallowedRules(kind peerv1.Kind) (ids []record.ID) {
	for r := range t.Residents(kind) {
		if t.checkImport(r) != nil {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Disallowed lists the imported instances that [Table.CheckSigner] would now refuse.
func (t *Table) Disallowed() (ids []record.ID) {
	partners := make(map[string]*record.Partner)
	for r := range t.Residents(peerv1.Kind_KIND_PARTNER) {
		partners[r.Key.Name] = t.Partner(r.Key.Name)
	}
	trusted := make(map[*signing.Identity]bool)
	for signer := range t.Signers {
		if signer.Imported != nil {
			p := partners[signer.Imported.Partner]
			trusted[signer] = p != nil && p.Owns(signer) && t.CheckSuspended(p.Name) == nil && t.RevocationOf(signer) == nil
		}
	}
	for i := range t.InstancesBy(func(p *Publisher) bool { return p.Signer.Imported != nil }) {
		if signer := i.Publisher().Signer; !trusted[signer] || !t.ExportsOf(signer.Imported.Partner).Covers(record.OriginalID(i.Agent())) {
			ids = append(ids, i.ID())
		}
	}
	return ids
}

// Gateways lists, in order of id, the records of gateways that count: those of nodes in contact, from their present runs.
func (t *Table) Gateways(inContact func(node string) bool, now time.Time) (gateways []*record.Verified) {
	for r := range t.Residents(peerv1.Kind_KIND_GATEWAY) {
		node := t.Resident(record.NodeKey(r.Key.Node))
		if inContact(r.Key.Node) && !r.Expired(now) && (node == nil || node.GetNode().GetStart() == r.GetGateway().GetStart()) {
			gateways = append(gateways, r)
		}
	}
	slices.SortFunc(gateways, func(a, b *record.Verified) int { return a.ID.Compare(b.ID) })
	return gateways
}
