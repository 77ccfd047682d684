package cardstore

import (
	"errors"
	"maps"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Commit admits this node's own claims, all or none, and has them on disk before
// any lookup or peer can see them. In the same transaction it changes the cards
// that were posted to the API, by name; a nil card is removed.
func (s *Store) Commit(claims []*Claim, blobs Blobs, posted map[string]*peerv1.Posted) error {
	records, errs := s.verifyAll(claims, blobs)
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	admitted, err := s.commit(records, posted)
	s.tell(admitted, Origin{})
	return err
}

func (s *Store) commit(records []*Record, posted map[string]*peerv1.Posted) (admitted []*Record, err error) {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	if err := s.screenTogether(records); err != nil {
		return nil, err
	}
	changes := newRows()
	changes.addPosted(posted)
	for _, record := range records {
		changes.addRecord(record)
	}
	if err := s.write(changes); err != nil {
		return nil, err
	}
	maps.Copy(s.posted, posted)
	for name, card := range posted {
		if card == nil {
			delete(s.posted, name)
		}
	}

	now := s.now()
	arrival := &Arrival{At: now}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, record := range records {
		// A later record, or a revocation, may have come from a peer during the write.
		if supersedes(&record.Claim, s.table.get(record.Key), now) && s.checkSigner(record) == nil {
			record.Arrival = arrival
			s.put(record)
			admitted = append(admitted, record)
		} else {
			s.changed(record)
		}
	}
	s.refresh(now)
	return admitted, nil
}

// screenTogether screens records of one namespace that must pass as a whole.
func (s *Store) screenTogether(records []*Record) error {
	if len(records) == 0 {
		return nil
	}
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	var growth int64
	chains := make(map[Hash]bool)
	for _, record := range records {
		if err := s.screen(&record.Claim, now); err != nil && !errors.Is(err, errSuperseded) {
			return err
		}
		if err := s.checkSigner(record); err != nil {
			return err
		}
		if record.Signer == nil {
			continue
		}
		growth += s.table.growth(record)
		// A new chain is paid for once, however many of the records use it.
		if chain := record.chainHash(); chains[chain] {
			growth -= int64(len(record.Signer.Chain()))
		} else if s.table.blobs[chain] == nil {
			chains[chain] = true
		}
	}
	return s.checkQuota(records[0].Namespace(), growth)
}

// Posted returns the cards that came through the API, by name.
func (s *Store) Posted() map[string]*peerv1.Posted {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	return maps.Clone(s.posted)
}
