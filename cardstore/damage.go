package cardstore

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
)

// errDamaged marks a failure that only a new file can mend.
var errDamaged = errors.New("the file is damaged")

// guard runs f, and turns the panics and memory faults with which bbolt meets a
// bad page into [errDamaged].
func (d *disk) guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
			d.damage, d.wedged = err, true
		}
	}()
	return f()
}

// checkPages checks that used and free pages add up to the file. Reading needs
// neither a page's length nor the free list, but a write trusts both. bbolt's own
// check runs in a goroutine, where [disk.guard] cannot reach.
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
		return fmt.Errorf("%w: its pages do not add up", errDamaged)
	}
	return nil
}

// checkFile notices damage to the open file. A write to one that was cut or deleted
// could be gone at the next start, and a bad page length would exhaust memory.
func (d *disk) checkFile(tx *bolt.Tx) error {
	if info, err := d.file.Stat(); err == nil && info.Size() < tx.Size() {
		return fmt.Errorf("%w: it has been cut short", errDamaged)
	}
	if !d.inPlace() {
		return fmt.Errorf("%w: it has been deleted or replaced", errDamaged)
	}
	// Looking at every page is too slow for each write, so it is done when another
	// hand has been here.
	if !d.modified().Equal(d.written) {
		return checkPages(tx)
	}
	return nil
}

func (d *disk) modified() time.Time {
	if info, err := d.file.Stat(); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// inPlace reports whether the path still leads to the file that is open.
func (d *disk) inPlace() bool {
	open, openErr := d.file.Stat()
	named, namedErr := os.Stat(d.path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}

// replaceFile sets a damaged file aside and writes a new one from memory.
func (s *Store) replaceFile() error {
	damage, aside := s.disk.damage, s.disk.asideName(s.now())
	if err := s.disk.rewrite(s.everything(), aside); err != nil {
		return fmt.Errorf("cannot replace the damaged %s: %w", s.disk.path, err)
	}
	if s.SetAside() == aside {
		s.log.Warn("the cache was damaged; it has been set aside and will refill from peers", "kept_as", aside, "error", damage)
	} else {
		s.log.Warn("the cache was deleted; it has been written again", "path", s.disk.path)
	}
	return nil
}

// SetAside is the path to which a damaged file was last moved since [Open], or "".
func (s *Store) SetAside() string {
	if aside := s.disk.aside.Load(); aside != nil {
		return *aside
	}
	return ""
}
