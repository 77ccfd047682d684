package cardstore

import (
	"errors"
	"slices"
	"time"
)

// Needs reports whether the store would take claim if it proved genuine, and
// which blobs it lacks to find out. It costs no cryptography, so that a record
// which arrives over several links is verified and its card fetched only once.
func (s *Store) Needs(claim *Claim) (lacking []Hash, wanted bool) {
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.screen(claim, now); err != nil {
		s.note(claim, err, Arrival{At: now})
		return nil, false
	}
	if !claim.byRoot() && s.table.signer(claim.chainHash()) == nil {
		lacking = append(lacking, claim.chainHash())
	}
	if claim.Published() && s.table.card(claim.bodyHash()) == nil {
		lacking = append(lacking, claim.bodyHash())
	}
	return lacking, true
}

// screen makes the checks that depend on the clock and on what is held.
func (s *Store) screen(claim *Claim, now time.Time) error {
	held := s.table.get(claim.Key)
	switch {
	case claim.Key.Node == "" && s.supersedesForFleet(claim, held, now):
		return nil // What the root says counts whatever the clock, and has no quota.
	case claim.Key.Node == "":
		return errSuperseded
	case claim.expired(now):
		return refuse(Expired, "a record of node %s expired at %s", claim.Key.Node, stamp(claim.Expiry()))
	case claim.Time().After(now.Add(MaxSkew)):
		return refuse(Early, "a record of node %s is dated %s, and this node's clock reads %s", claim.Key.Node, stamp(claim.Time()), stamp(now))
	case !supersedes(claim, held, now), held != nil && held.GetCheckpoint() != nil && now.Sub(held.Time()) > checkpointSettling:
		return errSuperseded
	}
	return s.checkQuota(claim.Namespace(), s.table.leastGrowth(claim))
}

// screenVerified makes those of such checks that need the signer and the card.
func (s *Store) screenVerified(record *Record) error {
	if err := s.checkSigner(record); err != nil {
		return err
	}
	return s.checkQuota(record.Namespace(), s.table.growth(record))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// checkQuota lets a namespace grow only within its quota. What does not grow it
// always passes, so that a full namespace can still withdraw.
func (s *Store) checkQuota(namespace string, growth int64) error {
	if namespace != "" && growth > 0 && s.table.used[namespace]+growth > s.quota {
		return refuse(OverQuota, "namespace %s would hold more than its quota of %d bytes\n"+
			"  withdraw some of its agents, or raise --namespace-quota on every node", namespace, s.quota)
	}
	return nil
}

// Admit verifies claims and merges those that hold. It returns the claims whose
// blobs were missing, and one refusal: a hostile one, if there was any.
func (s *Store) Admit(claims []*Claim, blobs Blobs, origin Origin) (incomplete []*Claim, refusal error) {
	records, errs := s.verifyAll(claims, blobs)
	now := s.now()
	arrival := &Arrival{origin, now}
	var admitted []*Record

	s.mu.Lock()
	for i, record := range records {
		err := errs[i]
		if err == nil {
			err = s.screen(&record.Claim, now)
		}
		if err == nil {
			err = s.screenVerified(record)
		}
		s.note(claims[i], err, *arrival)
		switch {
		case err == nil:
			record.Arrival = arrival
			s.put(record)
			admitted = append(admitted, record)
		case errors.Is(err, errIncomplete):
			incomplete = append(incomplete, claims[i])
		case !errors.Is(err, errSuperseded) && !IsHostile(refusal):
			refusal = err
		}
	}
	s.refresh(now)
	s.mu.Unlock()

	if slices.ContainsFunc(admitted, func(r *Record) bool { return r.Key.Node == "" }) {
		_ = s.Flush() // A restart must not undo the root's word. DiskError reports a failure.
	}
	s.tell(admitted, origin)
	return incomplete, refusal
}
