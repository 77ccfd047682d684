package fullsim_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

const largeCardSize = 20_000

// randomText is largeCardSize letters, which compress worse than any prose.
func randomText(seed int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ "
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	text := make([]byte, largeCardSize)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

func (f fleet) largeCard(revision int) *agentcard.Card {
	return f.card("large", fmt.Sprint(revision, ".0.0"), randomText(revision))
}

func (f fleet) cards(count int) []*agentcard.Card {
	cards := make([]*agentcard.Card, count)
	for i := range cards {
		cards[i] = f.card(fmt.Sprint("agent-", i), "1.0.0", "An agent.")
	}
	return cards
}

// traffic counts the bytes between two groups, both ways, while do runs.
func (f fleet) traffic(a, b group, do func()) int64 {
	before := f.Bytes(a, b) + f.Bytes(b, a)
	do()
	return f.Bytes(a, b) + f.Bytes(b, a) - before
}

func hold(nodes group, instances int) func() error {
	return onEach(nodes, func(n *fullsim.Node) error {
		if got := n.Store().Counts().Instances; got != instances {
			return fmt.Errorf("it holds %d instances, want %d", got, instances)
		}
		return nil
	})
}

// costOfAChange is the mean of what a new card adds to the idle traffic between
// two regions of this size.
func costOfAChange(t *testing.T, size int) (bytes int64) {
	const changes, window = 4, 2 * time.Second
	scenario(t, func(f fleet) {
		eu := f.region("eu", size)
		us := f.region("us", size, eu[0])
		f.settle()
		f.check(twoLinks(eu, us)())

		idle := f.traffic(eu, us, func() { time.Sleep(changes * window) })
		publisher := eu[size-1]
		busy := f.traffic(eu, us, func() {
			for revision := range changes {
				f.post(publisher, f.largeCard(revision))
				took := f.Within(window, "the change spreads", answer(f.Nodes, fmt.Sprint("large ", revision, ".0.0 up")))
				time.Sleep(window - took)
			}
		})
		bytes = (busy - idle) / changes
		f.T.Logf("regions of %d: %d bytes a change, and %d a second when idle", size, bytes, idle/int64(changes*window/time.Second))
	})
	if bytes < largeCardSize/2 || bytes > 5*largeCardSize {
		t.Errorf("a card of %d bytes cost %d between regions of %d", largeCardSize, bytes, size)
	}
	return bytes
}

func TestChangeCostsTheSameBetweenRegionsOfAnySize(t *testing.T) {
	small := costOfAChange(t, 2)
	if testing.Short() {
		t.Skip("regions of 20 take seconds")
	}
	if large := costOfAChange(t, 20); 2*max(small, large) > 3*min(small, large) {
		t.Errorf("a change costs %d bytes between regions of 20, and %d between regions of 2", large, small)
	}
}

// The count has all that crosses, handshakes too, until both links are back.
func TestReconnectingCostsWhatChangedAndNotWhatIsHeld(t *testing.T) {
	if testing.Short() {
		t.Skip("10,000 agents take seconds")
	}
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		us := f.region("us", 1, eu[0])
		f.post(eu[1], f.cards(10_000)...)
		f.Within(time.Minute, "all have every agent", hold(f.Nodes, 10_000))
		f.settle()

		f.Cut(eu, us)
		f.Within(promptly, "each side is alone", allOf(inContact(eu), inContact(us)))
		f.post(eu[0], f.largeCard(1))
		bytes := f.traffic(eu, us, func() {
			f.Heal()
			f.Within(promptly, "the change crosses", hold(us, 10_001))
			f.settle()
		})
		if f.T.Logf("reconnecting cost %d bytes", bytes); bytes >= 100_000 {
			f.T.Error("want under 100 KB")
		}
	})
}

// Every node of one region joins through the other, and all are redialling when
// the network returns.
func TestRegionsDoNotAllReconnectAtOnce(t *testing.T) {
	scenario(t, func(f fleet) {
		eu := f.region("eu", 8)
		us := f.plan("us", 8)
		each(us, func(n *fullsim.Node) {
			n.Config.Join = []string{eu[0].Address()}
			n.Start()
		})
		f.settle()

		f.Cut(eu, us)
		time.Sleep(promptly)
		f.check(allOf(inContact(eu), inContact(us))())
		f.post(eu[1], f.largeCard(1))
		bytes := f.traffic(eu, us, func() {
			f.Heal()
			f.Within(promptly, "the change crosses", hold(us, 1))
			f.settle()
		})
		if f.T.Logf("reconnecting cost %d bytes", bytes); bytes >= 200_000 {
			f.T.Error("want under 200 KB, which is less than half of what a link for each node costs")
		}
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only ages what pools hold.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func (f fleet) cacheSize(n *fullsim.Node) int64 {
	info, err := os.Stat(filepath.Join(n.Config.DataDir, cardstore.FileName))
	f.check(err)
	return info.Size()
}

// Pods come and go, each on a new address and disk, and half of them are killed.
func TestMemoryAndDiskReturnToTheirBaselineAfterChurn(t *testing.T) {
	const pods, agentsEach = 20, 100
	scenario(t, func(f fleet) {
		eu := f.region("eu", 2)
		f.settle()
		heap, file := liveHeap(), f.cacheSize(eu[0])

		for i := range pods {
			pod := f.Add(fmt.Sprint("pod-", i), "eu", "shop", eu[0])
			pod.Start()
			f.post(pod, f.cards(agentsEach)...)
			f.Within(promptly, "the pod joins", allOf(inContact(slices.Concat(eu, group{pod})), hold(eu, (i/2+1)*agentsEach)))
			if i%2 == 0 {
				pod.Stop()
			} else {
				pod.Crash()
			}
			// Or its end could overlap the next pod's start, and leave the two that
			// stay no majority of the most nodes seen at once.
			time.Sleep(100 * time.Millisecond)
		}
		peakHeap, peakFile := liveHeap(), f.cacheSize(eu[0])

		for range 3 {
			f.pass(oneDay)
		}
		time.Sleep(6 * time.Minute)
		f.check(hold(eu, 0)())
		if nodes := len(eu[0].Store().Nodes()); nodes != len(eu) {
			f.T.Errorf("%d nodes are remembered, want %d", nodes, len(eu))
		}
		endHeap, endFile := liveHeap(), f.cacheSize(eu[0])
		f.T.Logf("heap: %d, %d at the peak, then %d; file: %d, %d, then %d", heap, peakHeap, endHeap, file, peakFile, endFile)
		// The heap keeps the simulation's stopped timers, and a file is not rewritten for
		// less than a mebibyte. Either would hold more if it kept the pods' agents.
		if endHeap-heap > 1280<<10 || endFile > 2*file+1<<20 {
			f.T.Error("they did not return to their baseline")
		}
	})
}
