package cardstore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// FileName is the cache's file in the data folder.
	FileName = "cache.db"

	formatVersion = "1"
)

// A bucket is a table of the file.
type bucket string

const (
	metaBucket    bucket = "meta"    // format, fleet, presence
	recordsBucket bucket = "records" // record id to SignedRecord
	blobsBucket   bucket = "blobs"   // hash to blob
	postedBucket  bucket = "posted"  // agent name to Posted
)

// rows are values by bucket and key. In a write, a nil value deletes.
type rows map[bucket]map[string][]byte

func newRows() rows {
	return rows{metaBucket: {}, recordsBucket: {}, blobsBucket: {}, postedBucket: {}}
}

// A disk is the bbolt file. It knows rows and nothing of what they mean.
type disk struct {
	path string
	db   *bolt.DB
	file *os.File // the one under db
	// written is the file's modification time after our last write.
	written time.Time
	// damage, once set, is the answer to every write until the file is rewritten.
	damage error
	// wedged is set once bbolt has panicked, since it may then hold its locks for ever.
	wedged bool
	// aside is where the latest damaged file went. Status reads it, and waits for no write.
	aside atomic.Pointer[string]
}

func (d *disk) open() error {
	options := &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistMapType}
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		d.file, err = os.OpenFile(name, flag, mode)
		return d.file, err
	}
	err := d.guard(func() (err error) {
		d.db, err = bolt.Open(d.path, 0o600, options)
		return err
	})
	_, fromPath := errors.AsType[*fs.PathError](err)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	// A node that rewrites its file lets go of the old one's lock.
	case errors.Is(err, bolterrors.ErrTimeout), err == nil && !d.inPlace():
		return Errorf(ErrLocked, "the data folder %s is in use by another node", filepath.Dir(d.path))
	case err == nil || fromPath || fromSystem || errors.Is(err, errDamaged):
		return err
	default:
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
}

// read opens the file and returns its rows. With [errDamaged] it returns those
// that could be read.
func (d *disk) read() (rows, error) {
	all := newRows()
	before, _ := os.Stat(d.path)
	if err := d.open(); err != nil {
		return all, err
	}
	if before != nil && before.Size() == 0 {
		return all, fmt.Errorf("%w: it is empty", errDamaged) // bbolt takes it for a new one.
	}
	err := d.view(checkPages)
	for name, values := range all {
		err = cmp.Or(d.view(func(tx *bolt.Tx) error { return readBucket(tx, name, values) }), err)
	}
	return all, err
}

func (d *disk) view(f func(*bolt.Tx) error) error {
	return d.guard(func() error { return d.db.View(f) })
}

func readBucket(tx *bolt.Tx, name bucket, into map[string][]byte) error {
	b := tx.Bucket([]byte(name))
	if b == nil {
		// The first write makes all the buckets.
		if other, _ := tx.Cursor().First(); other != nil {
			return fmt.Errorf("%w: its %s are missing", errDamaged, name)
		}
		return nil
	}
	var last []byte
	return b.ForEach(func(key, value []byte) error {
		// Bad pages can form a loop or give any length.
		if bytes.Compare(key, last) <= 0 || len(key) > bolt.MaxKeySize || int64(len(value)) > tx.Size() {
			return fmt.Errorf("%w: its %s are out of order", errDamaged, name)
		}
		into[string(key)], last = bytes.Clone(value), key
		return nil
	})
}

// write applies changes in one transaction, and returns once they are durable.
func (d *disk) write(changes rows) error {
	if d.damage != nil {
		return d.damage
	}
	err := d.view(d.checkFile)
	if err == nil {
		err = d.guard(func() error { return writeRows(d.db, changes) })
	}
	if errors.Is(err, errDamaged) {
		d.damage = err
	}
	d.written = d.modified()
	return err
}

func writeRows(db *bolt.DB, changes rows) error {
	return db.Update(func(tx *bolt.Tx) error {
		for name, values := range changes {
			b, err := tx.CreateBucketIfNotExists([]byte(name))
			if err != nil {
				return fmt.Errorf("%w: %w", errDamaged, err)
			}
			// In order, since bbolt splits a page only at commit, and inserting
			// into the middle of an overgrown one takes quadratic time.
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if err := writeRow(b, []byte(key), values[key]); err != nil {
					return fmt.Errorf("%w: %w", errDamaged, err)
				}
			}
		}
		return nil
	})
}

func writeRow(b *bolt.Bucket, key, value []byte) error {
	switch {
	case value == nil:
		return b.Delete(key)
	case len(value) > 0 && bytes.Equal(b.Get(key), value):
		return nil
	default:
		return b.Put(key, value)
	}
}

// sparse reports whether most of the file is free space, which bbolt reuses but
// never gives back.
func (d *disk) sparse() (sparse bool) {
	free := int64(d.db.Stats().FreeAlloc)
	_ = d.view(func(tx *bolt.Tx) error {
		sparse = free >= minCompaction && 4*free > 3*tx.Size()
		return nil
	})
	return sparse
}

// release lets go of the pages that bbolt has mapped. Memory has a copy of every
// row, so only a write needs them again, and it needs few. A damaged file may claim
// more pages than are mapped, and the memory past them is not its to release.
func (d *disk) release() {
	if d.db != nil && d.damage == nil {
		_ = d.view(releasePages) // They are merely kept.
	}
}

// rewrite replaces the file with one that holds all. The old file is kept under
// the name aside, unless that is empty.
func (d *disk) rewrite(all rows, aside string) error {
	draft := d.path + ".new"
	_ = os.Remove(draft) // One that a crash left behind.
	next := disk{path: draft}
	err := next.open()
	if err == nil {
		err = next.write(all)
	}
	if err == nil && aside != "" {
		if err = os.Rename(d.path, aside); errors.Is(err, fs.ErrNotExist) {
			aside, err = "", nil
		}
	}
	if err == nil {
		err = os.Rename(draft, d.path)
	}
	if err != nil {
		return errors.Join(err, next.close(), os.Remove(draft))
	}
	_ = d.close() // Nothing in the old file is needed any more.
	d.db, d.file, d.damage, d.wedged = next.db, next.file, nil, false
	if aside != "" {
		d.aside.Store(&aside)
	}
	return syncFolder(filepath.Dir(d.path))
}

func (d *disk) asideName(now time.Time) string {
	return d.path + ".damaged-" + now.UTC().Format("20060102T150405.000")
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (d *disk) close() error {
	switch {
	case d.wedged:
		return d.file.Close() // Its mapping stays until the process ends.
	case d.db == nil:
		return nil
	default:
		return d.guard(d.db.Close)
	}
}
