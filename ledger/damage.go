package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// A damageError says that a file's content is wrong, so that to try again is no use.
type damageError struct {
	path  string
	cause error
}

func (e *damageError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.path, e.cause) }

func isDamage(err error) bool {
	_, ok := errors.AsType[*damageError](err)
	return ok
}

// asDamage classes a failure to read path as damage, unless it may be temporary or the
// file is a later version's.
func asDamage(path string, err error) error {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil, isDamage(err), errors.Is(err, errOtherFormat):
		return err
	case fromSystem && !errors.Is(err, fs.ErrNotExist), errors.Is(err, bolterrors.ErrTimeout), errors.Is(err, bolterrors.ErrVersionMismatch):
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	return &damageError{path, err}
}

// A boltGuard keeps a damaged bbolt file from ending the process, and lookups with
// it. bbolt maps the file and trusts it, so it meets damage with a panic or a
// memory fault. After the first, every call fails without touching the file.
type boltGuard struct {
	path   string
	file   *os.File
	size   atomic.Int64 // the largest seen; bbolt never shrinks a file
	damage atomic.Pointer[damageError]
	// After a panic bbolt may hold its locks for ever, so writers wait here instead.
	writing  sync.Mutex
	panicked atomic.Bool
}

// options are those with which bbolt must open the file.
func (g *boltGuard) options() *bbolt.Options {
	return &bbolt.Options{Timeout: lockTimeout, OpenFile: func(name string, flag int, mode fs.FileMode) (*os.File, error) {
		file, err := os.OpenFile(name, flag, mode)
		// bbolt opens the target of a copy this way too.
		if g.file == nil {
			g.file = file
		}
		return file, err
	}}
}

// open checks the file, if there is one, and calls open to open it with g's options.
func (g *boltGuard) open(open func() error) error {
	err := g.catch(g.checkWhole)
	if err == nil {
		err = g.catch(open)
	}
	if g.panicked.Load() && g.file != nil {
		_ = g.file.Close()
	}
	return asDamage(g.path, err)
}

// checkWhole checks that the file has all the pages that its header counts.
func (g *boltGuard) checkWhole() error {
	info, err := os.Stat(g.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Size() == 0:
		return errors.New("it is empty") // bbolt would take it for a new one.
	}
	db, err := bbolt.Open(g.path, 0, &bbolt.Options{Timeout: lockTimeout, ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	g.size.Store(info.Size())
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return errCutShort
		}
		return nil
	})
}

var errCutShort = errors.New("it has been cut short")

func (g *boltGuard) catch(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			g.panicked.Store(true)
			err = g.markDamaged(fmt.Errorf("%.200v", cause))
		}
	}()
	return do()
}

// markDamaged marks the file as damaged, and returns the first damage that was found.
func (g *boltGuard) markDamaged(cause error) error {
	g.damage.CompareAndSwap(nil, &damageError{g.path, cause})
	return g.damage.Load()
}

func (g *boltGuard) read(do func() error) error {
	if damage := g.damage.Load(); damage != nil {
		return damage
	}
	seen := g.size.Load()
	if info, err := g.file.Stat(); err == nil {
		if info.Size() < seen {
			return g.markDamaged(errCutShort)
		}
		g.size.CompareAndSwap(seen, info.Size())
	}
	return g.catch(do)
}

func (g *boltGuard) write(do func() error) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	return g.read(do)
}

func (g *boltGuard) close(closeDB func() error) error {
	if g.panicked.Load() {
		return g.file.Close() // Its mapping stays until the process ends.
	}
	return g.catch(closeDB)
}
