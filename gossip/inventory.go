package gossip

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Two nodes find their difference by descending a tree over the ids of their
// records, one hex digit at a time, into only those branches whose fingerprints
// differ. Ids are hashes, so the tree is balanced, and the cost is about the size
// of the difference times the logarithm of the whole.
const (
	branches        = 16
	idSize          = len(record.ID{})
	fingerprintSize = 16
)

// An inventory is the ids of a node's records, in order.
type inventory []record.ID

// A prefix is the ids whose first hex digits are the number value.
type prefix struct {
	digits uint32
	value  uint64
}

func (p prefix) child(digit int) prefix { return prefix{p.digits + 1, p.value<<4 | uint64(digit)} }

func (inv inventory) under(p prefix) inventory {
	head := func(i int) uint64 { return binary.BigEndian.Uint64(inv[i][:]) >> (64 - 4*p.digits) }
	from := sort.Search(len(inv), func(i int) bool { return head(i) >= p.value })
	to := sort.Search(len(inv), func(i int) bool { return head(i) > p.value })
	return inv[from:to]
}

// fingerprint hashes the ids. A sum or XOR would be cheaper to keep, but a member
// could craft records that cancel out and so hide another from a peer.
func (inv inventory) fingerprint() []byte {
	hash := sha256.New()
	for i := range inv {
		hash.Write(inv[i][:])
	}
	return hash.Sum(nil)[:fingerprintSize]
}

func (inv inventory) summarize(p prefix) *peerv1.Summary {
	ids := inv.under(p)
	if len(ids) <= maxListed || p.digits == maxDigits {
		return &peerv1.Summary{Ids: joinIDs(ids)}
	}
	summary := new(peerv1.Summary)
	for digit := range branches {
		summary.Fingerprints = append(summary.Fingerprints, ids.under(p.child(digit)).fingerprint()...)
	}
	return summary
}

// compare reads a peer's summary of p: the ids that only the peer has, and the
// prefixes that need a closer look.
func (inv inventory) compare(p prefix, theirs *peerv1.Summary) (missing []record.ID, differing []prefix, err error) {
	ours, fingerprints := inv.under(p), theirs.GetFingerprints()
	if len(fingerprints) == 0 {
		ids, err := splitIDs(theirs.GetIds())
		return slices.DeleteFunc(ids, ours.has), nil, err
	}
	if len(fingerprints) != branches*fingerprintSize || p.digits == maxDigits {
		return nil, nil, violation("it sent a malformed summary")
	}
	for digit := range branches {
		child := p.child(digit)
		if !bytes.Equal(ours.under(child).fingerprint(), fingerprints[digit*fingerprintSize:][:fingerprintSize]) {
			differing = append(differing, child)
		}
	}
	return nil, differing, nil
}

func (inv inventory) has(id record.ID) bool {
	_, found := slices.BinarySearchFunc(inv, id, record.ID.Compare)
	return found
}

func joinIDs(ids []record.ID) []byte {
	joined := make([]byte, 0, len(ids)*idSize)
	for _, id := range ids {
		joined = append(joined, id[:]...)
	}
	return joined
}

func splitIDs(joined []byte) ([]record.ID, error) {
	if len(joined)%idSize != 0 {
		return nil, violation("it sent part of an id")
	}
	ids := make([]record.ID, 0, len(joined)/idSize)
	for id := range slices.Chunk(joined, idSize) {
		ids = append(ids, record.ID(id))
	}
	return ids, nil
}
