package record

import (
	"cmp"
	"math/bits"
	"time"
)

// A Version is as much of a record as the merge rule reads.
type Version struct {
	ID       ID
	Sequence uint64
	// SignedAt and ExpiresAt are in Unix milliseconds.
	SignedAt, ExpiresAt int64
}

// Version returns the record's place among those of its key.
func (r *Unverified) Version() Version {
	return Version{ID: r.ID, Sequence: r.GetSequence(), SignedAt: r.GetSignedAt(), ExpiresAt: r.Expiry().UnixMilli()}
}

// Supersedes is the merge rule: it reports whether v replaces held, which is of the
// same key.
//
// The highest sequence number wins, then the highest hash. That is a total
// order, so a set of records gives one result in any order of arrival and with
// any repetition. No clock takes part while a lease runs.
//
// An expired record is never sent, so its author cannot meet it and jump past
// it. It therefore yields to anything signed after it: otherwise a node restored
// from a backup could never replace what others still remember of it. A replay
// gains nothing from this, because for one key the signing time never goes back.
func (v Version) Supersedes(held Version, now time.Time) bool {
	switch ms := now.UnixMilli(); {
	case held.ExpiresAt <= ms && v.SignedAt > held.SignedAt:
		return true
	case v.ExpiresAt <= ms && held.SignedAt > v.SignedAt:
		// Only the disk offers an expired record, and it does so in any order.
		return false
	case v.Sequence != held.Sequence:
		return v.Sequence > held.Sequence
	default:
		return v.ID.Compare(held.ID) > 0
	}
}

// Supersedes is [Version.Supersedes], with the orders that the ledger's records have.
// held and charter are the records that a node has now, and either may be nil.
func (r *Unverified) Supersedes(held, charter *Verified, now time.Time) bool {
	switch {
	case held == nil:
		return true
	case r.GetCharter() != nil:
		return CompareCharters(r, &held.Unverified) > 0
	case r.OfOtherLedger(charter) != held.OfOtherLedger(charter):
		// Two ledgers number their policies apart.
		return held.OfOtherLedger(charter)
	case r.Rules != nil && CompareRulesRoots(r.Rules, held.Rules) != 0:
		return CompareRulesRoots(r.Rules, held.Rules) > 0
	case r.AsSigned().GetPartner() != nil && CompareRulesRoots(r, &held.Unverified) != 0:
		return CompareRulesRoots(r, &held.Unverified) > 0
	}
	return r.Version().Supersedes(held.Version(), now)
}

// FoundedAt is when a charter's ledger was founded, in Unix milliseconds, or zero
// if the charter does not say.
func (r *Unverified) FoundedAt() int64 {
	if r.GetSequence() == 1 {
		return r.GetSignedAt()
	}
	return r.GetCharter().GetFoundedAt()
}

// CompareCharters is positive if a replaces b. The ledger that was founded first
// wins, so that a second founding cannot displace a history. Of two changes to a
// ledger that did not know of each other, a recovery wins, and then the earlier.
func CompareCharters(a, b *Unverified) int {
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
func (r *Unverified) OfOtherLedger(charter *Verified) bool {
	ledger := r.GetPolicy().GetLedger()
	return ledger != "" && charter != nil && ledger != charter.GetCharter().GetLedger()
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
