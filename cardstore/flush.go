package cardstore

import (
	"errors"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/lasterror"
)

// Flush writes all that memory holds and the file does not, and replaces a damaged file.
func (s *Store) Flush() error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	return s.flush()
}

// flush needs diskMu.
func (s *Store) flush() error {
	c := s.contents.Load()
	if c.noteDamage(c.db.Check()); c.damage.Load() == nil {
		if err := s.write(c); c.damage.Load() == nil {
			return err
		}
	}
	if damage := *c.damage.Load(); s.cfg.Now().Sub(s.rebuiltAt).Abs() < rebuildInterval {
		return s.noteWrite(c, damage)
	}
	s.rebuiltAt = s.cfg.Now()
	s.rebuild(c)
	return s.write(s.contents.Load())
}

func (s *Store) write(c *contents) error {
	s.writeMu.Lock()
	s.cut(c)
	s.writeMu.Unlock()
	if c.db.Unflushed() == 0 {
		return nil
	}
	if err := s.noteWrite(c, c.db.Flush()); err != nil {
		return err
	}
	if aside := c.db.SetAside(); aside != "" && aside != s.SetAside() {
		s.aside.Store(&aside)
		s.cfg.Log.Warn("the damaged cache has been set aside, and what it lost will refill from peers", "kept_as", aside)
	}
	if err := c.db.Compact(); err != nil {
		s.cfg.Log.Debug("cannot compact the cache", "error", err)
	}
	return nil
}

// cut stages the index as it is now, so that the next write leaves a file that is whole.
// It needs writeMu.
func (s *Store) cut(c *contents) {
	var b boltstore.Batch
	if now := c.now(); c.presence.SaveDue(now) {
		stored := c.presence.Snapshot(now)
		stored.Synced = s.synced.Load()
		c.presence.MarkSaved(now)
		b.Put(metaBucket, []byte(presenceKey), encode(stored))
	}
	if s.purges.unsaved.Swap(false) {
		b.Put(metaBucket, []byte(purgesKey), s.purges.encode())
	}
	s.savedKeys = s.putKeys(&b)
	c.putDepartures(&b)
	if c.dirty {
		for _, page := range c.table.TakeDirtyPages() {
			if data := c.table.EncodePage(page); len(data) > 0 {
				b.Put(pagesBucket, numberKey(page), withChecksum(data))
			} else {
				b.Delete(pagesBucket, numberKey(page))
			}
		}
		m := manifest{Version: indexVersion}
		m.Slots, m.Cards, m.Instances, m.Residents = c.table.Sizes()
		b.Put(metaBucket, []byte(indexKey), m.encode(c.catalog.Parts()))
		s.putLabels(&b)
		c.putFloors(&b)
		c.dirty = false
	}
	c.db.Stage(&b)
	c.db.Cut()
}

// putLabels says what the file is, and makes the buckets that every release expects.
func (s *Store) putLabels(b *boltstore.Batch) {
	for _, bucket := range sourceBuckets {
		b.Make(bucket)
	}
	b.Put(metaBucket, []byte(formatKey), []byte(formatVersion))
	b.Put(metaBucket, []byte(fleetKey), []byte(s.cfg.Fleet.ID()))
	b.Put(metaBucket, []byte(fleetNameKey), []byte(s.cfg.Fleet.Name()))
}

// noteWrite takes the result of a write, and keeps [Store.DiskError] current.
func (s *Store) noteWrite(c *contents, err error) error {
	if err == nil {
		if s.diskErr.Set(nil) == lasterror.Recovered {
			s.cfg.Log.Info("the disk works again")
		}
		return nil
	}
	first := c.noteDamage(err)
	err = fault.Errorf(fault.ErrStorage, "cannot write to the data folder %s: %w\n  free some space there; lookups go on meanwhile", s.cfg.Dir, err)
	// New damage is about to be mended.
	if !first && s.diskErr.Set(err) == lasterror.Failed {
		s.cfg.Log.Error("the disk is failing", "error", err)
	}
	return err
}

// noteDamage has the next flush replace the file, if err says that it is damaged. It
// reports whether that is news.
func (c *contents) noteDamage(err error) (first bool) {
	return errors.Is(err, boltstore.ErrDamaged) && c.damage.CompareAndSwap(nil, new(err))
}

// DiskError is the error of the last write, or nil if that succeeded.
func (s *Store) DiskError() error { return s.diskErr.Err() }

// SetAside is the path to which a damaged file was last moved since [Open], or "".
func (s *Store) SetAside() string {
	if aside := s.aside.Load(); aside != nil {
		return *aside
	}
	return ""
}

// Close writes what is left and releases the data folder.
func (s *Store) Close() error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	s.change(func(c *contents) { c.presence.MarkUnsaved() })
	s.rebuiltAt = time.Time{}
	err := s.flush()
	return errors.Join(err, s.contents.Load().db.Close())
}
