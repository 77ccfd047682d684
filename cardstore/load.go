package cardstore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// The keys of the meta bucket.
const (
	formatKey    = "format"
	fleetKey     = "fleet"
	fleetNameKey = "fleet-name"
	presenceKey  = "presence"
	purgesKey    = "purges"
)

// load fills the store from the file in dir. Whatever in a damaged file still
// passes the gate is carried over to a new one.
func (s *Store) load(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder: %w\n  choose another with --data-dir", err)
	}
	s.disk = &disk{path: filepath.Join(dir, FileName)}
	defer func() {
		if err != nil {
			_ = s.disk.close()
		}
	}()

	stored, damage := s.disk.read()
	switch {
	case errors.Is(damage, ErrLocked):
		return damage
	case damage != nil && !errors.Is(damage, errDamaged):
		return fmt.Errorf("cannot open the cache: %w\n  choose another folder with --data-dir", damage)
	}
	if err := s.checkFormat(stored[metaBucket]); errors.Is(err, errDamaged) {
		damage = err
	} else if err != nil {
		return err
	}
	unsound := cmp.Or(s.loadPresence(stored), s.loadPosted(stored), s.loadRecords(stored), s.loadPurges(stored[metaBucket][purgesKey]))
	// If a record passes the gate the file is this fleet's, whatever its label says.
	foreign := s.checkFleet(stored[metaBucket])
	if foreign != nil && damage == nil && len(s.table.byID) == 0 {
		return foreign
	}
	s.Sweep()
	if damage = cmp.Or(damage, unsound, foreign); damage != nil {
		s.disk.damage = damage
		s.dirty.presence = true // Any write replaces the file.
	}
	_ = s.Flush() // A full disk must not keep a node from answering.
	s.disk.release()
	return nil
}

func (s *Store) checkFormat(meta map[string][]byte) error {
	format, ok := meta[formatKey]
	if !ok || string(format) == formatVersion {
		return nil
	}
	if _, err := strconv.Atoi(string(format)); err != nil {
		return fmt.Errorf("%w: its format is no number", errDamaged)
	}
	return fmt.Errorf("%s has format %.20q, and this release reads format %s\n"+
		"  run the release that wrote it, or choose another folder with --data-dir", s.disk.path, format, formatVersion)
}

func (s *Store) checkFleet(meta map[string][]byte) error {
	if fleet, ok := meta[fleetKey]; ok && string(fleet) != s.fleet.ID() {
		return fmt.Errorf("%s belongs to another fleet, named %.80q, than this credential's %q\n"+
			"  use a credential of that fleet, or choose another folder with --data-dir", s.disk.path, meta[fleetNameKey], s.fleet.Name())
	}
	return nil
}

func (s *Store) loadPresence(stored rows) error {
	presence := new(peerv1.Presence)
	err := proto.Unmarshal(stored[metaBucket][presenceKey], presence)
	s.presence = restorePresence(presence)
	return err
}

func (s *Store) loadPosted(stored rows) (damage error) {
	s.posted = make(map[string]*peerv1.Posted)
	for key, value := range stored[postedBucket] {
		posted := new(peerv1.Posted)
		err := proto.Unmarshal(value, posted)
		name, digest, _ := agentcard.Identify(posted.GetOriginal())
		if err != nil || name != key || !bytes.Equal(digest[:], posted.GetDigest()) {
			damage = fmt.Errorf("the card posted as %.80q has changed on disk", key)
			continue
		}
		s.posted[name] = posted
	}
	return damage
}

// loadRecords passes the stored records through the gate, less its clock: they
// were timely when they came, and a wrong clock must not empty the cache.
func (s *Store) loadRecords(stored rows) (damage error) {
	blobs := make(Blobs, len(stored[blobsBucket]))
	for _, blob := range stored[blobsBucket] {
		blobs.Add(blob)
	}
	claims := make([]*Claim, 0, len(stored[recordsBucket]))
	for _, value := range stored[recordsBucket] {
		claim, err := decodeStored(value)
		if err != nil {
			damage = err
			continue
		}
		claims = append(claims, claim)
	}

	// The root's records first, or each revocation would go through all the rest.
	slices.SortFunc(claims, func(a, b *Claim) int { return falseFirst(!a.byRoot(), !b.byRoot()) })
	damage = cmp.Or(s.restoreAll(claims, blobs), damage)

	// What is left to write is the removal of rows that nothing uses.
	s.dirty = newDirt()
	for _, claim := range claims {
		if s.table.byID[claim.ID] == nil {
			s.dirty.records[claim.ID] = struct{}{}
		}
	}
	for hash := range blobs {
		if s.table.blobs[hash] == nil {
			s.dirty.blobs[hash] = struct{}{}
		}
	}
	return damage
}

// restoreAll verifies claims a batch at a time. Indexing can use only one core,
// so each batch is indexed while the next is verified.
func (s *Store) restoreAll(claims []*Claim, blobs Blobs) (damage error) {
	var indexing sync.WaitGroup
	defer indexing.Wait()
	for batch := range slices.Chunk(claims, loadBatch) {
		records, errs := s.verifyAll(batch, blobs)
		damage = cmp.Or(damage, cmp.Or(errs...))
		indexing.Wait()
		s.restore(records)
		indexing.Go(func() { s.refresh(s.now()) })
	}
	return damage
}

// restore merges the records that are not nil, whatever the quota: they fitted when
// they came. Until [Open] returns nothing runs beside it, and only verifying runs
// beside indexing, so neither takes the lock.
func (s *Store) restore(records []*Record) {
	now := s.now()
	for _, record := range records {
		if record != nil && supersedes(&record.Claim, s.table.get(record.Key), now) && s.checkSigner(record) == nil {
			s.put(record)
		}
	}
}

func decodeStored(value []byte) (*Claim, error) {
	signed := new(peerv1.SignedRecord)
	if err := proto.Unmarshal(value, signed); err != nil {
		return nil, err
	}
	return decode(signed)
}
