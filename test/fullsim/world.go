// Package fullsim runs a few whole nodes on an in-memory network under testing/synctest.
// It covers what package sim leaves out: TLS, memberlist, Raft and the disk. Its seeds fix
// the faults but not the order of goroutines, so large fleets and exact replays belong there.
//
// Timers run on the bubble's fake clock. Each node's wall clock is that plus an
// offset, so a long outage is a step and not a wait.
package fullsim

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const (
	pollInterval = 100 * time.Millisecond
	// lingering outlasts the timers that memberlist leaves behind.
	lingering = time.Minute
)

// A World is a fleet and its network.
type World struct {
	T         *testing.T
	Net       *simnet.Network
	Authority *ca.Authority
	Nodes     []*Node

	offset time.Duration // of true time from the bubble's
	hosts  int
}

// Run calls f with an empty world, and then stops every node in it.
func Run(t *testing.T, seed uint64, f func(*World)) {
	synctest.Test(t, func(t *testing.T) {
		w := &World{T: t, Net: simnet.New(seed)}
		var err error
		w.Authority, err = ca.NewAuthority("acme", w.Now())
		w.must(err)
		defer func() {
			for _, n := range w.Nodes {
				n.Crash()
			}
			time.Sleep(lingering)
		}()
		f(w)
	})
}

// Now is the true time, which a node's clock may differ from.
func (w *World) Now() time.Time { return time.Now().Round(0).Add(w.offset) }

// StepClocks lets time pass at once, for the world and every node in it.
func (w *World) StepClocks(d time.Duration) {
	w.offset += d
	for _, n := range w.Nodes {
		n.StepClock(d)
	}
}

func (w *World) newIP() string {
	w.hosts++
	return fmt.Sprintf("10.0.%d.%d", w.hosts/256, w.hosts%256)
}

func (w *World) editPaths(from, to []*Node, edit func(*simnet.Path)) {
	for _, a := range from {
		for _, b := range to {
			if a != b {
				path := w.Net.Path(a.IP, b.IP)
				edit(&path)
				w.Net.SetPath(a.IP, b.IP, path)
			}
		}
	}
}

// SetPaths sets the paths between two groups, in both directions.
func (w *World) SetPaths(a, b []*Node, path simnet.Path) {
	w.editPaths(a, b, func(p *simnet.Path) { *p = path })
	w.editPaths(b, a, func(p *simnet.Path) { *p = path })
}

// CutOneWay silently drops what one group sends to another.
func (w *World) CutOneWay(from, to []*Node) {
	w.editPaths(from, to, func(p *simnet.Path) { p.Cut = true })
}

// Cut silently drops everything between two groups.
func (w *World) Cut(a, b []*Node) {
	w.CutOneWay(a, b)
	w.CutOneWay(b, a)
}

// Heal ends every cut.
func (w *World) Heal() { w.editPaths(w.Nodes, w.Nodes, func(p *simnet.Path) { p.Cut = false }) }

// Bytes counts what one group has delivered to another.
func (w *World) Bytes(from, to []*Node) (bytes int64) {
	for _, a := range from {
		for _, b := range to {
			bytes += w.Net.Bytes(a.IP, b.IP)
		}
	}
	return bytes
}

// Within waits until check passes and returns how long that took, in fake time.
// It fails the test if that is over limit.
func (w *World) Within(limit time.Duration, what string, check func() error) time.Duration {
	w.T.Helper()
	for began := time.Now(); ; time.Sleep(pollInterval) {
		synctest.Wait()
		err := check()
		if err == nil {
			return time.Since(began)
		}
		if time.Since(began) >= limit {
			w.T.Fatalf("%s: not within %s: %v", what, limit, err)
		}
	}
}

func (w *World) must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}
