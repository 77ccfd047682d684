package cardstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// errNoIndex is for a sound file whose index is missing, or not for this release to use.
var errNoIndex = errors.New("the file has no index")

// load opens the file and reads its index. It verifies the records that are no instances,
// and no other until its card is first used.
func (s *Store) load() error {
	if err := os.MkdirAll(s.cfg.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder: %w\n  choose another with --data-dir", err)
	}
	db, damage := boltstore.Open(filepath.Join(s.cfg.Dir, FileName))
	switch {
	case errors.Is(damage, fault.ErrLocked):
		return damage
	case db == nil:
		return fmt.Errorf("cannot open the cache: %w\n  choose another folder with --data-dir", damage)
	}
	m, err := s.readMeta(db)
	if err != nil && !errors.Is(err, boltstore.ErrDamaged) {
		return errors.Join(err, db.Close())
	}
	s.posted = make(map[string]*peerv1.Posted)
	damage = cmp.Or(damage, err, s.readKeys(db), s.readPosted(db, postedBucket), s.readPosted(db, privateBucket))
	s.synced.Store(m.presence.GetSynced())

	c := s.newContents(db, presence.Restore(m.presence))
	c.notify = s.hub.Append
	s.contents.Store(c)
	if damage == nil && !m.empty {
		damage = s.readIndex(c)
	}
	if damage != nil {
		// What was loaded is not to be trusted.
		c = s.newContents(db, presence.Restore(m.presence))
		c.noteDamage(damage)
		s.rebuild(c)
		c = s.contents.Load()
	}
	s.purges.load(m.purges, s.verifier, c.table)
	c.loadFloors(db)
	c.table.Inherit()
	c.dirty, c.loaded = c.dirty || m.empty, true
	s.Sweep()
	if damage != nil || m.empty {
		_ = s.Flush() // A full disk must not keep a node from answering.
	}
	return nil
}

// meta is what the meta bucket holds.
type meta struct {
	empty    bool
	presence *peerv1.Presence
	purges   *peerv1.Purges
}

// readMeta refuses a file of another format or fleet.
func (s *Store) readMeta(db *boltstore.DB) (m meta, err error) {
	m.presence, m.purges = new(peerv1.Presence), new(peerv1.Purges)
	err = db.View(func(rows *boltstore.Reader) error {
		get := func(key string) []byte { return rows.Get(metaBucket, []byte(key)) }
		if m.empty = rows.Empty(); m.empty {
			return nil
		}
		if err := s.checkFormat(db.Path(), get(formatKey)); err != nil {
			return err
		}
		if fleet := get(fleetKey); fleet != nil && string(fleet) != s.cfg.Fleet.ID() {
			if s.hasOwnSigner(rows) {
				return damaged("it names another fleet than its records are of")
			}
			return fmt.Errorf("%s belongs to another fleet, named %.80q, than this credential's %q\n"+
				"  use a credential of that fleet, or choose another folder with --data-dir", db.Path(), get(fleetNameKey), s.cfg.Fleet.Name())
		}
		if err := errors.Join(proto.Unmarshal(get(presenceKey), m.presence), proto.Unmarshal(get(purgesKey), m.purges)); err != nil {
			return damaged("%w", err)
		}
		for _, bucket := range sourceBuckets {
			if !rows.Has(bucket) {
				return damaged("its %s are missing", bucket)
			}
		}
		return nil
	})
	return m, err
}

func (s *Store) checkFormat(path string, format []byte) error {
	if format == nil || string(format) == formatVersion {
		return nil
	}
	if _, err := strconv.Atoi(string(format)); err != nil {
		return damaged("its format is no number")
	}
	return fmt.Errorf("%s has format %.20q, and this release reads format %s\n"+
		"  run the release that wrote it, or choose another folder with --data-dir", path, format, formatVersion)
}

// hasOwnSigner reports whether the file holds a chain of this fleet. If so it is this
// fleet's, whatever its label says.
func (s *Store) hasOwnSigner(rows *boltstore.Reader) (found bool) {
	_ = rows.Each(blobsBucket, nil, func(_, blob []byte) bool { // Damage only hides some.
		_, err := s.verifier.Identify(bytes.Clone(blob))
		found = err == nil
		return !found
	})
	return found
}

func (s *Store) readPosted(db *boltstore.DB, bucket boltstore.Bucket) (damage error) {
	err := db.View(func(rows *boltstore.Reader) error {
		return rows.Each(bucket, nil, func(key, value []byte) bool {
			posted := new(peerv1.Posted)
			err := proto.Unmarshal(value, posted)
			name, digest, _ := agentcard.Identify(posted.GetOriginal())
			if err != nil || name != string(key) || (posted.GetAudience() != "") != (bucket == privateBucket) || !bytes.Equal(digest[:], posted.GetDigest()) {
				damage = damaged("the card posted as %.80q has changed on disk", key)
			} else {
				s.posted[name] = posted
			}
			return true
		})
	})
	return cmp.Or(err, damage)
}

// readIndex fills empty contents, which nobody else uses yet.
func (s *Store) readIndex(c *contents) error {
	var m manifest
	var parts []uint32
	err := c.db.View(func(rows *boltstore.Reader) (err error) {
		if !rows.Stamped() {
			return errNoIndex
		}
		if m, parts, err = decodeManifest(rows.Get(metaBucket, []byte(indexKey))); err == nil && m.Version != indexVersion {
			return errNoIndex
		}
		return err
	})
	if err != nil {
		return err
	}

	var group errgroup.Group
	group.Go(func() error { return c.db.View(func(rows *boltstore.Reader) error { return c.readParts(rows, parts) }) })
	err = cmp.Or(s.readResidents(c), c.db.View(func(rows *boltstore.Reader) error { return s.readPages(c, rows, m) }))
	if err = cmp.Or(group.Wait(), err); err != nil {
		return damaged("%w", err)
	}
	if _, _, instances, residents := c.table.Sizes(); instances != m.Instances || residents != m.Residents {
		return damaged("a part of its index is missing")
	}
	c.fit()
	c.catalog.SetRules(c.catalog.PlanRules(c.policy()))
	group.Go(func() error { return c.catalog.ListAll(c.now()) })
	c.table.IndexLoaded()
	if err := group.Wait(); err != nil {
		return damaged("%w", err)
	}
	return s.replayJournal(c)
}

func (c *contents) readParts(rows *boltstore.Reader, numbers []uint32) error {
	for _, number := range numbers {
		data, err := withoutChecksum(rows.Get(partBucket(number), segmentKey))
		if err != nil {
			return err
		}
		decoded, err := segment.Decode(data)
		if err != nil {
			return err
		}
		c.catalog.LoadPart(number, decoded, len(rows.Get(partBucket(number), textKey)))
	}
	return c.readDepartures(rows)
}

func (s *Store) readResidents(c *contents) error {
	stored, err := c.readListed(residentsBucket)
	for chunk := range chunks(byStage(stored.records)) {
		for _, e := range s.verifyAll(c, chunk, stored.blobs) {
			if e.err != nil || e.GetInstance() != nil {
				return damaged("one of its records no longer holds: %v", e.err)
			}
			c.table.PutResident(e.Verified)
		}
	}
	return err
}

func (s *Store) readPages(c *contents, rows *boltstore.Reader, m manifest) (err error) {
	loader := c.table.Load(m.Slots, m.Cards, func(chain record.Hash, node string) (*signing.Identity, error) {
		if p := c.table.Partner(record.PartnerOf(node)); p != nil {
			return p.Identify(readBlob(rows, chain))
		}
		return s.verifier.Identify(readBlob(rows, chain))
	})
	defer loader.Finish()
	damage := rows.Each(pagesBucket, nil, func(key, row []byte) bool {
		if row, err = withoutChecksum(row); err == nil {
			err = loader.Page(binary.BigEndian.Uint32(key), row)
		}
		return err == nil
	})
	return cmp.Or(damage, err)
}

func (s *Store) replayJournal(c *contents) error {
	stored, err := c.readListed(journalBucket)
	entrants := s.verifyAll(c, stored.records, stored.blobs)
	for _, e := range entrants {
		if e.err != nil {
			return damaged("one of its records no longer holds: %v", e.err)
		}
	}
	s.mergeJournaled(c, entrants, nil)
	return err
}

// readListed reads the records whose ids are the keys of a bucket.
func (c *contents) readListed(bucket boltstore.Bucket) (stored storedRecords, err error) {
	err = c.db.View(func(rows *boltstore.Reader) error {
		return rows.Each(bucket, nil, func(id, _ []byte) bool {
			stored.add(rows, rows.Get(recordsBucket, id))
			return true
		})
	})
	return stored, cmp.Or(err, stored.damage)
}
