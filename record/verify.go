package record

import (
	"bytes"
	"errors"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A Verifier makes the checks on which all nodes of a fleet agree at all times: a
// record's signatures, and its signer's right to say it. Every error is a [Refusal].
type Verifier struct{ Fleet *signing.Fleet }

// Identify verifies a signer's certificate chain.
func (v Verifier) Identify(chain []byte) (*signing.Identity, error) {
	signer, err := v.Fleet.Identify(chain)
	if err != nil {
		return nil, Refuse(Forged, "a record's signer is not of this fleet: %v", err)
	}
	return signer, nil
}

// Verify checks a record, but not its card. signer is the one that the record names,
// or nil where that is the root.
func (v Verifier) Verify(r *Unverified, signer *signing.Identity) (*Verified, error) {
	verified := &Verified{Unverified: *r, Signer: signer}
	var err error
	if !r.ByRoot() {
		err = v.checkSigner(r, signer)
	}
	switch {
	case err != nil:
	case r.Imported != nil && r.ByRoot():
		err = r.RefuseUnknownPartner() // See VerifyImport.
	case r.rootSigned() != nil:
		if verified.Lineage, err = v.rootOf(r.rootSigned()); err == nil && r.GetPartner() != nil {
			verified.Partner, err = v.partnerOf(r.GetPartner())
		}
	case r.GetEnrolment() != nil:
		verified.Enrolled, err = v.identifyEnrolled(r.GetEnrolment())
	}
	if err != nil {
		return nil, err
	}
	return verified, nil
}

// rootSigned returns the record or its rules, whichever a root signed, or nil.
func (r *Unverified) rootSigned() *Unverified {
	if r.ByRoot() {
		return r
	}
	return r.Rules
}

// VerifyRoot checks that one of the fleet's roots signed r. That may have been retired since.
func (v Verifier) VerifyRoot(r *Unverified) error {
	_, err := v.rootOf(r)
	return err
}

func (v Verifier) rootOf(r *Unverified) (signing.Lineage, error) {
	lineage, err := v.Fleet.RootOf(r.Signed.GetRecord(), r.Signed.GetSignature())
	if err != nil {
		return nil, Refuse(Forged, "%v", err)
	}
	if r.GetRoot() != nil && !slices.Equal(lineage, r.GetRoot().GetLineage()) {
		return nil, Refuse(Forged, "a record of the fleet's roots is not signed by the last that it names")
	}
	return lineage, nil
}

func (v Verifier) checkSigner(r *Unverified, signer *signing.Identity) error {
	if !r.SharesFleetWith(signer) {
		return Refuse(Forged, "a record of node %s is signed by %s, of another fleet", r.Key.Node, signer)
	}
	if err := signer.VerifyRecord(r.AsSigned().Signed.GetRecord(), r.Signed.GetSignature()); err != nil {
		return Refuse(Forged, "the signature on a record of node %s does not hold: %v", r.Key.Node, err)
	}
	if err := signer.ValidAt(r.Time()); err != nil {
		return Refuse(Forged, "a record of node %s was signed outside its credential's life: %v", r.Key.Node, err)
	}
	switch {
	case (r.kind().signer == byVoter || r.GetNode().GetVoter()) && !signer.Voter:
		return Refuse(Trespass, "credential %s signed what only a voter may", signer)
	case r.Rules == nil && signer.Namespace != r.Namespace():
		return Refuse(Trespass, "a credential of namespace %s signed a record of namespace %s", signer.Namespace, r.Namespace())
	}
	return nil
}

// Protocol is the least that a node must support to verify the record.
func (r *Verified) Protocol() uint32 {
	if len(r.Lineage) > 0 || r.Signer != nil && (r.Signer.Scoped || len(r.Signer.Lineage) > 0) {
		return 1
	}
	return r.kind().protocol
}

// WithCard returns a published instance with its card, given the blob that it names.
func (r *Verified) WithCard(blob []byte) (*Verified, error) {
	card, err := r.readCard(blob)
	if err != nil {
		return nil, Refuse(Malformed, "the card of %s cannot be read: %v", r.Agent(), err)
	}
	instance, whole := r.GetInstance(), &Verified{Unverified: r.Unverified, Signer: r.Signer, Card: card}
	if r.IsSealed() {
		return whole, nil
	}
	if err := r.Signer.VerifyCard(card.Served); err != nil {
		return nil, Refuse(Forged, "the card of %s is not signed by its publisher: %v", r.Agent(), err)
	}
	if card.Facts.Name != instance.GetName() || !bytes.Equal(card.Digest[:], instance.GetDigest()) {
		return nil, Refuse(Malformed, "the record of %s does not describe its card", r.Agent())
	}
	return whole, nil
}

var errNoBlob = Refuse(Malformed, "a record lacks its signer's certificates or its card")

// VerifyWhole checks a record and its card. blobs must hold those that it names.
func (v Verifier) VerifyWhole(signed *peerv1.SignedRecord, blobs Blobs) (*Verified, error) {
	r, err := v.VerifyHeader(signed, blobs)
	if err != nil || !r.Published() {
		return r, err
	}
	if blob, ok := blobs[r.BodyHash()]; ok {
		return r.WithCard(blob)
	}
	return nil, errNoBlob
}

// VerifyHeader is [Verifier.VerifyWhole] without the card.
func (v Verifier) VerifyHeader(signed *peerv1.SignedRecord, blobs Blobs) (*Verified, error) {
	r, err := Decode(signed)
	if err != nil {
		return nil, err
	}
	if r.ByRoot() {
		return v.Verify(r, nil)
	}
	chain, ok := blobs[r.ChainHash()]
	if !ok {
		return nil, errNoBlob
	}
	signer, err := v.Identify(chain)
	if err != nil {
		return nil, err
	}
	return v.Verify(r, signer)
}

// IsHostile reports whether err is a refusal that counts against the sender.
func IsHostile(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Reason.Hostile()
}
