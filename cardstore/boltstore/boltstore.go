// Package boltstore is the cache's file: rows in bbolt, behind a layer of writes that
// are not yet on disk. It knows nothing of what the rows mean.
//
// A reader sees every write that was staged before it began, flushed or not, and never
// waits for the disk to be written. Whatever becomes of the file, no read or write
// crashes the process: it fails with [ErrDamaged], and the owner starts a new file.
package boltstore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/a2a-node/a2a-node/internal/atomicfile"
)

// A Bucket is a table of the file.
type Bucket string

// A DB is one file. Readers may run beside anything. Stage needs one caller at a
// time, and so, apart from it, do the methods that write to the file.
type DB struct {
	path string
	// file is nil until the first write, in a successor.
	file atomic.Pointer[file]
	// replaces is the DB whose path this one has yet to take.
	replaces *DB
	promoted bool
	aside    string

	stageMu sync.Mutex
	staged  atomic.Pointer[layer]
	flushed atomic.Pointer[layer] // the layers that are being written
}

// Open opens the file at path, or makes it, and holds its lock until [DB.Close]. With
// [ErrDamaged] it also returns a DB, from which some rows may be read.
func Open(path string) (*DB, error) {
	before, _ := os.Stat(path)
	f, err := openFile(path)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, errors.Join(err, f.close())
	}
	if err == nil && before != nil && before.Size() == 0 {
		err = f.fail(errors.New("it is empty")) // bbolt takes it for a new one.
	}
	db := &DB{path: path}
	db.file.Store(f)
	return db, err
}

// Path is where the file is.
func (db *DB) Path() string { return db.path }

// A Reader is the rows at one moment. What it returns is valid until it is closed, and
// may be touched only inside [Reader.Guard].
type Reader struct {
	staged, flushed *layer
	file            *file
	tx              *snapshot
}

// Begin starts a read, which the caller must close. If the file cannot be read, only
// the staged rows are found.
func (db *DB) Begin(r *Reader) {
	// In the order in which a row moves, so that none is missed.
	*r = Reader{staged: db.staged.Load()}
	r.flushed = db.flushed.Load()
	for {
		if r.file = db.file.Load(); r.file == nil {
			return
		}
		if r.tx = r.file.read(); r.tx != nil || r.file == db.file.Load() {
			return
		}
	}
}

// Close ends the read. It may be called again.
func (r *Reader) Close() {
	if r.tx != nil {
		r.file.end(r.tx)
		r.tx = nil
	}
}

// Guard runs f, and turns the panics and memory faults with which a damaged file meets
// it into [ErrDamaged].
func (r *Reader) Guard(f func() error) error { return guard(f) }

// Get returns a row, or nil.
func (r *Reader) Get(bucket Bucket, key []byte) []byte {
	for _, l := range [...]*layer{r.staged, r.flushed} {
		if value, ok := l.get(bucket, key); ok {
			return value
		}
	}
	return r.tx.get(bucket, key)
}

// Each visits the rows of a bucket whose keys follow after, in order, until visit
// returns false.
func (r *Reader) Each(bucket Bucket, after []byte, visit func(key, value []byte) bool) error {
	keys := r.flushed.keys(bucket, after, r.staged.keys(bucket, after, nil))
	// visitStaged visits the staged rows before key, or all if it is nil.
	visitStaged := func(key []byte) bool {
		for ; len(keys) > 0 && (key == nil || keys[0] <= string(key)); keys = keys[1:] {
			if value := r.Get(bucket, []byte(keys[0])); value != nil && !visit([]byte(keys[0]), value) {
				return false
			}
			after = []byte(keys[0])
		}
		return true
	}
	more := true
	err := guard(func() error {
		shared := r.tx.cursor(bucket)
		if shared == nil {
			return nil
		}
		var last []byte
		cursor := shared.Bucket().Cursor() // visit may get a row, which moves the shared one.
		for key, value := cursor.Seek(after); key != nil && more; key, value = cursor.Next() {
			// Bad pages can form a loop or give any length.
			if bytes.Compare(key, last) <= 0 || len(key) > bolt.MaxKeySize || int64(len(value)) > r.tx.Size() {
				return fmt.Errorf("%w: its %s are out of order", ErrDamaged, bucket)
			}
			last = key
			more = visitStaged(key) && (bytes.Equal(key, after) || visit(key, value))
		}
		return nil
	})
	if more {
		visitStaged(nil)
	}
	return err
}

// View runs f in a read of its own, guarded.
func (db *DB) View(f func(*Reader) error) error {
	var r Reader
	db.Begin(&r)
	defer r.Close()
	return guard(func() error { return f(&r) })
}

// Successor returns an empty DB that is to replace this one. It writes to a file of its
// own until [DB.Promote].
func (db *DB) Successor() *DB {
	if db.replaces != nil {
		_ = db.file.Load().close() // Its file never took the path, and is made anew.
		db = db.replaces
	}
	return &DB{path: db.path, replaces: db}
}

// Promote has a successor take the path at its next write. The file that is there is
// kept under the name aside, unless that is empty.
func (db *DB) Promote(aside string) { db.promoted, db.aside = true, aside }

// SetAside is where the file that this one replaced has been kept, or "".
func (db *DB) SetAside() string {
	if db.replaces != nil {
		return ""
	}
	return db.aside
}

func (db *DB) draftPath() string { return db.path + ".new" }

func (db *DB) newDraft() (*file, error) {
	_ = os.Remove(db.draftPath()) // One that a crash left behind.
	f, err := openFile(db.draftPath())
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// install moves a draft to the path. The old file is closed last, so that the folder
// is never unlocked.
func (db *DB) install(draft, old *file) error {
	if err := os.Rename(draft.path, db.path); err != nil {
		return err
	}
	draft.path = db.path
	db.file.Store(draft)
	db.replaces = nil
	_ = old.close() // Nothing in it is needed any more.
	return atomicfile.SyncFolder(filepath.Dir(db.path))
}

// writeSuccessor is [DB.Write] until a successor has taken the path.
func (db *DB) writeSuccessor(b *Batch) (err error) {
	draft := db.file.Load()
	if draft == nil {
		if draft, err = db.newDraft(); err != nil {
			return err
		}
		db.file.Store(draft)
	}
	if err := draft.update(b); err != nil || !db.promoted {
		return err
	}
	if err := db.keepAside(os.Link); err != nil {
		return err
	}
	return db.install(draft, db.replaces.file.Load())
}

// keepAside gives the file that is being replaced a second name. It keeps its first, so
// that a crash never leaves the path without a file.
func (db *DB) keepAside(link func(from, to string) error) error {
	if db.aside == "" {
		return nil
	}
	err := link(db.path, db.aside)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		err = copyFile(db.path, db.aside) // The file system has no hard links.
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		db.aside = ""
	case err != nil && !errors.Is(err, fs.ErrExist): // It exists after a try that failed later.
		return err
	}
	return nil
}

// copyFile copies as much as can be read and fits, since a failing or full disk must not
// keep a damaged file in use.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, _ = io.Copy(target, source)
	_ = target.Sync()
	return target.Close()
}

// Close releases the file. What was staged and not flushed is lost.
func (db *DB) Close() error {
	err := db.file.Load().close()
	if db.replaces != nil {
		_ = os.Remove(db.draftPath()) // There may be none.
		err = errors.Join(err, db.replaces.Close())
	}
	return err
}
