package cardstore

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/record"
)

// rebuild passes what old contents still hold through the gate, into a new file, and puts
// that in their place. Lookups go on meanwhile, and changes wait. It needs diskMu.
func (s *Store) rebuild(old *contents) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	damage := old.damage.Load()
	if damage != nil {
		s.cfg.Log.Warn("the cache is damaged; rebuilding it from what can be read", "error", *damage)
	} else {
		s.cfg.Log.Info("indexing the cache, which another release wrote last")
	}

	c := s.newContents(old.db.Successor(), old.presence.Clone())
	c.firstNodesVersion = old.nodesVersion() + 1
	c.catalog.SetFailing(old.catalog.Failing())
	var residents []*entrant
	for _, kind := range record.Kinds() {
		for r := range old.table.Residents(kind) {
			residents = append(residents, &entrant{Verified: r})
		}
	}
	s.merge(c, residents, nil, asAccepted)
	lost := s.copyRecords(c, old.db)
	c.table.RaiseFloors(old.table.Floors())
	c.table.Inherit()

	// Without some of its records the node cannot tell "there is none" until it has synced again.
	if lost != nil || damage != nil && !c.holdsAllOf(old) {
		s.synced.Store(false)
	}
	c.turn(func() { putPosted(&c.batch, s.posted) })
	c.presence.MarkUnsaved()
	s.purges.unsaved.Store(true)
	s.savedKeys = 0
	c.dirty, c.loaded, c.notify = true, true, s.hub.Append

	var aside string
	if damage != nil || lost != nil {
		aside = old.db.Path() + ".damaged-" + c.now().UTC().Format("20060102T150405.000")
	}
	c.db.Promote(aside)
	s.contents.Store(c)
	for ids := old.agentsAfter(""); len(ids) > 0; ids = old.agentsAfter(ids[len(ids)-1]) {
		s.hub.Append(ids, old.catalog.Counts().AllAgents())
	}
}

// holdsAllOf reports whether no card of other contents was lost. Nothing is known of
// contents that were never loaded.
func (c *contents) holdsAllOf(old *contents) bool {
	return old.loaded && c.catalog.Counts().AllInstances() >= old.catalog.Counts().AllInstances()
}

// copyRecords merges the records of a file, and returns why some could not be.
func (s *Store) copyRecords(c *contents, from *boltstore.DB) (lost error) {
	for at, last := ownStage, ownStage; at <= last; at++ {
		lost = cmp.Or(lost, s.copyStage(c, from, func(r *record.Unverified) bool {
			last = max(last, stageOf(r))
			return stageOf(r) != at
		}))
	}
	return lost
}

// copyStage is one pass over the file, which leaves out some records.
func (s *Store) copyStage(c *contents, from *boltstore.DB, skip func(*record.Unverified) bool) (lost error) {
	for after, more := []byte(nil), true; more; {
		var stored storedRecords
		more = false
		err := from.View(func(rows *boltstore.Reader) error {
			return rows.Each(recordsBucket, after, func(id, row []byte) bool {
				after = bytes.Clone(id)
				stored.add(rows, row)
				more = len(stored.records) == chunkSize || stored.size >= chunkBytes
				return !more
			})
		})
		entrants := s.verifyAll(c, slices.DeleteFunc(stored.records, skip), stored.blobs)
		lost = cmp.Or(lost, err, stored.damage)
		if at := slices.IndexFunc(entrants, func(e *entrant) bool { return e.err != nil }); at >= 0 {
			lost = cmp.Or(lost, entrants[at].err)
		}
		s.merge(c, entrants, nil, asAccepted)
		if c.mergeParts(); c.db.Unflushed() >= flushSize {
			c.db.Cut()
			_ = c.db.Flush() // On a full disk it stays in memory.
		}
	}
	return lost
}

// storedRecords are records read from a file, with the blobs that they name.
type storedRecords struct {
	records []*record.Unverified
	blobs   record.Blobs
	size    int
	damage  error
}

func (s *storedRecords) add(rows *boltstore.Reader, row []byte) {
	r, err := decodeRecord(row)
	if err != nil {
		s.damage = damaged("one of its records cannot be read: %w", err)
		return
	}
	s.records, s.size = append(s.records, r), s.size+int(r.GetInstance().GetBodySize())
	if !r.ByRoot() {
		s.addBlob(rows, r.ChainHash())
	}
	// The card of a record that was over quota is rightly missing.
	if r.Published() && rows.Get(blobsBucket, r.GetInstance().GetBody()) != nil {
		s.addBlob(rows, r.BodyHash())
	}
}

func (s *storedRecords) addBlob(rows *boltstore.Reader, hash record.Hash) {
	if s.blobs == nil {
		s.blobs = make(record.Blobs)
	}
	if s.blobs[hash] != nil {
		return
	}
	if blob := readBlob(rows, hash); blob != nil {
		s.blobs[hash] = blob
	} else {
		s.damage = damaged("a card or a certificate has changed on disk")
	}
}

// readBlob returns a copy of a blob, or nil if it is missing or has changed.
func readBlob(rows *boltstore.Reader, hash record.Hash) []byte {
	if row := rows.Get(blobsBucket, hash[:]); len(row) <= record.MaxBlobSize {
		if blob := bytes.Clone(row); sha256.Sum256(blob) == hash {
			return blob
		}
	}
	return nil
}
