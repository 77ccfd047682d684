package sim

import (
	"encoding/binary"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// The sizes of what the benchmark's nodes send.
const (
	signatureSize = 71
	chainSize     = 480
	cardSize      = 1650
	// bodySize is that of both forms of a card, inflated.
	bodySize = 5300
)

// A registry is every record and blob of a run, each held once for all nodes. It stands in for
// signatures: what it has is genuine.
type registry struct {
	byEnvelope map[*peerv1.SignedRecord]*signed
	byID       map[record.ID]*signed
	blobs      map[record.Hash][]byte
	keys       map[record.Key]int32
	// lastSignedAt is when a record was last added.
	lastSignedAt time.Duration
	credentials  int
}

func newRegistry() registry {
	return registry{
		byEnvelope: make(map[*peerv1.SignedRecord]*signed), byID: make(map[record.ID]*signed),
		blobs: make(map[record.Hash][]byte), keys: make(map[record.Key]int32),
	}
}

// A signed is a record as the store would have verified it.
type signed struct {
	*record.Verified
	// withCard is the same with its card, if it has one.
	withCard *record.Verified
	// number counts the records, and key their keys.
	number, key int32
	// edition is, for an instance, the change to its agent that it tells of.
	edition *edition
}

type credential struct {
	identity *signing.Identity
	chain    record.Hash
}

var signature = make([]byte, signatureSize)

// newBlob returns the hash of a blob that is like no other.
func (w *world) newBlob(size int) record.Hash {
	blob := make([]byte, size)
	binary.BigEndian.PutUint64(blob, uint64(len(w.blobs)))
	return record.Blobs(w.blobs).Add(blob)
}

func (w *world) issue(namespace string) *credential {
	w.credentials++
	key := fmt.Sprintf("%064x", w.credentials)
	return &credential{
		identity: &signing.Identity{Namespace: namespace, KeyID: key, KeyIDs: []string{key}, NotAfter: epoch.AddDate(100, 0, 0)},
		chain:    w.newBlob(chainSize),
	}
}

// sign takes nil for the root.
func (w *world) sign(by *credential, rec *peerv1.Record) *signed {
	s := &signed{Verified: new(record.Verified), number: int32(len(w.byID))}
	if by != nil {
		rec.Chain, s.Signer = by.chain[:], by.identity
	}
	payload, err := proto.Marshal(rec)
	if err != nil {
		panic(err)
	}
	parsed, err := record.Decode(&peerv1.SignedRecord{Record: payload, Signature: signature})
	if err != nil {
		panic(err)
	}
	if same := w.byID[parsed.ID]; same != nil {
		return same
	}
	if _, known := w.keys[parsed.Key]; !known {
		w.keys[parsed.Key] = int32(len(w.keys))
	}
	if s.Unverified, s.key, s.withCard = *parsed, w.keys[parsed.Key], s.Verified; s.Published() {
		s.withCard = &record.Verified{Unverified: *parsed, Signer: s.Signer, Card: &record.Card{Blob: w.blobs[s.BodyHash()]}}
	}
	w.byEnvelope[s.Signed], w.byID[s.ID], w.lastSignedAt = s, s, w.now
	return s
}

func (r *registry) Decode(envelope *peerv1.SignedRecord) (*record.Unverified, error) {
	return &r.byEnvelope[envelope].Unverified, nil
}
