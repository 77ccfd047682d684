package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

func measureKill(ctx context.Context, l *lab) ([]row, error) {
	return l.timeFailures(ctx, syscall.SIGKILL, row{Name: "All see a kill -9, among 30", Faster: true, Target: atLeast(20)})
}

func measureSilence(ctx context.Context, l *lab) ([]row, error) {
	return l.timeFailures(ctx, syscall.SIGSTOP, row{Name: "All see a silent host, among 30", Target: atMost(0.6)})
}

// timeFailures fells a member of each crowd in turn. One crowd's new member
// settles while the other crowd is timed.
func (l *lab) timeFailures(ctx context.Context, signal os.Signal, r row) ([]row, error) {
	nodes, serfs, err := l.startCrowds(ctx)
	if err != nil {
		return nil, err
	}
	r.Unit, r.Peer = "ms", "Serf"
	for round := range pick(l, 3, 1) {
		victim := 1 + round*7%(crowdSize-1) // Never the first, through which others join.
		ours, err := nodes.fell(ctx, victim, signal)
		if err != nil {
			return nil, err
		}
		theirs, err := serfs.fell(ctx, victim, signal)
		if err != nil {
			return nil, fmt.Errorf("serf: %w", err)
		}
		r.Ours, r.Theirs = append(r.Ours, ours.Seconds()*1000), append(r.Theirs, theirs.Seconds()*1000)
	}
	return []row{r}, nil
}

// fell signals the member at a place, and returns how long the last of the others
// took to report it lost. A new member then makes up the number.
func (c *crowd) fell(ctx context.Context, place int, signal os.Signal) (time.Duration, error) {
	member := c.live[place]
	c.live = slices.Delete(c.live, place, place+1)
	process, err := os.FindProcess(c.pids[member])
	if err != nil {
		return 0, err
	}
	c.board.forget(lost(member)) // While it joined, its agent may have arrived before its links.
	began := time.Now()
	if err := process.Signal(signal); err != nil {
		return 0, err
	}
	first, last, err := c.board.await(ctx, lost(member), c.live, patience)
	if err != nil {
		return 0, err
	}
	if first.Before(began) {
		return 0, fmt.Errorf("member %d was reported lost while it ran", member)
	}
	_ = process.Kill() // It may be dead already.
	return last.Sub(began), c.fill(ctx)
}

func measureFalseStale(ctx context.Context, l *lab) ([]row, error) {
	nodes, serfs, err := l.startCrowds(ctx)
	if err != nil {
		return nil, err
	}
	// A failure of a watch shows below.
	oursBefore, _ := nodes.board.losses()
	theirsBefore, _ := serfs.board.losses()
	if err := keepCoresBusy(ctx, l.busyFor); err != nil {
		return nil, err
	}
	ours, err := nodes.board.losses()
	if err != nil {
		return nil, err
	}
	theirs, err := serfs.board.losses()
	return []row{
		{Name: "False stale while 30 nodes start", Ours: []float64{float64(oursBefore)}, Target: atMost(0)},
		{Name: fmt.Sprintf("False stale in %s, all cores busy", l.busyFor), Ours: []float64{float64(ours - oursBefore)}, Target: atMost(0)},
		{Name: "Serf's false failures meanwhile", Ours: []float64{float64(theirs - theirsBefore)}},
	}, err
}

func keepCoresBusy(ctx context.Context, duration time.Duration) error {
	busy, stop := context.WithTimeout(ctx, duration)
	defer stop()
	var spinners sync.WaitGroup
	for range runtime.NumCPU() {
		spinners.Go(func() {
			var block [4096]byte
			for busy.Err() == nil {
				sum := sha256.Sum256(block[:])
				copy(block[:], sum[:])
			}
		})
	}
	spinners.Wait()
	return ctx.Err()
}
