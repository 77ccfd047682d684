package cardstore

import "time"

// supersedes is the merge rule: it reports whether claim replaces held, which is
// the record of the same key that a node has now, if any.
//
// The highest sequence number wins, then the highest hash. That is a total
// order, so a set of records gives one result in any order of arrival and with
// any repetition. No clock takes part while a lease runs. Charters have a total
// order of their own, [CompareCharters].
//
// An expired record is never sent, so its author cannot meet it and jump past
// it. It therefore yields to anything signed after it: otherwise a node restored
// from a backup could never replace what others still remember of it. A replay
// gains nothing from this, because for one key the signing time never goes back.
func supersedes(claim *Claim, held *Record, now time.Time) bool {
	switch {
	case held == nil:
		return true
	case claim.GetCharter() != nil:
		return CompareCharters(claim, &held.Claim) > 0
	case held.expired(now) && claim.GetSignedAt() > held.GetSignedAt():
		return true
	case claim.expired(now) && held.GetSignedAt() > claim.GetSignedAt():
		// Only the disk offers an expired claim, and it does so in any order.
		return false
	case claim.GetSequence() != held.GetSequence():
		return claim.GetSequence() > held.GetSequence()
	default:
		return claim.ID.Compare(held.ID) > 0
	}
}

// supersedesForFleet is [supersedes] for a record about the whole fleet. Two
// ledgers number their policies apart, so a policy of the ledger that the charter
// names wins whatever the versions.
func (s *Store) supersedesForFleet(claim *Claim, held *Record, now time.Time) bool {
	if charter := s.table.get(charterKey()); held != nil && claim.OfOtherLedger(charter) != held.OfOtherLedger(charter) {
		return held.OfOtherLedger(charter)
	}
	return supersedes(claim, held, now)
}
