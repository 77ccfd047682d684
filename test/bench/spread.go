package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// spreadPause lets the work of one change end before the next is timed.
	spreadPause = 250 * time.Millisecond
	// lossTime is how long a change has to reach every member.
	lossTime = 5 * time.Second
)

func measureSpread(ctx context.Context, l *lab) ([]row, error) {
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	baseline, err := l.startBaseline(ctx)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	nodes, serfs, err := l.startCrowds(ctx)
	if err != nil {
		return nil, err
	}
	idle, err := nodes.during(ctx, func() error { return pause(ctx, pick(l, 5*time.Second, 2*time.Second)) })
	if err != nil {
		return nil, err
	}
	took := row{Name: "A change reaches all of 30", Unit: "ms", Peer: "Serf", Faster: true, Target: atLeast(15)}
	size := row{Name: "Bytes a node receives for a change", Unit: "B", Peer: "the card", Target: atMost(2)}
	cpu := row{Name: "CPU a node spends on a change", Unit: "us"}
	ours, theirs := &announcer{crowd: nodes, fromRequest: true}, &announcer{crowd: serfs}
	changes := pick(l, 12, 6)
	for range pick(l, 5, 3) {
		used, err := nodes.during(ctx, func() error { return ours.round(ctx, changes) })
		if err != nil {
			return nil, err
		}
		used = used.less(idle)
		size.Ours, size.Theirs = append(size.Ours, used.bytes/float64(changes*(crowdSize-1))), append(size.Theirs, cardSize)
		cpu.Ours = append(cpu.Ours, used.cpuSeconds*1e6/float64(changes*crowdSize))
		if baseline != nil {
			if err := baseline.round(ctx, changes); err != nil {
				return nil, fmt.Errorf("baseline: %w", err)
			}
		}
		if err := theirs.round(ctx, pick(l, 5, 2)); err != nil {
			return nil, fmt.Errorf("serf: %w", err)
		}
	}
	took.Ours, took.Theirs = ours.medians, theirs.medians
	if err := ours.flood(ctx, pick(l, 1000, 90)); err != nil {
		return nil, err
	}
	rows := []row{took}
	if baseline != nil {
		rows = append(rows,
			row{Name: "  beside the baseline", Unit: "ms", Ours: ours.medians, Peer: "baseline", Theirs: baseline.medians, Target: atMost(1)},
			row{Name: fmt.Sprintf("  the baseline's changes lost, of %d", baseline.sent), Ours: []float64{float64(baseline.missed)}},
		)
	}
	return append(rows, size, cpu,
		row{Name: fmt.Sprintf("Changes lost, of %d", ours.sent), Ours: []float64{float64(ours.missed)}, Target: atMost(0)},
		row{Name: fmt.Sprintf("Serf's events lost, of %d", theirs.sent), Ours: []float64{float64(theirs.missed)}},
	), nil
}

// startBaseline starts a crowd of --baseline's nodes. Without that flag it returns nil.
func (l *lab) startBaseline(ctx context.Context) (*announcer, error) {
	if l.baseline == "" {
		return nil, nil
	}
	c, err := l.nodeCrowd(ctx, l.baseline, otherHost)
	if err != nil {
		return nil, err
	}
	return &announcer{crowd: c, fromRequest: true}, c.fill(ctx)
}

// An announcer makes the members of a crowd change in turn, and follows each change.
type announcer struct {
	*crowd
	// fromRequest starts the clock before the request, and not when the first member
	// has the change. Serf's request is a command, whose start is not Serf's cost.
	fromRequest  bool
	sent, missed int
	medians      []float64
}

func (a *announcer) next() (member, revision int) {
	a.sent++
	return a.sent % crowdSize, a.sent
}

// round times changes, one at a time.
func (a *announcer) round(ctx context.Context, changes int) error {
	var millis []float64
	for range changes {
		member, revision := a.next()
		began := time.Now()
		if err := a.change(ctx, member, revision); err != nil {
			return err
		}
		first, last, err := a.board.await(ctx, changed(member, revision), a.live, lossTime)
		if !a.fromRequest {
			began = first
		}
		if err != nil {
			a.missed++
		} else {
			millis = append(millis, last.Sub(began).Seconds()*1000)
		}
		if err := pause(ctx, spreadPause); err != nil {
			return err
		}
	}
	if len(millis) == 0 {
		return errors.New("no change of a round reached every member")
	}
	a.medians = append(a.medians, median(millis))
	return nil
}

// flood has every member change at once, again and again, until total changes have been sent.
func (a *announcer) flood(ctx context.Context, total int) error {
	for a.sent < total {
		var wave []string
		var senders errgroup.Group
		for range min(crowdSize, total-a.sent) {
			member, revision := a.next()
			wave = append(wave, changed(member, revision))
			senders.Go(func() error { return a.change(ctx, member, revision) })
		}
		if err := senders.Wait(); err != nil {
			return err
		}
		a.missed += len(slices.DeleteFunc(wave, func(news string) bool {
			_, _, err := a.board.await(ctx, news, a.live, lossTime)
			return err == nil
		}))
	}
	return ctx.Err()
}
