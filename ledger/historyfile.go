package ledger

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	fileName = "history.db"
	// A history that is set aside has a dot after its name, and then its group's
	// name or damagedSuffix and the time.
	damagedSuffix = "damaged-"
)

// errMalformed marks content that an undamaged file cannot have.
var errMalformed = errors.New("is malformed")

// A historyFile is a voter's history on disk. It outlives restarts and epochs.
type historyFile struct {
	path string
	db   atomic.Pointer[historyDB]
}

type historyDB struct {
	*bbolt.DB
	guard boltGuard
}

func (db *historyDB) open(options *bbolt.Options) error {
	return db.guard.open(func() (err error) {
		db.DB, err = bbolt.Open(db.guard.path, 0o600, options)
		return err
	})
}

func (db *historyDB) close() error { return db.guard.close(db.Close) }

// openHistoryFile replaces a damaged file with an empty one, which Raft refills.
func openHistoryFile(dir string, now time.Time) (*historyFile, error) {
	if err := prepareFolder(dir); err != nil {
		return nil, err
	}
	f := &historyFile{path: filepath.Join(dir, fileName)}
	err := f.open()
	if isDamage(err) {
		err = f.replace(now)
	}
	return f, err
}

func (f *historyFile) open() error {
	db := &historyDB{guard: boltGuard{path: f.path}}
	if err := db.open(db.guard.options()); err != nil {
		return err
	}
	if err := db.guard.write(func() error { return db.Update(prepare) }); err != nil {
		_ = db.close()
		return fmt.Errorf("cannot use %s: %w", f.path, err)
	}
	f.db.Store(db)
	return nil
}

func (f *historyFile) isDamaged() bool { return f.db.Load().guard.damage.Load() != nil }

// replace sets a damaged file aside, and opens an empty one.
func (f *historyFile) replace(now time.Time) error {
	if db := f.db.Load(); db != nil {
		_ = db.close() // Nothing in it is used again.
	}
	err := os.Rename(f.path, f.path+"."+damagedSuffix+now.UTC().Format("20060102T150405.000"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return f.open()
}

// setAsideFiles lists the files that were set aside under a suffix.
func (f *historyFile) setAsideFiles(suffix string) (paths []string) {
	dir := filepath.Dir(f.path)
	files, _ := os.ReadDir(dir) // A folder that cannot be read fails the voter.
	for _, file := range files {
		if strings.HasPrefix(file.Name(), fileName+"."+suffix) {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

func (f *historyFile) close() error { return f.db.Load().close() }

func prepare(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
	if err != nil {
		return err
	}
	if err := checkFormat("it", string(meta.Get([]byte(formatKey)))); err != nil {
		return err
	}
	for _, name := range append(historyBuckets(), backlogBucket) {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return meta.Put([]byte(formatKey), []byte(format))
}

func openHistoryTx(tx *bbolt.Tx) (historyTx, error) {
	h := historyTx{tx: tx, progress: new(peerv1.Progress)}
	if proto.Unmarshal(h.bucket(metaBucket).Get([]byte(progressKey)), h.progress) != nil {
		return h, fmt.Errorf("its progress %w", errMalformed)
	}
	return h, nil
}

// withHistoryTx adapts do to a transaction, and marks the file as damaged on errMalformed.
func (db *historyDB) withHistoryTx(do func(historyTx) error) func(*bbolt.Tx) error {
	return func(tx *bbolt.Tx) error {
		h, err := openHistoryTx(tx)
		if err == nil {
			err = do(h)
		}
		if errors.Is(err, errMalformed) {
			return db.guard.markDamaged(err)
		}
		return err
	}
}

func (f *historyFile) read(do func(historyTx) error) error {
	db := f.db.Load()
	return db.guard.read(func() error { return db.View(db.withHistoryTx(do)) })
}

// write saves the transaction's progress together with what do has changed.
func (f *historyFile) write(do func(historyTx) error) error {
	db := f.db.Load()
	update := db.withHistoryTx(func(h historyTx) error {
		if err := do(h); err != nil {
			return err
		}
		progress, err := proto.Marshal(h.progress)
		if err != nil {
			return err
		}
		return h.bucket(metaBucket).Put([]byte(progressKey), progress)
	})
	return db.guard.write(func() error { return db.Update(update) })
}

func (f *historyFile) progress() (progress *peerv1.Progress, err error) {
	err = f.read(func(h historyTx) error {
		progress = h.progress
		return nil
	})
	return progress, err
}

// entries yields the history after an entry, as far as it had come at end. It reads a
// batch at a time, so a slow reader holds no transaction open.
func (f *historyFile) entries(about subject, after uint64, end *peerv1.Progress) iter.Seq2[*peerv1.Entry, error] {
	return func(yield func(*peerv1.Entry, error) bool) {
		for next := after + 1; ; {
			var page []*peerv1.Entry
			err := f.read(func(h historyTx) (err error) {
				if h.progress.GetGroup() != end.GetGroup() {
					return unavailable("the ledger began a new epoch while its history was being read")
				}
				page, err = h.page(about, next, end.GetEntries())
				return err
			})
			if err != nil {
				yield(nil, err)
			}
			if len(page) == 0 {
				return
			}
			for _, entry := range page {
				next = entry.GetIndex() + 1
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}
