package cardstore

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Commit admits this node's own records, all or none, and has them on disk before
// any lookup or peer can see them. In the same transaction it changes the cards
// that were posted to the API, by name; a nil card is removed.
//
// Only the records are written, with a journal of their ids. The index follows at the
// next flush, or after a crash at the next start. blobs must have even the cards that are
// stored, since one may go during the write.
func (s *Store) Commit(records []*record.Unverified, blobs record.Blobs, posted map[string]*peerv1.Posted) error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	entrants, err := s.journal(records, blobs, posted)
	if errors.Is(err, boltstore.ErrDamaged) && s.flush() == nil {
		entrants, err = s.journal(records, blobs, posted)
	}
	if err != nil {
		return err
	}
	maps.Copy(s.posted, posted)
	maps.DeleteFunc(s.posted, func(_ string, card *peerv1.Posted) bool { return card == nil })

	arrival := &Arrival{At: s.cfg.Now()}
	s.change(func(c *contents) {
		s.notify(s.mergeJournaled(c, entrants, arrival), record.Origin{})
		c.mergePartsSoon(len(records))
	})
	return nil
}

// journal checks records and writes them. It needs diskMu.
func (s *Store) journal(records []*record.Unverified, blobs record.Blobs, posted map[string]*peerv1.Posted) ([]*entrant, error) {
	c := s.contents.Load()
	entrants := s.verifyAll(c, records, blobs)
	if err := c.checkTogether(entrants); err != nil {
		return nil, err
	}
	var b boltstore.Batch
	s.putLabels(&b)
	s.putKeys(&b)
	putPosted(&b, posted)
	for _, e := range entrants {
		putRecord(&b, e.Verified, true)
		if e.Published() {
			b.Put(blobsBucket, e.GetInstance().GetBody(), e.blob)
		}
		b.Put(journalBucket, e.ID[:], nil)
	}
	return entrants, s.noteWrite(c, c.db.Write(&b))
}

// checkTogether checks records of one namespace that must pass as a whole.
func (c *contents) checkTogether(entrants []*entrant) error {
	now, records := c.now(), make([]*record.Verified, len(entrants))
	for i, e := range entrants {
		if records[i] = e.Verified; e.err != nil {
			return e.err
		}
		if e.Published() && e.blob == nil {
			return errIncomplete
		}
	}
	for chunk := range slices.Chunk(records, chunkSize) {
		if err := c.checkOwn(chunk, now); err != nil {
			return err
		}
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if !c.table.Fits(records, c.presence.InContact) {
		return c.table.RefuseCard(records[0].Namespace())
	}
	return nil
}

func (c *contents) checkOwn(records []*record.Verified, now time.Time) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, r := range records {
		if err := c.table.CheckAdmissible(&r.Unverified, now); err != nil && !errors.Is(err, replica.ErrSuperseded) {
			return err
		}
		if err := c.table.CheckSigner(r); err != nil {
			return err
		}
	}
	return nil
}

// mergeJournaled merges records that are on disk already. It needs writeMu.
func (s *Store) mergeJournaled(c *contents, entrants []*entrant, arrival *Arrival) (admitted []*record.Verified) {
	for chunk := range slices.Chunk(entrants, chunkSize) {
		admitted = append(admitted, s.merge(c, chunk, arrival, asAccepted)...)
	}
	inTurns(c, entrants, func(e *entrant) {
		// A later record, or a revocation, may have come from a peer during the write.
		if c.batch.Delete(journalBucket, e.ID[:]); !c.table.Has(e.ID) {
			c.RecordRemoved(e.ID, false)
		}
		if e.Published() {
			if holding, _ := c.table.HoldingOfBody(e.BodyHash()); holding != replica.Stored {
				c.BlobReleased(e.BodyHash())
			}
		}
	})
	return admitted
}

// Posted returns the cards that came through the API, by name.
func (s *Store) Posted() map[string]*peerv1.Posted {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	return maps.Clone(s.posted)
}
