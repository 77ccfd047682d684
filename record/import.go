package record

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// An import is a partner's record, marked with the partner's name and root. The mark is not signed, but the
// record holds under no other root.
//
// In memory nothing of an import looks like a record of this fleet. An instance's node, agent and signer are
// of the namespace NAMESPACE.PARTNER. A record of the partner's root shows what it says only through
// [Import.Original], so no code that looks for a revocation, a root or a partner can meet it.

// An Import says where a record is from.
type Import struct {
	Partner string
	Root    Hash
	// Original is the record as the partner's own nodes read it.
	Original *Unverified
}

// ImportedID is the id here of a partner's agent, node or namespace.
func ImportedID(id, partner string) string {
	namespace := NamespaceOf(id)
	return namespace + "." + partner + id[len(namespace):]
}

// PartnerOf is the partner of an agent's id, a node's id or a namespace. It is empty for this fleet's own.
func PartnerOf(id string) string {
	_, partner, _ := strings.Cut(NamespaceOf(id), ".")
	return partner
}

// OriginalID undoes [ImportedID], and leaves an id of this fleet as it is.
func OriginalID(id string) string {
	namespace := NamespaceOf(id)
	original, _, _ := strings.Cut(namespace, ".")
	return original + id[len(namespace):]
}

// CheckAnyNamespace passes a namespace of this fleet, and NAMESPACE.PARTNER.
func CheckAnyNamespace(name string) error {
	if namespace, partner, imported := strings.Cut(name, "."); imported && signing.CheckFleetName(partner) == nil {
		name = namespace
	}
	return signing.CheckNamespace(name)
}

// AccountOf names the quota against which a namespace counts: its own, or "*.PARTNER".
func AccountOf(namespace string) string {
	if partner := PartnerOf(namespace); partner != "" {
		return "*." + partner
	}
	return namespace
}

// ImportedKey is the key of the import of a partner's revocation, root, or record of this fleet.
func ImportedKey(partner string, original Key) Key {
	key := Key{Node: "*." + partner}
	switch original.Kind {
	case peerv1.Kind_KIND_REVOCATION:
		key.Kind, key.Name = peerv1.Kind_KIND_IMPORTED_REVOCATION, original.Name
	case peerv1.Kind_KIND_ROOT:
		key.Kind = peerv1.Kind_KIND_IMPORTED_ROOT
	case peerv1.Kind_KIND_PARTNER:
		key.Kind = peerv1.Kind_KIND_IMPORTED_EXPORTS // Whatever the partner calls this fleet.
	}
	return key
}

// ImportedRuleKinds lists the kinds of what a partner's root signs.
func ImportedRuleKinds() []peerv1.Kind {
	return []peerv1.Kind{peerv1.Kind_KIND_IMPORTED_ROOT, peerv1.Kind_KIND_IMPORTED_REVOCATION, peerv1.Kind_KIND_IMPORTED_EXPORTS}
}

// ExportsKey is the key of a partner's record of this fleet, which lists what it exports.
func ExportsKey(partner string) Key { return ImportedKey(partner, PartnerKey("")) }

// Import marks a record that the partner has sent, and checks its form.
func (p *Partner) Import(signed *peerv1.SignedRecord) (*Unverified, error) {
	payload, err := wrap(&peerv1.Import{Partner: p.Name, Root: p.Root[:], Record: signed.GetRecord()})
	if err != nil {
		return nil, err
	}
	return Decode(&peerv1.SignedRecord{Record: payload, Signature: signed.GetSignature(), HeaderOnly: signed.GetHeaderOnly()})
}

// SwapID gives the id here of a record with the partner's id, and the partner's id of one with the id here.
func (p *Partner) SwapID(id ID) ID { return swapID(id, p.Name, p.Root) }

// swapID masks the id, so that it is as hard to choose as any, and differs under each mark.
func swapID(id ID, partner string, root Hash) ID {
	mask := sha256.Sum256(append(root[:], partner...))
	subtle.XORBytes(id[:], id[:], mask[:])
	return id
}

func wrap(mark *peerv1.Import) ([]byte, error) {
	return proto.Marshal(&peerv1.Record{Kind: &peerv1.Record_Import{Import: mark}})
}

// openImport turns a record that has just been decoded into its form in memory.
func (r *Unverified) openImport() error {
	mark := r.GetImport()
	if len(mark.GetRoot()) != len(Hash{}) || CheckPartnerName(mark.GetPartner()) != nil {
		return Refuse(Malformed, "an import names no partner")
	}
	original, err := parseExported(&peerv1.SignedRecord{Record: mark.GetRecord(), Signature: r.Signed.GetSignature()})
	if err != nil {
		return err
	}
	// Written anew, so that what a relay has added to the unsigned mark is not kept.
	mark = &peerv1.Import{Partner: mark.GetPartner(), Root: mark.GetRoot(), Record: mark.GetRecord()}
	if r.Signed.Record, err = wrap(mark); err != nil {
		return err
	}
	partner, root := mark.GetPartner(), Hash(mark.GetRoot())
	r.Imported, r.ID = &Import{partner, root, original}, swapID(original.ID, partner, root)
	r.Record = &peerv1.Record{Sequence: original.GetSequence(), SignedAt: original.GetSignedAt()}
	if original.ByRoot() {
		r.Key, r.Kind = ImportedKey(partner, original.Key), &peerv1.Record_Import{Import: mark}
		return nil
	}
	instance := proto.CloneOf(original.GetInstance())
	instance.Node = ImportedID(instance.GetNode(), partner)
	for i, node := range instance.GetPassedOver() {
		instance.PassedOver[i] = ImportedID(node, partner)
	}
	r.Key, r.Chain, r.Kind = InstanceKey(instance.GetNode(), instance.GetName()), original.GetChain(), &peerv1.Record_Instance{Instance: instance}
	return nil
}

// parseExported looks at the kind first, so that imports cannot nest.
func parseExported(signed *peerv1.SignedRecord) (*Unverified, error) {
	r, err := unmarshal(signed)
	if err != nil {
		return nil, err
	}
	switch r.GetKind().(type) {
	case *peerv1.Record_Instance, *peerv1.Record_Revocation, *peerv1.Record_Root, *peerv1.Record_Partner:
		return r, r.check()
	}
	return nil, Refuse(UnknownKind, "a partner's record is of a kind that this version does not import")
}

// AsSigned is the record as its signer wrote it: itself, unless it is an import.
func (r *Unverified) AsSigned() *Unverified {
	if r.Imported != nil {
		return r.Imported.Original
	}
	return r
}

// DecidesImports reports whether the record can change which imports a node takes.
func (r *Unverified) DecidesImports() bool {
	return r.GetPartner() != nil || r.Imported != nil && r.ByRoot()
}

// IsOf reports whether the record is marked as an import from a partner, which may be nil.
func (r *Unverified) IsOf(p *Partner) bool {
	return p != nil && r.Imported != nil && r.Imported.Partner == p.Name && r.Imported.Root == p.Root
}

// Owns reports whether an identity, which may be nil, is one that [Partner.Identify] gives.
func (p *Partner) Owns(identity *signing.Identity) bool {
	return identity != nil && identity.Imported != nil && identity.Imported.Partner == p.Name && identity.Imported.Root == p.Root
}

// Identify is [Verifier.Identify] for a chain of the partner. The result is as this fleet knows it.
func (p *Partner) Identify(chain []byte) (*signing.Identity, error) {
	signer, err := p.Fleet.Identify(chain)
	if err != nil {
		return nil, Refuse(Forged, "a record's signer is not of partner %s: %v", p.Name, err)
	}
	return signer.ImportedAs(p.Name, p.Root), nil
}

// VerifyImport is [Verifier.Verify] for an import. from is the partner of its name, or nil.
func (v Verifier) VerifyImport(r *Unverified, signer *signing.Identity, from *Partner) (*Verified, error) {
	if !r.IsOf(from) {
		return nil, r.RefuseUnknownPartner()
	}
	if !r.ByRoot() {
		return v.Verify(r, signer)
	}
	original := r.Imported.Original
	lineage, err := Verifier{Fleet: from.Fleet}.rootOf(original)
	if err != nil {
		return nil, err
	}
	if about := original.GetPartner(); about != nil {
		if fleet, err := signing.ParseFleet(about.GetRoot()); err != nil || fleet.ID() != v.Fleet.ID() {
			return nil, Refuse(Trespass, "the exports that came from partner %s are for another fleet", from.Name)
		}
	}
	return &Verified{Unverified: *r, Lineage: lineage}, nil
}

// RefuseUnknownPartner is the refusal of an import by a node that has no such partner, or has it under another root.
func (r *Unverified) RefuseUnknownPartner() error {
	return Refuse(NotImported, "a record is from %s, which this node does not have as a partner under that root", r.Imported.Partner)
}

// SharesFleetWith reports whether a record and an identity are both of this fleet, or of one partner.
func (r *Unverified) SharesFleetWith(identity *signing.Identity) bool {
	if r.Imported == nil || identity.Imported == nil {
		return r.Imported == nil && identity.Imported == nil
	}
	return r.Imported.Partner == identity.Imported.Partner && r.Imported.Root == identity.Imported.Root
}

// Original is an import as the partner's own nodes verify it, less its card. It takes nil.
func (r *Verified) Original() *Verified {
	if r == nil {
		return nil
	}
	original := &Verified{Unverified: *r.Imported.Original, Lineage: r.Lineage}
	if r.Signer != nil {
		original.Signer = r.Signer.Imported.Original
	}
	return original
}
