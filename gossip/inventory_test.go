package gossip

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func randomIDs(random *rand.Rand, n int) []record.ID {
	ids := make([]record.ID, n)
	for i := range ids {
		binary.BigEndian.PutUint64(ids[i][:], random.Uint64())
		binary.BigEndian.PutUint64(ids[i][8:], random.Uint64())
	}
	return ids
}

func inventoryOf(parts ...[]record.ID) inventory {
	return slices.SortedFunc(slices.Values(slices.Concat(parts...)), record.ID.Compare)
}

// descend returns what only theirs holds, and the bytes of summary that it took.
func descend(t *testing.T, ours, theirs inventory) (missing inventory, cost int) {
	t.Helper()
	for open := []prefix{{}}; len(open) > 0; open = open[1:] {
		summary := theirs.summarize(open[0])
		ids, differing, err := ours.compare(open[0], summary)
		if err != nil {
			t.Fatal(err)
		}
		missing, open, cost = append(missing, ids...), append(open, differing...), cost+proto.Size(summary)
	}
	return inventoryOf(missing), cost
}

func TestDescentFindsExactlyTheDifference(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func() []record.ID { return randomIDs(random, random.IntN(1<<random.IntN(12))) }
		shared, onlyOurs, onlyTheirs := some(), some(), some()
		got, _ := descend(t, inventoryOf(shared, onlyOurs), inventoryOf(shared, onlyTheirs))
		if !slices.Equal(got, inventoryOf(onlyTheirs)) {
			t.Fatalf("seed %d: found %d ids, which are not the %d that are missing", seed, len(got), len(onlyTheirs))
		}
	}
}

func TestDescentCostFollowsTheDifference(t *testing.T) {
	// Among 50,000 ids a difference lies under two sets of fingerprints below the
	// root's, and then one list.
	const root, perID = 300, 2*300 + maxListed*idSize
	random := rand.New(rand.NewPCG(1, 0))
	shared := inventoryOf(randomIDs(random, 50_000))
	for _, n := range []int{0, 1, 10, 100} {
		if _, cost := descend(t, shared, inventoryOf(shared, randomIDs(random, n))); cost > root+n*perID {
			t.Errorf("a difference of %d cost %d bytes, want at most %d", n, cost, root+n*perID)
		}
	}
	if _, cost := descend(t, nil, shared); cost > len(shared)*idSize*5/4 {
		t.Errorf("a first sync cost %d bytes, for %d bytes of ids", cost, len(shared)*idSize)
	}
}

func TestDescentEndsAmongIDsThatShareEveryDigit(t *testing.T) {
	ids := randomIDs(rand.New(rand.NewPCG(1, 0)), 4*maxListed)
	for i := range ids {
		binary.BigEndian.PutUint64(ids[i][:], ^uint64(0))
	}
	if got, _ := descend(t, inventoryOf(ids[1:]), inventoryOf(ids)); !slices.Equal(got, ids[:1]) {
		t.Errorf("found %x, want %x", got, ids[:1])
	}
}

func FuzzSummary(f *testing.F) {
	ours := inventoryOf(randomIDs(rand.New(rand.NewPCG(1, 0)), 200))
	f.Add(uint8(0), uint64(0), []byte(nil), ours.summarize(prefix{}).GetFingerprints())
	f.Add(uint8(1), uint64(3), append(joinIDs(ours[:60]), make([]byte, idSize)...), []byte(nil))
	f.Add(uint8(maxDigits), uint64(0), []byte(nil), make([]byte, branches*fingerprintSize))
	f.Add(uint8(2), uint64(0), []byte("part"), []byte(nil))
	f.Fuzz(func(t *testing.T, digits uint8, value uint64, ids, fingerprints []byte) {
		p := prefix{uint32(digits % (maxDigits + 1)), value}
		ours.summarize(p)
		missing, differing, err := ours.compare(p, &peerv1.Summary{Ids: ids, Fingerprints: fingerprints})
		if err != nil && !isHostile(err) {
			t.Fatalf("%v does not count against the sender", err)
		}
		for _, id := range missing {
			if ours.under(p).has(id) || !bytes.Contains(ids, id[:]) {
				t.Fatalf("%x is not missing", id)
			}
		}
		for _, child := range differing {
			if child.digits != p.digits+1 || child.digits > maxDigits {
				t.Fatalf("the descent goes from %v to %v", p, child)
			}
		}
	})
}
