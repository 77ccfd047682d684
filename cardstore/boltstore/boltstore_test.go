package boltstore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
)

const bucket boltstore.Bucket = "rows"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *boltstore.DB {
	t.Helper()
	db, err := boltstore.Open(path)
	check(t, err)
	return db
}

func rows(t *testing.T, db *boltstore.DB) map[string]string {
	t.Helper()
	all, last := make(map[string]string), ""
	check(t, db.View(func(r *boltstore.Reader) error {
		return r.Each(bucket, nil, func(key, value []byte) bool {
			if string(key) <= last || string(r.Get(bucket, key)) != string(value) {
				t.Errorf("%q follows %q, with %q", key, last, value)
			}
			all[string(key)], last = string(value), string(key)
			return true
		})
	}))
	return all
}

func TestReadersSeeWhatIsStagedAndARestartWhatWasCut(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "file"), rand.New(rand.NewPCG(1, 1))
	db := open(t, path)
	staged, cut, durable := map[string]string{}, map[string]string{}, map[string]string{}
	for step := range 600 {
		var b boltstore.Batch
		switch key := fmt.Sprint(random.IntN(30)); random.IntN(12) {
		case 0:
			db.Cut()
			cut = maps.Clone(staged)
		case 1:
			check(t, db.Flush())
			durable = maps.Clone(cut)
		case 2:
			check(t, db.Close())
			db, staged, cut = open(t, path), maps.Clone(durable), maps.Clone(durable)
		case 3, 4, 5:
			b.Delete(bucket, []byte(key))
			delete(staged, key)
		default:
			staged[key] = fmt.Sprint(step)
			b.Put(bucket, []byte(key), []byte(staged[key]))
		}
		db.Stage(&b)
		db.Join()
		if got := rows(t, db); !maps.Equal(got, staged) {
			t.Fatalf("at step %d:\n got %v\nwant %v", step, got, staged)
		}
	}
	check(t, db.Close())
}

func TestCompactingUnderReadersLosesNoRowAndGivesSpaceBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	db := open(t, path)
	defer db.Close()
	var kept, fill, empty boltstore.Batch
	kept.Put(bucket, []byte("kept"), []byte("value"))
	for i := range 100 {
		fill.Put("spare", fmt.Append(nil, i), []byte(strings.Repeat("x", 100<<10)))
		empty.Delete("spare", fmt.Append(nil, i))
	}
	for _, b := range []*boltstore.Batch{&kept, &fill, &empty} {
		check(t, db.Write(b))
	}

	compacted := make(chan struct{})
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for more := true; more; {
				select {
				case <-compacted:
					more = false
				default:
				}
				if got := rows(t, db); got["kept"] != "value" {
					t.Errorf("a reader found %v", got)
					return
				}
			}
		})
	}
	err := db.Compact()
	close(compacted)
	readers.Wait()
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if info.Size() > 1<<20 {
		t.Errorf("the file still takes %d bytes", info.Size())
	}
}
