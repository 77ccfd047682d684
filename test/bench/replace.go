package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const replaceBatch = 10

func measureReplace(ctx context.Context, l *lab) ([]row, error) {
	size := slices.Max(l.sizes)
	if size < 2*replaceBatch || size%2 != 0 {
		return nil, fmt.Errorf("%d nodes cannot have each agent in two batches: give --nodes an even number, from %d", size, 2*replaceBatch)
	}
	if err := l.startMeter(ctx); err != nil {
		return nil, err
	}
	c, err := l.startCluster(ctx, clusterSpec{binary: l.binary, host: nodeHost, size: size, replicas: 2})
	if err != nil {
		return nil, err
	}
	if err := l.settle(ctx); err != nil {
		return nil, err
	}
	w := newWitness(c.agents())
	l.onClear(w.close)
	for _, n := range c.nodes {
		if err := w.watch(ctx, n, l.giveUp); err != nil {
			return nil, err
		}
	}
	idle, err := c.trafficDuring(ctx, func() error { return pause(ctx, pick(l, 10*time.Second, 2*time.Second)) })
	if err != nil {
		return nil, err
	}
	var rolling, counted time.Duration
	busy, err := c.trafficDuring(ctx, func() error {
		began := time.Now()
		defer func() { counted = time.Since(began) }()
		if err := c.replaceAll(ctx, w); err != nil {
			return err
		}
		rolling = time.Since(began)
		if _, err := c.awaitConverged(ctx); err != nil {
			return err
		}
		// A false stale may come as late as a failure detector's timeout.
		return l.settle(ctx)
	})
	if err != nil {
		return nil, err
	}
	seen, err := w.result()
	return []row{
		{Name: fmt.Sprintf("Replacing %d, ten at a time", size), Unit: "s", Ours: []float64{rolling.Seconds()}},
		{Name: "  lapses of a replicated agent", Ours: []float64{float64(seen.lapses)}, Target: atMost(0)},
		{Name: "    in a new node's first answer", Ours: []float64{float64(seen.lapsesAtFirst)}},
		{Name: "  false stale", Ours: []float64{float64(seen.falseStale)}, Target: atMost(0)},
		{Name: "  stale, of a node that was stopped", Ours: []float64{float64(seen.stoppedStale)}},
		{Name: "  ready nodes that refused a watch", Ours: []float64{float64(seen.refusals)}},
		{Name: "  bytes a node receives for each", Unit: "B", Ours: []float64{(busy - idle) * counted.Seconds() / float64(size)}},
	}, err
}

// replacementBatches takes the even slots and then the odd ones, so that no batch
// has both replicas of an agent, or both seeds.
func replacementBatches(size int) [][]int {
	var order []int
	for first := range 2 {
		for slot := first; slot < size; slot += 2 {
			order = append(order, slot)
		}
	}
	return slices.Collect(slices.Chunk(order, replaceBatch))
}

// replaceAll stops each batch, starts new nodes in its slots, and waits until those are ready.
func (c *cluster) replaceAll(ctx context.Context, w *witness) error {
	for _, batch := range replacementBatches(c.size) {
		if err := c.each(batch, func(n *e2e.Node) error { w.release(n); return n.Stop() }); err != nil {
			return err
		}
		if err := c.start(ctx, batch); err != nil {
			return err
		}
		if err := c.each(batch, func(n *e2e.Node) error { return w.watch(ctx, n, c.lab.giveUp) }); err != nil {
			return err
		}
	}
	return nil
}

// each acts on the nodes of some slots, all at once.
func (c *cluster) each(slots []int, act func(*e2e.Node) error) error {
	var acts errgroup.Group
	for _, slot := range slots {
		acts.Go(func() error { return act(c.nodes[slot]) })
	}
	return acts.Wait()
}
