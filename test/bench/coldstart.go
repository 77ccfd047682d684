package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

func measureColdStart(ctx context.Context, l *lab) (rows []row, err error) {
	for _, size := range l.sizes {
		ours, err := l.coldStart(ctx, l.binary, size)
		if err != nil {
			return nil, err
		}
		rows = append(rows, ours...)
		if l.baseline == "" {
			continue
		}
		theirs, err := l.coldStart(ctx, l.baseline, size)
		if err != nil {
			return nil, fmt.Errorf("baseline: %w", err)
		}
		rows = append(rows, ofBaseline(theirs)...)
	}
	return rows, nil
}

// coldStart starts a cluster in an empty lab. Giving up on it is a result, and no failure.
func (l *lab) coldStart(ctx context.Context, binary string, size int) ([]row, error) {
	l.clear()
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	c, err := l.newCluster(ctx, clusterSpec{binary: binary, host: nodeHost, size: size, replicas: 1})
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := c.startAll(ctx); err != nil {
		return nil, err
	}
	converged, err := c.awaitConverged(ctx)
	if errors.Is(err, errGaveUp) {
		return c.unconvergedRows(ctx)
	}
	if err != nil {
		return nil, err
	}
	pairAtFirst, err := c.kilobytesForEachPair(ctx)
	if err != nil {
		return nil, err
	}
	if err := pause(ctx, settleTime); err != nil {
		return nil, err
	}
	pair, err := c.kilobytesForEachPair(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.settle(ctx); err != nil {
		return nil, err
	}
	sockets := make([]float64, size)
	for slot, n := range c.nodes {
		if sockets[slot], err = socketsOf(n.PID()); err != nil {
			return nil, err
		}
	}
	return []row{
		{Name: fmt.Sprintf("All of %d see all", size), Unit: "s", Ours: []float64{converged.Sub(began).Seconds()}, Target: atMost(60)},
		{Name: "  bytes for each pair", Unit: "KB", Ours: []float64{pair}, Target: atMost(6)},
		{Name: "    before settling", Unit: "KB", Ours: []float64{pairAtFirst}},
		{Name: "  sockets of the median node", Ours: []float64{median(sockets)}},
		{Name: "  most sockets of a node", Ours: []float64{slices.Max(sockets)}},
	}, nil
}

func (c *cluster) unconvergedRows(ctx context.Context) ([]row, error) {
	pair, err := c.kilobytesForEachPair(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := c.unfinished(ctx)
	return []row{
		{Name: fmt.Sprintf("Gave up on %d: not all saw all in", c.size), Unit: "s", Ours: []float64{c.lab.giveUp.Seconds()}, Target: under(min(60, c.lab.giveUp.Seconds()))},
		{Name: "  nodes that did not", Ours: []float64{float64(unfinished)}},
		{Name: "  bytes for each pair until then", Unit: "KB", Ours: []float64{pair}},
	}, err
}

func (c *cluster) kilobytesForEachPair(ctx context.Context) (float64, error) {
	bytes, err := gossipBytes(ctx, c.host)
	return bytes / 1000 / float64(c.size*(c.size-1)), err
}
