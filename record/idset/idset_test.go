package idset_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
)

var everything = idset.Scope{Kinds: idset.KindsOf(record.Kinds()...)}

// A model is a set that keeps nothing between calls.
type model []modelEntry

type modelEntry struct {
	id     record.ID
	hex    string
	kind   peerv1.Kind
	expiry int64
}

// under returns, in order and end to end, the ids whose hex digits begin with prefix.
func (m model) under(prefix string, kinds []peerv1.Kind, now int64) []byte {
	var ids [][]byte
	for _, e := range m {
		if strings.HasPrefix(e.hex, prefix) && slices.Contains(kinds, e.kind) && now < e.expiry {
			ids = append(ids, e.id[:])
		}
	}
	slices.SortFunc(ids, bytes.Compare)
	return slices.Concat(ids...)
}

func randomID(random *rand.Rand) (id record.ID) {
	binary.BigEndian.PutUint64(id[:], random.Uint64())
	binary.BigEndian.PutUint64(id[8:], random.Uint64())
	return id
}

func TestDigestsFollowEveryChangeAndAnyClock(t *testing.T) {
	t.Parallel()
	// Few instants and more scopes than a branch keeps, so that kept digests are both used and dropped.
	const instants = 12
	all := record.Kinds()
	scopes := [][]peerv1.Kind{all, all[:1], all[1:], all[:2], all[2:4], nil}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var set idset.Set
		var m model
		add := func() {
			id := randomID(random)
			if random.IntN(2) == 0 {
				clear(id[:random.IntN(9)]) // These share long prefixes.
			}
			e := modelEntry{id, hex.EncodeToString(id[:]), all[random.IntN(len(all))], random.Int64N(instants)}
			set.Add(e.id, e.kind, e.expiry)
			m = append(m, e)
		}
		for range 40 * seed {
			add()
		}
		for step := range 600 {
			switch draw := random.IntN(8); {
			case draw == 0:
				set.Remove(randomID(random))
			case draw <= 2 && step < 300 || len(m) == 0:
				add()
			case draw <= 4:
				at := random.IntN(len(m))
				set.Remove(m[at].id)
				m = slices.Delete(m, at, at+1)
			}
			var p idset.Prefix
			var text string
			if len(m) > 0 && random.IntN(3) == 0 {
				e, digits := m[random.IntN(len(m))], random.Uint32N(idset.MaxDigits+1)
				p, text = idset.Prefix{Digits: digits, Value: binary.BigEndian.Uint64(e.id[:]) >> (64 - 4*digits)}, e.hex[:digits]
			}
			kinds, now := scopes[random.IntN(len(scopes))], random.Int64N(instants)
			for digit, got := range set.Children(idset.Scope{Kinds: idset.KindsOf(kinds...), Now: now}, p) {
				child := fmt.Sprintf("%s%x", text, digit)
				if want := m.under(child, kinds, now); !describes(got, want) {
					t.Fatalf("seed %d, step %d: under %q, kinds %v at %d: got %+v, want the digest of %x", seed, step, child, kinds, now, got, want)
				}
			}
		}
	}
}

func describes(d idset.Digest, ids []byte) bool {
	sum, count := sha256.Sum256(ids), len(ids)/len(record.ID{})
	if count > idset.MaxListed {
		ids = nil
	}
	return d.Count == count && bytes.Equal(d.Fingerprint[:], sum[:16]) && bytes.Equal(d.IDs, ids)
}

// Released nodes compare these with their own: the SHA-256 of the sorted ids, cut to 16 bytes.
func TestFingerprintsKeepTheirWireFormat(t *testing.T) {
	t.Parallel()
	var set idset.Set
	for _, b := range []byte{0xa7, 0xa1} {
		set.Add(record.ID(bytes.Repeat([]byte{b}, 16)), peerv1.Kind_KIND_NODE, 1)
	}
	children := set.Children(everything, idset.Prefix{})
	for digit, want := range map[int]string{0x0: "e3b0c44298fc1c149afbf4c8996fb924", 0xa: "b4dca3bda9d1d0320d748ba6a3a78362"} {
		if got := hex.EncodeToString(children[digit].Fingerprint[:]); got != want {
			t.Errorf("the fingerprint of branch %x is %s, want %s", digit, got, want)
		}
	}
}

func TestPrefixWhoseValueExceedsItsDigitsIsEmpty(t *testing.T) {
	t.Parallel()
	for digit, child := range setOf(1000).Children(everything, idset.Prefix{Digits: 1, Value: 0x100}) {
		if child.Count != 0 {
			t.Errorf("child %x has %d ids", digit, child.Count)
		}
	}
}

func setOf(size int) *idset.Set {
	set, random := new(idset.Set), rand.New(rand.NewPCG(1, 0))
	for range size {
		set.Add(randomID(random), peerv1.Kind_KIND_INSTANCE, 1<<40)
	}
	return set
}

// Reading a branch again would allocate its list of ids.
func TestUnchangedSetIsNotReadAgain(t *testing.T) {
	rules := idset.KindsOf(peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_POLICY)
	for _, size := range []int{2000, 50_000} {
		set, now := setOf(size), int64(0)
		allocations := testing.AllocsPerRun(10, func() {
			now++
			set.Children(idset.Scope{Kinds: rules, Now: now}, idset.Prefix{})
			set.Children(idset.Scope{Kinds: everything.Kinds &^ rules, Now: now}, idset.Prefix{})
		})
		if allocations != 0 {
			t.Errorf("describing %d unchanged ids took %v allocations", size, allocations)
		}
	}
}

func BenchmarkChildren(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		set := setOf(size)
		set.Children(everything, idset.Prefix{})
		b.Run(fmt.Sprint("unchanged/", size), func(b *testing.B) {
			for b.Loop() {
				set.Children(everything, idset.Prefix{})
			}
		})
		b.Run(fmt.Sprint("changed/", size), func(b *testing.B) {
			for b.Loop() {
				set.Add(record.ID{1}, peerv1.Kind_KIND_INSTANCE, 1)
				set.Remove(record.ID{1})
				set.Children(everything, idset.Prefix{})
			}
		})
	}
}
