package ledger

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	fileName  = "history.db"
	formatKey = "format"
	format    = "1"
)

// A file is a voter's history on disk. It outlives restarts and epochs.
type file struct{ db *bbolt.DB }

func openFile(dir string) (*file, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout})
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w\n  if it is damaged, move it away: it is made again from Raft's log", path, err)
	}
	if err := db.Update(prepare); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	return &file{db}, nil
}

func prepare(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
	if err != nil {
		return err
	}
	if has := meta.Get([]byte(formatKey)); has != nil && string(has) != format {
		return fmt.Errorf("it has format %.20q, and this version reads format %s\n  run the version that wrote it", has, format)
	}
	for _, name := range historyBuckets() {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return meta.Put([]byte(formatKey), []byte(format))
}

func openBook(tx *bbolt.Tx) (book, error) {
	b := book{tx: tx, progress: new(peerv1.Progress)}
	return b, proto.Unmarshal(b.bucket(metaBucket).Get([]byte(progressKey)), b.progress)
}

func (f *file) read(do func(book) error) error {
	return f.db.View(func(tx *bbolt.Tx) error {
		b, err := openBook(tx)
		if err != nil {
			return err
		}
		return do(b)
	})
}

// write saves the book's progress together with what do has changed.
func (f *file) write(do func(book) error) error {
	return f.db.Update(func(tx *bbolt.Tx) error {
		b, err := openBook(tx)
		if err != nil {
			return err
		}
		if err := do(b); err != nil {
			return err
		}
		progress, err := proto.Marshal(b.progress)
		if err != nil {
			return err
		}
		return b.bucket(metaBucket).Put([]byte(progressKey), progress)
	})
}

func (f *file) progress() (progress *peerv1.Progress, err error) {
	err = f.read(func(b book) error {
		progress = b.progress
		return nil
	})
	return progress, err
}

// entries yields the history as far as it had come at end. It reads a batch at a
// time, so a slow reader holds no transaction open.
func (f *file) entries(agent string, end *peerv1.Progress) iter.Seq2[*peerv1.Entry, error] {
	return func(yield func(*peerv1.Entry, error) bool) {
		for next := uint64(1); ; {
			var page []*peerv1.Entry
			err := f.read(func(b book) (err error) {
				if b.progress.GetGroup() != end.GetGroup() {
					return unavailable("the ledger began a new epoch while its history was being read")
				}
				page, err = b.page(agent, next, end.GetEntries())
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
