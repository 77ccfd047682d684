package boltstore_test

import (
	"path/filepath"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
)

func TestAReadThatOutlastsAWriteHidesItFromNoLaterRead(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "file"))
	write := func(value string) {
		var b boltstore.Batch
		b.Put(bucket, []byte("key"), []byte(value))
		check(t, db.Write(&b))
	}
	write("old")
	check(t, db.View(func(slow *boltstore.Reader) error {
		rows(t, db) // Another read, which ends before the write.
		write("new")
		if got := string(slow.Get(bucket, []byte("key"))); got != "old" {
			t.Errorf("the read under way finds %q, want old", got)
		}
		return nil
	}))
	if got := rows(t, db)["key"]; got != "new" {
		t.Errorf("a later read finds %q, want new", got)
	}
	check(t, db.Close())
}
