package boltstore_test

import (
	"errors"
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
