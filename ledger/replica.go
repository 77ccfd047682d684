package ledger

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Replica is this node's copy of the fleet's records. The ledger reads from it what
// the history should hold, and adds policies, charters and checkpoints for gossip to
// spread. A method that returns one record or blob returns nil if that is not held.
type Replica interface {
	Charter() *record.Verified
	Policy() *record.Verified
	Record(record.Key) *record.Verified
	// Records leaves out instances, which InstanceRecords yields.
	Records(kinds ...peerv1.Kind) []*record.Verified
	InstanceRecords(yield func(*record.Verified) bool)
	Has(record.ID) bool
	// HasPublic reports whether a record that all nodes can read names an agent.
	HasPublic(agent string) bool
	Blob(record.Hash) []byte
	Nodes() []record.Peer
	Listen(record.Listener)

	Decode(*peerv1.SignedRecord) (*record.Unverified, error)
	MissingBlobs(*record.Unverified) (missing []record.Hash, wanted bool)
	Admit([]*record.Unverified, record.Blobs, record.Origin) (incomplete []*record.Unverified, refusal error)

	Fleet() *signing.Fleet
	CheckIdentity(identity *signing.Identity, now time.Time) error
	RevocationOf(*signing.Identity) *record.Verified
}
