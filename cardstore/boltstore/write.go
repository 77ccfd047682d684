package boltstore

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

// Every write leaves its transaction's number in stampBucket. A release that does not
// know of that bucket writes without it, and so shows that it has been there.
const stampBucket Bucket = "stamp"

const stampKey = "transaction"

const (
	// minCompaction is the least free space for which the file is rewritten.
	minCompaction = 1 << 20
	// copySize is how much one transaction of a compaction holds in memory.
	copySize = 4 << 20
	// fillPercent is how full a page is left when it is split. Most rows never change.
	fillPercent = 0.9
)

// Stamped reports whether the last write to the file was made by this package.
func (r *Reader) Stamped() bool {
	return r.tx != nil && string(r.Get(stampBucket, []byte(stampKey))) == strconv.Itoa(r.tx.ID())
}

// Empty reports whether the file has no bucket.
func (r *Reader) Empty() bool {
	if r.tx == nil {
		return true
	}
	name, _ := r.tx.Cursor().First()
	return name == nil
}

// Has reports whether the file has a bucket.
func (r *Reader) Has(bucket Bucket) bool { return r.tx.cursor(bucket) != nil }

// Write applies a batch in one transaction, ahead of what is staged, and returns once
// that is durable.
func (db *DB) Write(b *Batch) error {
	// A successor's write replaces the old file, so the rows copied from that go first.
	if db.replaces != nil {
		if err := db.Flush(); err != nil {
			return err
		}
	}
	return db.write(b)
}

func (db *DB) write(b *Batch) error {
	if db.replaces != nil {
		return db.writeSuccessor(b)
	}
	return db.file.Load().update(b)
}

func (b *Batch) write(tx *bolt.Tx) error {
	for name, rows := range b.rows {
		bucket, err := tx.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		bucket.FillPercent = fillPercent
		// In order, since bbolt splits a page only at commit, and inserting
		// into the middle of an overgrown one takes quadratic time.
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			if err := writeRow(bucket, []byte(key), rows[key]); err != nil {
				return err
			}
		}
	}
	return nil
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

func stamp(tx *bolt.Tx) error {
	b, err := tx.CreateBucketIfNotExists([]byte(stampBucket))
	if err != nil {
		return err
	}
	return b.Put([]byte(stampKey), []byte(strconv.Itoa(tx.ID())))
}

// Compact rewrites the file if three quarters of it are free space, which bbolt reuses
// but never gives back.
func (db *DB) Compact() error {
	old := db.file.Load()
	if db.replaces != nil || !old.sparse() {
		return nil
	}
	draft, err := db.newDraft()
	if err != nil {
		return err
	}
	err = guard(func() error { return bolt.Compact(draft.db, old.db, copySize) })
	if err == nil {
		err = draft.update(new(Batch))
	}
	if err == nil {
		err = db.install(draft, old)
	}
	if err != nil && db.file.Load() == old {
		return errors.Join(err, draft.close(), os.Remove(draft.path))
	}
	return err
}
