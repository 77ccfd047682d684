package boltstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
)

// A full disk can fail the flush that ends a rebuild, and still take a small write.
func TestASuccessorTakesThePathOnlyWithAllThatWasCut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.db")
	old, err := boltstore.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var copied, later boltstore.Batch
	copied.Put("rows", []byte("copied"), []byte("1"))
	later.Put("rows", []byte("later"), []byte("2"))
	successor := old.Successor()
	successor.Stage(&copied)
	successor.Promote("")
	successor.Cut()
	if err := errors.Join(successor.Write(&later), successor.Close()); err != nil {
		t.Fatal(err)
	}

	reopened, err := boltstore.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	err = reopened.View(func(rows *boltstore.Reader) error {
		for _, key := range []string{"copied", "later"} {
			if rows.Get("rows", []byte(key)) == nil {
				t.Errorf("the row %s is lost", key)
			}
		}
		return nil
	})
	if err := errors.Join(err, reopened.Close()); err != nil {
		t.Fatal(err)
	}
}

// A crash can come after the damaged file was set aside, and before the new one takes its path.
func TestAnInterruptedReplacementLeavesTheOldFileInPlace(t *testing.T) {
	t.Run("with hard links", func(t *testing.T) { interruptReplacement(t, os.Link) })
	t.Run("without", func(t *testing.T) {
		interruptReplacement(t, func(_, _ string) error { return errors.ErrUnsupported })
	})
}

func interruptReplacement(t *testing.T, link func(from, to string) error) {
	path := filepath.Join(t.TempDir(), "cache.db")
	old, err := boltstore.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var posted boltstore.Batch
	posted.Put("rows", []byte("posted"), []byte("1"))
	if err := old.Write(&posted); err != nil {
		t.Fatal(err)
	}
	successor := old.Successor()
	successor.Promote(path + ".damaged")
	if err := errors.Join(successor.KeepAside(link), successor.Close()); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{path, path + ".damaged"} {
		db, err := boltstore.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		err = db.View(func(rows *boltstore.Reader) error {
			if rows.Get("rows", []byte("posted")) == nil {
				t.Errorf("%s has lost its row", filepath.Base(name))
			}
			return nil
		})
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
	}
}
