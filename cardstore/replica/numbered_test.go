package replica

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

func TestHashIndexAgreesWithAMapThroughCollisionsAndRemovals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var index hashIndex
	hashes := make(map[uint32]uint32) // by number
	for step := range 20_000 {
		number := 1 + random.Uint32N(300)
		if hash, held := hashes[number]; held {
			index.remove(hash, number)
			delete(hashes, number)
		} else {
			hashes[number] = -random.Uint32N(40) // They crowd the end, and wrap around.
			index.add(hashes[number], number)
		}
		if step%1000 == 0 {
			index.resize(index.used)
		}
		var want []uint32
		asked := -random.Uint32N(40)
		for number, hash := range hashes {
			if hash == asked {
				want = append(want, number)
			}
		}
		if slices.Sort(want); !slices.Equal(slices.Sorted(index.find(asked)), want) {
			t.Fatalf("at step %d it finds %v, want %v", step, slices.Sorted(index.find(asked)), want)
		}
	}
}

type unobserved struct{}

func (unobserved) RecordRemoved(record.ID, bool) {}
func (unobserved) BlobReleased(record.Hash)      {}
func (unobserved) CardReleased(CardID)           {}
func (unobserved) AgentChanged(AgentID)          {}

func FuzzPage(f *testing.F) {
	row := append(appendText([]byte{flagCard | flagStored, 1}, "pay/000000000000000a", "a", "eu"), make([]byte, 40)...)
	row = append(appendText(row, "pay/x"), make([]byte, 39+116)...)
	f.Add(le.AppendUint32(row, 1))
	f.Add(row)
	load := func(data []byte) (*Table, error) {
		t := New(1<<20, unobserved{})
		identify := func(record.Hash, string) (*signing.Identity, error) { return &signing.Identity{Namespace: "pay"}, nil }
		return t, t.Load(pageSize, pageSize, identify).Page(0, data)
	}
	if _, err := load(le.AppendUint32(row, 1)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := load(data)
		if err != nil {
			return
		}
		for i := range table.Instances {
			i.Key()
		}
		again, err := load(table.EncodePage(0))
		if err != nil || !slices.Equal(again.EncodePage(0), table.EncodePage(0)) {
			t.Errorf("the page is not read again as it was: %v", err)
		}
	})
}
