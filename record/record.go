// Package record defines the signed records that nodes share: their ids and keys,
// each kind (kind.go), the checks that they must pass (verify.go) and the rule that
// merges them (merge.go).
//
// It holds no state and does no I/O, so every node at any time reaches the same
// verdict on the same bytes.
package record

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// An ID identifies a record by the hash of its signed bytes. The signature is
// left out, because anyone can turn one valid ECDSA signature into another.
type ID [16]byte

// Compare orders ids as numbers.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// JoinIDs returns ids one after another, as frames carry them.
func JoinIDs(ids []ID) []byte {
	joined := make([]byte, 0, len(ids)*len(ID{}))
	for _, id := range ids {
		joined = append(joined, id[:]...)
	}
	return joined
}

// SplitIDs undoes [JoinIDs]. It leaves out a last id that is not whole.
func SplitIDs(joined []byte) []ID {
	ids := make([]ID, len(joined)/len(ID{}))
	for i := range ids {
		ids[i] = ID(joined[i*len(ID{}):])
	}
	return ids
}

// A Hash identifies a blob: a certificate chain or a card's body.
type Hash [sha256.Size]byte

// Blobs holds blobs by their hash.
type Blobs map[Hash][]byte

// Add stores blob and returns its hash.
func (b Blobs) Add(blob []byte) Hash {
	hash := Hash(sha256.Sum256(blob))
	b[hash] = blob
	return hash
}

// An Unverified is a well-formed record whose signature has not been checked.
type Unverified struct {
	*peerv1.Record
	Signed *peerv1.SignedRecord
	ID     ID
	Key    Key
	// Rules is the root's record inside a policy.
	Rules *Unverified
	// HeaderOnly is set if its sender had not seen its card, and so does not vouch for it.
	HeaderOnly bool
	// Seal is set for a private instance.
	Seal     *Seal
	unsealed *unsealing
	// Imported is nil unless it is a partner's.
	Imported *Import
}

// A Verified is a record that has passed a [Verifier]. It never changes.
type Verified struct {
	Unverified
	// Signer is nil where the root signed.
	Signer *signing.Identity
	// Lineage names the root that signed it, or its rules.
	Lineage signing.Lineage
	// Card is set if the record was verified together with its card.
	Card *Card
	// Enrolled is the credential that an enrolment is about.
	Enrolled *signing.Identity
	// Partner is the fleet that a record of a partner is about.
	Partner *Partner
}

// Sign signs record with credential, whose chain is a blob that the result needs.
func Sign(credential *signing.Credential, record *peerv1.Record) (*Unverified, error) {
	chain := sha256.Sum256(credential.Identity().Chain())
	record.Chain = chain[:]
	return signWith(credential.SignRecord, record)
}

// A RootSigner signs with the fleet's root key.
type RootSigner interface {
	SignRecord(payload []byte) ([]byte, error)
}

// SignAsRoot signs a revocation, a charter, a root or a policy's rules.
func SignAsRoot(root RootSigner, record *peerv1.Record) (*Unverified, error) {
	return signWith(root.SignRecord, record)
}

func signWith(sign func([]byte) ([]byte, error), record *peerv1.Record) (*Unverified, error) {
	payload, err := proto.Marshal(record)
	if err != nil {
		return nil, err
	}
	signature, err := sign(payload)
	if err != nil {
		return nil, err
	}
	return Parse(&peerv1.SignedRecord{Record: payload, Signature: signature})
}

// Envelope is the record as it is sent.
func (r *Unverified) Envelope() *peerv1.SignedRecord {
	if r.HeaderOnly {
		return &peerv1.SignedRecord{Record: r.Signed.GetRecord(), Signature: r.Signed.GetSignature(), HeaderOnly: true}
	}
	return r.Signed
}

// Time is when the record was signed.
func (r *Unverified) Time() time.Time { return time.UnixMilli(r.GetSignedAt()) }

// Expiry is when the record's lease ends.
func (r *Unverified) Expiry() time.Time { return r.kind().expiry(r.Time()) }

// Expired reports whether the record's lease has ended.
func (r *Unverified) Expired(now time.Time) bool { return !now.Before(r.Expiry()) }

// Namespace is the namespace that alone may sign the record. It is empty for a
// record about the whole fleet.
func (r *Unverified) Namespace() string { return NamespaceOf(r.Key.Node) }

// Name is that of an instance's agent, or its label while it is sealed.
func (r *Unverified) Name() string { return cmp.Or(r.GetInstance().GetName(), r.Key.Name) }

// Agent is NAMESPACE/NAME, for an instance.
func (r *Unverified) Agent() string { return r.Namespace() + "/" + r.Name() }

// Published reports whether the record is an instance with a card.
func (r *Unverified) Published() bool { return IsPublished(r.GetInstance().GetState()) }

// IsPublished reports whether an instance in this state has a card.
func IsPublished(state peerv1.Instance_State) bool {
	return state == peerv1.Instance_STATE_UP || state == peerv1.Instance_STATE_DOWN
}

// ChainHash names the signer's certificates, unless the root signed.
func (r *Unverified) ChainHash() Hash { return Hash(r.GetChain()) }

// BodyHash names the card of a published instance.
func (r *Unverified) BodyHash() Hash { return Hash(r.GetInstance().GetBody()) }

// Proof is the record with the blobs that it was verified with.
func (r *Verified) Proof() *peerv1.Entry {
	proof := &peerv1.Entry{Record: r.Signed}
	if r.Signer != nil {
		proof.Chain = r.Signer.Chain()
	}
	if r.Card != nil {
		proof.Body = r.Card.Blob
	}
	return proof
}

// Stamp writes a time as messages give it.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
