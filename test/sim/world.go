// Package sim runs fleets of the real gossip core, merge rule and leases in one goroutine, on a
// simulated network and clock. One seed gives one trace.
//
// It stands in for what the core leaves to its driver: sockets (network.go), memberlist
// (pool.go), signatures (registry.go), the file (store.go) and the publisher (publisher.go).
// Package fullsim has the real ones, in smaller fleets.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/topology"
)

// epoch is the true time at which every run begins.
var epoch = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

// A world is one run.
type world struct {
	random *rand.Rand
	limits *core.Limits
	index  *topology.Index
	// now is the time simulated, and skipped the time by which all wall clocks have stepped.
	now, skipped time.Duration
	queue        queue
	// overload is how long a process may wait for the CPU whenever it has something to do.
	overload time.Duration

	network
	registry
	machines []*machine
	seeds    []string // what every node joins
	newStore func(*machine) store
	watcher  watcher
	// signsNothing is set while a large fleet opens its first links.
	signsNothing bool

	// trace sums up every action so far, and log, if set, gets a line for each.
	trace uint64
	log   io.Writer
	// failure is the first invariant that was broken.
	failure error
}

// A watcher is told what nodes come to believe.
type watcher interface {
	merged(*process, *signed)
	contactChanged(*process, core.SetContact)
	becameReady(*process)
}

func newWorld(seed uint64) *world {
	return &world{
		random: rand.New(rand.NewPCG(seed, 0)), limits: core.DefaultLimits(), index: topology.NewIndex(),
		network: newNetwork(), registry: newRegistry(), newStore: newTableStore,
	}
}

func (w *world) after(delay time.Duration, do func()) { w.queue.push(task{at: w.now + delay, do: do}) }

// between draws a time from low up to high.
func (w *world) between(low, high time.Duration) time.Duration {
	return low + time.Duration(w.random.Int64N(int64(high-low)))
}

// cpuWait draws how long a process waits for the CPU.
func (w *world) cpuWait() time.Duration {
	if w.overload == 0 {
		return 0
	}
	return w.between(0, w.overload)
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *world, items []T) T { return items[w.random.IntN(len(items))] }

// run lets time pass, and stops early if an invariant breaks.
func (w *world) run(span time.Duration) {
	end := w.now + span
	for w.failure == nil && w.queue.hasBy(end) {
		t := w.queue.pop()
		if w.now = t.at; t.do != nil {
			t.do()
		} else {
			t.process.wake(t.due)
		}
	}
	w.now = end
}

// await runs until check passes, and fails with its last error after healTime.
func (w *world) await(check func() error) {
	const interval = 500 * time.Millisecond
	for end := w.now + healTime; w.failure == nil; w.run(interval) {
		err := check()
		if err == nil {
			return
		} else if w.now >= end {
			w.fail("after %s: %w", healTime, err)
		}
	}
}

func (w *world) fail(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("at %s: %w", w.now, fmt.Errorf(format, args...))
	}
}

// note adds to the trace, by FNV-1a over words.
func (w *world) note(words ...uint64) {
	for _, word := range words {
		w.trace = (w.trace ^ word) * 1099511628211
		w.trace ^= w.trace >> 32
	}
}

func (w *world) running() (processes []*process) {
	for _, m := range w.machines {
		if m.process != nil {
			processes = append(processes, m.process)
		}
	}
	return processes
}
