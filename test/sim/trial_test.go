package sim

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"
)

func TestMain(m *testing.M) {
	// A run's heap is small and short-lived, so collecting at each doubling is most of its time.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(256 << 20)
	os.Exit(m.Run())
}

// seeds returns the range that A2A_NODE_SEEDS names, or else a fixed sample.
func seeds(t *testing.T) (first, last uint64) {
	first, last = 1, 500
	if text := os.Getenv("A2A_NODE_SEEDS"); text != "" {
		if _, err := fmt.Sscanf(text, "%d-%d", &first, &last); err != nil {
			t.Fatalf("A2A_NODE_SEEDS is not FROM-TO: %v", err)
		}
	}
	return first, last
}

// nodes returns the size of fleet that A2A_NODE_SIM_NODES asks for, or else the one given.
func nodes(t *testing.T, otherwise int) int {
	text := os.Getenv("A2A_NODE_SIM_NODES")
	if text == "" {
		return otherwise
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < 2 {
		t.Fatalf("A2A_NODE_SIM_NODES is %q, and not a number of nodes", text)
	}
	return size
}

func TestInvariantsHoldUnderSeededFaults(t *testing.T) {
	first, last := seeds(t)
	var taken, failures atomic.Uint64
	for worker := range runtime.GOMAXPROCS(0) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			for seed := first + taken.Add(1) - 1; seed <= last && failures.Load() < 10; seed = first + taken.Add(1) - 1 {
				trial := newTrial(seed, nodes(t, 0))
				trial.log = logIfAsked()
				if err := trial.play(); err != nil {
					failures.Add(1)
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

// In the first a new node syncs with one that has just restarted. In the next three a record that drops a link
// overtakes those that say why, or that mend it. In the last a new node syncs with one that has only just synced.
func TestInvariantsHoldInRareOrdersOfRestarts(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{6718, 10566, 22619, 29250, 82794} {
		if err := newTrial(seed, 0).play(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// Joiners start during a one-way cut, and can follow no referral.
func TestCrowdedSeedIsRelieved(t *testing.T) {
	t.Parallel()
	if err := newTrial(25046, 0).play(); err != nil {
		t.Error(err)
	}
}

func TestInvariantsHoldInRegionsOfHundreds(t *testing.T) {
	t.Parallel()
	for _, size := range []int{80, 200} {
		if err := newTrial(uint64(size), size).play(); err != nil {
			t.Errorf("%d nodes: %v", size, err)
		}
	}
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	t.Parallel()
	seen := make(map[uint64]uint64)
	for seed := range uint64(30) {
		a, b := newTrial(seed, 0), newTrial(seed, 0)
		_, _ = a.play(), b.play()
		if a.trace != b.trace {
			t.Errorf("seed %d gave the traces %x and %x", seed, a.trace, b.trace)
		}
		if other, ok := seen[a.trace]; ok {
			t.Errorf("seeds %d and %d gave one trace", other, seed)
		}
		seen[a.trace] = seed
	}
}
