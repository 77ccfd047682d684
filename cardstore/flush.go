package cardstore

import (
	"errors"
	"maps"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// dirt names the rows in which the file may differ from memory. It holds no
// values, so a failing disk costs little memory however long it fails.
type dirt struct {
	records  map[ID]struct{}
	blobs    map[Hash]struct{}
	presence bool
	purges   bool
}

func newDirt() dirt {
	return dirt{records: make(map[ID]struct{}), blobs: make(map[Hash]struct{})}
}

func (d *dirt) mark(record *Record) {
	d.records[record.ID] = struct{}{}
	for hash := range record.blobs {
		d.blobs[hash] = struct{}{}
	}
}

func (d *dirt) empty() bool {
	return len(d.records) == 0 && len(d.blobs) == 0 && !d.presence && !d.purges
}

func (d *dirt) add(other dirt) {
	maps.Copy(d.records, other.records)
	maps.Copy(d.blobs, other.blobs)
	d.presence, d.purges = d.presence || other.presence, d.purges || other.purges
}

func (s *Store) wakeWriter() {
	select {
	case s.unsaved <- struct{}{}:
	default:
	}
}

// Flush writes all that memory holds and the file does not.
func (s *Store) Flush() error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()

	s.mu.Lock()
	dirty := s.dirty
	s.dirty = newDirt()
	if dirty.presence {
		s.presence.saved = s.now()
	}
	s.mu.Unlock()
	if dirty.empty() {
		return nil
	}

	if err := s.write(s.rowsOf(&dirty)); err != nil {
		s.mu.Lock()
		s.dirty.add(dirty)
		s.mu.Unlock()
		return err
	}
	if s.disk.sparse() {
		if err := s.disk.rewrite(s.everything(), ""); err != nil {
			s.log.Debug("cannot compact the cache", "error", err)
		}
	}
	s.disk.release()
	return nil
}

// write makes changes durable, and keeps [Store.DiskError] current.
func (s *Store) write(changes rows) error {
	s.addMeta(changes)
	err := s.disk.write(changes)
	if s.disk.damage != nil {
		if err = s.replaceFile(); err == nil {
			err = s.disk.write(changes)
		}
	}
	if err != nil {
		err = Errorf(ErrStorage, "cannot write to the data folder %s: %w\n  free some space there; lookups go on meanwhile", filepath.Dir(s.disk.path), err)
	}

	s.mu.Lock()
	failed := s.diskErr != nil
	s.diskErr = err
	s.mu.Unlock()
	if err != nil && !failed {
		s.log.Error("the disk is failing", "error", err)
	} else if err == nil && failed {
		s.log.Info("the disk works again")
	}
	return err
}

// DiskError is the error of the last write, or nil if that succeeded.
func (s *Store) DiskError() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.diskErr
}

// rowsOf gives the present value of each dirty row. A record always comes with
// its blobs, so the file is whole after any transaction.
func (s *Store) rowsOf(dirty *dirt) rows {
	changes := newRows()
	s.mu.RLock()
	defer s.mu.RUnlock()
	// What changed since dirty was taken goes along, or a record could be
	// deleted in this transaction and its successor written only in the next.
	dirty.add(s.dirty)
	for id := range dirty.records {
		if record := s.table.byID[id]; record != nil && !s.leases.isRetired(record) {
			changes.addRecord(record)
		} else {
			changes[recordsBucket][string(id[:])] = nil
		}
	}
	for hash := range dirty.blobs {
		if s.table.blobs[hash] == nil {
			changes[blobsBucket][string(hash[:])] = nil
		}
	}
	if dirty.presence {
		changes[metaBucket][presenceKey] = encode(s.presence.snapshot(s.now()))
	}
	if dirty.purges {
		changes[metaBucket][purgesKey] = s.encodePurges()
	}
	return changes
}

// everything gives the rows of a whole file.
func (s *Store) everything() rows {
	all := newRows()
	s.addMeta(all)
	all.addPosted(s.posted)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, record := range s.table.byID {
		if !s.leases.isRetired(record) {
			all.addRecord(record)
		}
	}
	all[metaBucket][presenceKey] = encode(s.presence.snapshot(s.now()))
	all[metaBucket][purgesKey] = s.encodePurges()
	return all
}

func (s *Store) addMeta(changes rows) {
	meta := changes[metaBucket]
	meta[formatKey], meta[fleetKey], meta[fleetNameKey] = []byte(formatVersion), []byte(s.fleet.ID()), []byte(s.fleet.Name())
}

func (r rows) addRecord(record *Record) {
	r[recordsBucket][string(record.ID[:])] = encode(record.Signed)
	for hash, blob := range record.blobs {
		r[blobsBucket][string(hash[:])] = blob.bytes()
	}
}

func (r rows) addPosted(posted map[string]*peerv1.Posted) {
	for name, card := range posted {
		r[postedBucket][name] = nil
		if card != nil {
			r[postedBucket][name] = encode(card)
		}
	}
}

// encode is for messages whose text is known to be valid, so it cannot fail.
func encode(message proto.Message) []byte {
	data, _ := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, message)
	return data
}

// Close writes what is left and releases the data folder.
func (s *Store) Close() error {
	s.mu.Lock()
	s.dirty.presence = true
	s.mu.Unlock()
	err := s.Flush()

	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	return errors.Join(err, s.disk.close())
}
