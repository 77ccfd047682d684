package cardstore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// errIncomplete ends a record's way in, and is no fault of the record.
var errIncomplete = errors.New("a blob is missing")

// Decode is [record.Decode], and counts what that refuses.
func (s *Store) Decode(signed *peerv1.SignedRecord) (*record.Unverified, error) {
	r, err := record.Decode(signed)
	s.refusals.note(nil, err, Arrival{})
	return r, err
}

// MissingBlobs reports whether the store would take a record if it proved genuine, and
// which blobs it lacks for that. It costs no cryptography, so that a record which arrives
// over several links is verified and its card fetched only once.
func (s *Store) MissingBlobs(r *record.Unverified) (missing []record.Hash, wanted bool) {
	now := s.cfg.Now()
	c := s.rlock()
	defer c.mu.RUnlock()
	if err := c.checkAdmissible(r, now); err != nil {
		s.refusals.note(r, err, Arrival{At: now})
		return nil, false
	}
	if !r.ByRoot() && c.table.SignerFor(r) == nil {
		missing = append(missing, r.ChainHash())
	}
	if r.Published() && c.wantsCard(r) {
		if c.table.HoldingFor(r) != replica.Stored {
			missing = append(missing, r.BodyHash())
		}
	}
	return missing, true
}

// checkAdmissible also passes a record that is held, if its card is not.
func (c *contents) checkAdmissible(r *record.Unverified, now time.Time) error {
	if c.table.AwaitsCard(r.ID) {
		return nil
	}
	return c.table.CheckAdmissible(r, now)
}

func (c *contents) wantsCard(r *record.Unverified) bool {
	return c.table.WantsCard(r) && c.db.Unflushed() < maxUnflushed
}

// Admit verifies records and merges those that hold. It returns those whose blobs were
// missing, and one refusal: a hostile one, if there was any.
func (s *Store) Admit(records []*record.Unverified, blobs record.Blobs, origin record.Origin) (incomplete []*record.Unverified, refusal error) {
	urgent := false
	for chunk := range chunks(byStage(records)) {
		if slices.ContainsFunc(chunk, (*record.Unverified).Published) && s.contents.Load().db.Unflushed() >= flushSize && s.DiskError() == nil {
			_ = s.Flush() // DiskError reports a failure.
		}
		entrants := s.verifyAll(s.contents.Load(), chunk, blobs)
		arrival := &Arrival{origin, s.cfg.Now()}
		s.change(func(c *contents) {
			admitted := s.merge(c, entrants, arrival, underQuota)
			s.notify(admitted, origin)
			urgent = urgent || slices.ContainsFunc(admitted, (*record.Verified).FleetWide)
			c.mergePartsSoon(len(chunk))
		})
		for i, e := range entrants {
			s.refusals.note(chunk[i], e.err, *arrival)
			switch {
			case errors.Is(e.err, errIncomplete):
				incomplete = append(incomplete, chunk[i])
			case !errors.Is(e.err, replica.ErrSuperseded) && !record.IsHostile(refusal):
				refusal = cmp.Or(e.err, refusal)
			}
		}
	}
	if urgent {
		_ = s.Flush() // A restart must not undo the root's word. DiskError reports a failure.
	}
	return incomplete, refusal
}

// chunks yields runs of records of one stage that are few enough to hold with their cards.
func chunks(records []*record.Unverified) func(yield func([]*record.Unverified) bool) {
	return func(yield func([]*record.Unverified) bool) {
		for rest := records; len(rest) > 0; {
			n := 0
			for size := 0; n < min(len(rest), chunkSize) && size < chunkBytes && stageOf(rest[n]) == stageOf(rest[0]); n++ {
				size += int(rest[n].GetInstance().GetBodySize())
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (s *Store) notify(records []*record.Verified, origin record.Origin) {
	if len(records) > 0 {
		for _, listener := range s.listeners {
			listener(records, origin)
		}
	}
}
