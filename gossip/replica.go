package gossip

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Replica is this node's copy of the fleet's records. Gossip verifies and merges
// nothing itself. All methods must be safe for concurrent use.
type Replica interface {
	recordReader
	recordWriter
	identityChecker

	// Nodes lists the known nodes. SetContact says which are in contact, with the
	// region of each by id.
	Nodes() []record.Peer
	SetContact(self string, contact map[string]string)

	// Synced reports whether SetSynced has been called, and no record was lost since.
	Synced() bool
	SetSynced()
	// Abandoned lists the records whose renewal is overdue. They are passed to Reconciled
	// after the next reconcile, with how far the peer's clock is ahead.
	Abandoned() []record.ID
	Reconciled(abandoned []record.ID, skew time.Duration)
}

// A recordReader is what a link sends from.
type recordReader interface {
	Has(record.ID) bool
	// RecordByID and Blob return nil for what is not held.
	RecordByID(record.ID) *record.Verified
	Blob(record.Hash) []byte
	// Inventory lists, in order, the records of these kinds whose lease runs at now.
	Inventory(kinds []peerv1.Kind, now time.Time) []record.ID
	Listen(record.Listener)
}

// A recordWriter is what a link receives into.
type recordWriter interface {
	Decode(*peerv1.SignedRecord) (*record.Unverified, error)
	// MissingBlobs reports whether a record is worth verifying, and which blobs that needs.
	MissingBlobs(*record.Unverified) (missing []record.Hash, wanted bool)
	// Admit verifies and merges records. It returns those whose blobs were missing, and
	// one refusal: a hostile one, if there was any.
	Admit([]*record.Unverified, record.Blobs, record.Origin) (incomplete []*record.Unverified, refusal error)
	// Wanted lists the records that are held without a card for which there is now room.
	Wanted() []*record.Unverified
	CountWanted() int
}

// An identityChecker decides which credentials may hold connections.
type identityChecker interface {
	// CheckIdentity returns an error if an identity is revoked, or not valid at now.
	CheckIdentity(identity *signing.Identity, now time.Time) error
	// RevocationOf returns the revocation that covers an identity, or nil.
	RevocationOf(*signing.Identity) *record.Verified
}
