package cardstore

import (
	"cmp"
	"math/bits"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// checkpointLife is the least time for which a checkpoint is kept.
const checkpointLife = 32 * 24 * time.Hour

func charterKey() Key { return Key{Kind: peerv1.Kind_KIND_CHARTER} }

// Charter returns the root's last word on the ledger, or nil if there is no ledger.
func (s *Store) Charter() *Record { return s.Record(charterKey()) }

// FoundedAt is when a charter's ledger was founded, in Unix milliseconds, or zero
// if the charter does not say.
func (c *Claim) FoundedAt() int64 {
	if c.GetSequence() == 1 {
		return c.GetSignedAt()
	}
	return c.GetCharter().GetFoundedAt()
}

// CompareCharters is positive if a replaces b. The ledger that was founded first
// wins, so that a second founding cannot displace a history. Of two changes to a
// ledger that did not know of each other, a recovery wins, and then the earlier.
func CompareCharters(a, b *Claim) int {
	return cmp.Or(
		cmp.Compare(b.FoundedAt(), a.FoundedAt()),
		cmp.Compare(a.GetSequence(), b.GetSequence()),
		cmp.Compare(a.GetCharter().GetEpoch(), b.GetCharter().GetEpoch()),
		cmp.Compare(b.GetSignedAt(), a.GetSignedAt()),
		a.ID.Compare(b.ID),
	)
}

// OfOtherLedger reports whether the record is a policy that was committed by
// another ledger than charter's, which may be nil.
func (c *Claim) OfOtherLedger(charter *Record) bool {
	ledger := c.GetPolicy().GetLedger()
	return ledger != "" && charter != nil && ledger != charter.GetCharter().GetLedger()
}

// CheckpointKey is the key of a voter's checkpoint for the day of t, in UTC.
func CheckpointKey(node string, t time.Time) Key {
	return Key{Kind: peerv1.Kind_KIND_CHECKPOINT, Node: node, Name: t.UTC().Format(time.DateOnly)}
}

// checkpointExpiry thins checkpoints out as they age. Those of every second day
// live twice as long as the rest, those of every fourth day four times, and so on.
// A voter's checkpoints then grow with the logarithm of time, and every entry stays
// covered by one that was signed soon after it, compared with its age.
func checkpointExpiry(signed time.Time) time.Time {
	const maxDoublings = 11 // 179 years, which a Duration can hold.
	day := uint64(signed.Unix() / (24 * 60 * 60))
	return signed.Add(checkpointLife << min(bits.TrailingZeros64(day), maxDoublings))
}
