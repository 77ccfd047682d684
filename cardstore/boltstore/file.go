package boltstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/a2a-node/a2a-node/internal/fault"
)

// ErrDamaged marks a failure that only a new file can mend.
var ErrDamaged = errors.New("the file is damaged")

const (
	lockTimeout = time.Second
	// mappingSize is address space and not memory. The file never outgrows it, since
	// mapping it again would have every reader wait for the slowest.
	mappingSize = 16 << 30
	growthStep  = 256 << 10
)

// A file is one open bbolt file.
type file struct {
	path string
	db   *bolt.DB
	os   *os.File // the one under db
	// written is the modification time after our last write, or zero before the first.
	written time.Time
	// damage, once set, is the answer to every write.
	damage atomic.Pointer[error]

	// bbolt reads the file's first pages under a lock that a fault there never releases.
	// So transactions begin and end under mu, and none does once one has been wedged.
	mu             sync.Mutex
	wedged, closed bool
	idle           []*snapshot
	writes         int
	// reading is held, shared, by each read under way.
	reading sync.RWMutex
}

// guard turns the panics and memory faults with which bbolt meets a bad page, and
// any code a row that makes no sense, into [ErrDamaged].
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return f()
}

func openFile(path string) (*file, error) {
	f := &file{path: path}
	// Each commit writes the free pages in order. As a map they would have to be sorted first.
	options := &bolt.Options{Timeout: lockTimeout, FreelistType: bolt.FreelistArrayType, InitialMmapSize: mappingSize}
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		f.os, err = os.OpenFile(name, flag, mode)
		return f.os, err
	}
	err := guard(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, options)
		return err
	})
	_, fromPath := errors.AsType[*fs.PathError](err)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	// A node that rewrites its file lets go of the old one's lock.
	case errors.Is(err, bolterrors.ErrTimeout), err == nil && !f.inPlace():
		return f, fault.Errorf(fault.ErrLocked, "the data folder %s is in use by another node", filepath.Dir(path))
	case fromPath || fromSystem:
		return f, err
	case err != nil:
		f.wedged = true
		return f, f.fail(err)
	}
	f.db.AllocSize = growthStep
	return f, nil
}

// fail marks the file as damaged.
func (f *file) fail(cause error) error {
	if !errors.Is(cause, ErrDamaged) {
		cause = fmt.Errorf("%w: %w", ErrDamaged, cause)
	}
	f.damage.CompareAndSwap(nil, &cause)
	return cause
}

// begin returns nil if the file is closed or cannot be read. It needs mu.
func (f *file) begin(writable bool) (tx *bolt.Tx) {
	if f.wedged || f.closed {
		return nil
	}
	err := guard(func() (err error) {
		tx, err = f.db.Begin(writable)
		return err
	})
	if errors.Is(err, ErrDamaged) {
		f.wedged = true
		_ = f.fail(err)
	}
	return tx
}

// update applies a batch in one transaction, and returns once that is durable.
func (f *file) update(b *Batch) error {
	if err := f.check(); err != nil {
		return err
	}
	f.mu.Lock()
	f.dropSnapshots() // They would keep this write from using the pages that the last one freed.
	tx := f.begin(true)
	f.mu.Unlock()
	if tx == nil {
		return errors.Join(bolterrors.ErrDatabaseNotOpen, f.check())
	}
	err := guard(func() error {
		if tx.Size()+int64(b.count*tx.DB().Info().PageSize+b.size)*4 > mappingSize {
			return errors.Join(fmt.Errorf("the cache is at its limit of %d GiB", mappingSize>>30), tx.Rollback())
		}
		if err := errors.Join(b.write(tx), stamp(tx)); err != nil {
			return errors.Join(f.fail(err), tx.Rollback())
		}
		return tx.Commit()
	})
	f.mu.Lock()
	f.wedged = f.wedged || errors.Is(err, ErrDamaged) // It may hold its locks for ever.
	f.dropSnapshots()
	f.mu.Unlock()
	if errors.Is(err, ErrDamaged) {
		return f.fail(err)
	}
	f.written = f.modified()
	return err
}

// Check notices damage to the open file. It needs the writer's turn.
func (db *DB) Check() error {
	if f := db.file.Load(); f != nil && !f.written.IsZero() {
		return f.check()
	}
	return nil
}

// check comes before each write. One to a file that was cut or deleted could be gone
// at the next start, and a bad page length would exhaust memory.
func (f *file) check() error {
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	tx := f.read()
	if tx == nil {
		if damage := f.damage.Load(); damage != nil {
			return *damage
		}
		return nil
	}
	defer f.end(tx)
	info, err := f.os.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() < tx.Size():
		return f.fail(errors.New("it has been cut short"))
	case !f.inPlace():
		return f.fail(errors.New("it has been deleted or replaced"))
	case info.ModTime().Equal(f.written):
		return nil
	}
	// Looking at every page is slow, so it is done only when another process may have written.
	if err := guard(func() error { return checkPages(tx.Tx) }); err != nil {
		return f.fail(err)
	}
	f.written = info.ModTime()
	return nil
}

// checkPages checks that used and free pages add up to the file. Reading needs
// neither a page's length nor the free list, but a write trusts both. bbolt's own
// check runs in a goroutine, where [guard] cannot reach.
func checkPages(tx *bolt.Tx) error {
	const metaPages = 2
	end := int(tx.Size()) / tx.DB().Info().PageSize
	id, free := metaPages, 0
	for id < end {
		page, err := tx.Page(id)
		switch {
		case err != nil:
			return err
		case page.Type == "free":
			id, free = id+1, free+1
		default:
			id += 1 + page.OverflowCount
		}
	}
	if stats := tx.DB().Stats(); id != end || free != stats.FreePageN+stats.PendingPageN {
		return errors.New("its pages do not add up")
	}
	return nil
}

func (f *file) modified() time.Time {
	if info, err := f.os.Stat(); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// inPlace reports whether the path still leads to the file that is open.
func (f *file) inPlace() bool {
	open, openErr := f.os.Stat()
	named, namedErr := os.Stat(f.path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}

func (f *file) sparse() bool {
	tx := f.read()
	if tx == nil {
		return false
	}
	defer f.end(tx)
	free := int64(f.db.Stats().FreeAlloc)
	return free >= minCompaction && 4*free > 3*tx.Size()
}

// close waits for the reads under way.
func (f *file) close() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	f.closed = true
	f.dropSnapshots()
	f.mu.Unlock()
	f.reading.Lock()
	defer f.reading.Unlock()
	switch {
	case f.wedged:
		_ = f.os.Close() // bbolt may have closed it. Its mapping stays until the process ends.
		return nil
	case f.db == nil:
		return nil
	}
	return guard(f.db.Close)
}
