package cardstore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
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

// errDamaged marks a failure that only a new file can mend.
var errDamaged = errors.New("the file is damaged")

// A disk is the bbolt file. It knows rows and nothing of what they mean.
type disk struct {
	path string
	db   *bolt.DB
}

// guard runs f, and turns the panics and memory faults with which bbolt meets a
// bad page into [errDamaged].
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return f()
}

func openBolt(path string) (db *bolt.DB, err error) {
	err = guard(func() error {
		db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistMapType})
		return err
	})
	_, fromPath := errors.AsType[*fs.PathError](err)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, Errorf(ErrLocked, "the data folder %s is in use by another node", filepath.Dir(path))
	case err == nil || fromPath || fromSystem || errors.Is(err, errDamaged):
		return db, err
	default:
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
}

// read opens the file and returns its rows. With [errDamaged] it returns those
// that could be read.
func (d *disk) read() (rows, error) {
	all := newRows()
	var err error
	if d.db, err = openBolt(d.path); err != nil {
		return all, err
	}
	for name, values := range all {
		err = errors.Join(err, guard(func() error {
			return d.db.View(func(tx *bolt.Tx) error { return readBucket(tx, name, values) })
		}))
	}
	return all, err
}

func readBucket(tx *bolt.Tx, name bucket, into map[string][]byte) error {
	b := tx.Bucket([]byte(name))
	if b == nil {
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
	return guard(func() error { return writeRows(d.db, changes) })
}

func writeRows(db *bolt.DB, changes rows) error {
	return db.Update(func(tx *bolt.Tx) error {
		for name, values := range changes {
			b, err := tx.CreateBucketIfNotExists([]byte(name))
			if err != nil {
				return err
			}
			// In order, since bbolt splits a page only at commit, and inserting
			// into the middle of an overgrown one takes quadratic time.
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if err := writeRow(b, []byte(key), values[key]); err != nil {
					return err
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
	_ = d.db.View(func(tx *bolt.Tx) error {
		sparse = free >= minCompaction && 4*free > 3*tx.Size()
		return nil
	})
	return sparse
}

// rewrite replaces the file with one that holds all. The old file is kept under
// the name aside, unless that is empty.
func (d *disk) rewrite(all rows, aside string) error {
	draft := d.path + ".new"
	_ = os.Remove(draft) // One that a crash left behind.
	db, err := openBolt(draft)
	if err != nil {
		return err
	}
	err = writeRows(db, all)
	if err == nil && aside != "" {
		err = os.Rename(d.path, aside)
	}
	if err == nil {
		err = os.Rename(draft, d.path)
	}
	if err != nil {
		return errors.Join(err, db.Close(), os.Remove(draft))
	}
	_ = d.close() // Nothing in the old file is needed any more.
	d.db = db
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
	if d.db == nil {
		return nil
	}
	return guard(d.db.Close)
}
