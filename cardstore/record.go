package cardstore

import (
	"bytes"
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

// A Key names one thing about which records compete.
type Key struct {
	Kind peerv1.Kind
	// Node is the id of the node that the record is about, and empty for a record
	// about the whole fleet.
	Node string
	// Name is an instance's agent, a checkpoint's day, or what a revocation names.
	Name string
}

// InstanceKey is the key of the agent name as node publishes it.
func InstanceKey(node, name string) Key {
	return Key{Kind: peerv1.Kind_KIND_INSTANCE, Node: node, Name: name}
}

// NodeKey is the key of a node's record.
func NodeKey(node string) Key { return Key{Kind: peerv1.Kind_KIND_NODE, Node: node} }

// Kinds lists the kinds of record that this version knows.
func Kinds() []peerv1.Kind {
	return []peerv1.Kind{
		peerv1.Kind_KIND_INSTANCE, peerv1.Kind_KIND_NODE, peerv1.Kind_KIND_REVOCATION,
		peerv1.Kind_KIND_POLICY, peerv1.Kind_KIND_CHARTER, peerv1.Kind_KIND_CHECKPOINT,
	}
}

// A Claim is a well-formed record that nobody has verified yet.
type Claim struct {
	*peerv1.Record
	Signed *peerv1.SignedRecord
	ID     ID
	Key    Key
	// Rules is the root's record inside a policy.
	Rules *Claim
}

// A Record is a claim that has passed the gate. It never changes.
type Record struct {
	Claim
	// Signer is nil where the root signed.
	Signer *signing.Identity
	// Card is set for an instance that is not withdrawn.
	Card *Card
	// NewCard is set when no other record had brought that card here.
	NewCard bool
	// Arrival is nil for a record that was read from the disk.
	Arrival *Arrival
}

// Proof is the record with the blobs that it names, which it holds even after the
// store has replaced it.
func (r *Record) Proof() *peerv1.Entry {
	proof := &peerv1.Entry{Record: r.Signed}
	if r.Signer != nil {
		proof.Chain = r.Signer.Chain()
	}
	if r.Card != nil {
		proof.Body = r.Card.blob
	}
	return proof
}

// Sign turns record into a claim by credential, whose chain is a blob that the
// claim needs.
func Sign(credential *signing.Credential, record *peerv1.Record) (*Claim, error) {
	chain := sha256.Sum256(credential.Identity().Chain())
	record.Chain = chain[:]
	return signWith(credential.SignRecord, record)
}

// SignAsRoot turns a revocation, a charter or a policy's rules into a claim.
func SignAsRoot(authority *signing.Authority, record *peerv1.Record) (*Claim, error) {
	return signWith(authority.SignRecord, record)
}

func signWith(sign func([]byte) ([]byte, error), record *peerv1.Record) (*Claim, error) {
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

// Time is when the record was signed.
func (c *Claim) Time() time.Time { return time.UnixMilli(c.GetSignedAt()) }

// Expiry is when the record's lease ends. What the root signs has no lease.
func (c *Claim) Expiry() time.Time {
	switch c.Key.Kind {
	case peerv1.Kind_KIND_INSTANCE, peerv1.Kind_KIND_NODE:
		return c.Time().Add(Lease)
	case peerv1.Kind_KIND_CHECKPOINT:
		return checkpointExpiry(c.Time())
	default:
		return time.Unix(endOfTime, 0)
	}
}

// byRoot reports whether the record is of a kind that only the root signs.
func (c *Claim) byRoot() bool {
	return c.GetRevocation() != nil || c.GetCharter() != nil || c.GetRules() != nil
}

func (c *Claim) expired(now time.Time) bool { return !now.Before(c.Expiry()) }

// Namespace is the namespace that alone may sign the record. It is empty for a
// record about the whole fleet.
func (c *Claim) Namespace() string { return NamespaceOf(c.Key.Node) }

// Agent is NAMESPACE/NAME, for an instance.
func (c *Claim) Agent() string { return c.Namespace() + "/" + c.Key.Name }

// Published reports whether the record is an instance with a card.
func (c *Claim) Published() bool {
	state := c.GetInstance().GetState()
	return state == peerv1.Instance_STATE_UP || state == peerv1.Instance_STATE_DOWN
}

// present reports whether the record says that something is there, and not that
// it has gone.
func (c *Claim) present() bool {
	return c.Published() || c.GetNode() != nil && !c.GetNode().GetLeft()
}

func (c *Claim) region() string {
	if node := c.GetNode(); node != nil {
		return node.GetRegion()
	}
	return c.GetInstance().GetRegion()
}

func (c *Claim) chainHash() Hash { return Hash(c.GetChain()) }

func (c *Claim) bodyHash() Hash { return Hash(c.GetInstance().GetBody()) }

// weight is what the record costs its namespace, blobs apart.
func (c *Claim) weight() int64 { return max(2*int64(len(c.Signed.GetRecord())), minRecordWeight) }
