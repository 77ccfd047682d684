package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/e2e"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

const (
	// spreadPause lets the disk writes of one card end before the next is timed.
	spreadPause   = 300 * time.Millisecond
	spreadTimeout = 30 * time.Second
)

// A sighting is one event of one node's watch, or the error that ended the watch.
type sighting struct {
	node  string
	event *a2anodev1.WatchEvent
	err   error
}

// measureSpread publishes a new card on each node in turn. The clock runs from
// before the request until the last node's watch has delivered the agent.
func measureSpread(ctx context.Context, fleet *e2e.Fleet, out io.Writer) error {
	nodes, err := startFleet(ctx, fleet)
	if err != nil {
		return err
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sightings := make(chan sighting, len(nodes))
	for _, n := range nodes {
		watchers.Go(func() { watch(ctx, n, sightings) })
	}
	synced := func(e *a2anodev1.WatchEvent) bool { return e.GetKind() == a2anodev1.WatchEvent_KIND_SYNCED }
	if err := awaitAll(ctx, sightings, synced); err != nil {
		return err
	}

	millis := make([]float64, len(nodes))
	for i, n := range nodes {
		time.Sleep(spreadPause)
		took, err := timeSpread(ctx, n, card(fleetSize+i), sightings)
		if err != nil {
			return err
		}
		millis[i] = took.Seconds() * 1000
	}
	fmt.Fprintf(out, "  %d cards to %d nodes: median %.1f ms, p90 %.1f ms, slowest %.1f ms\n",
		len(millis), len(nodes), quantile(millis, 0.5), quantile(millis, 0.9), quantile(millis, 1))
	return nil
}

func timeSpread(ctx context.Context, origin *e2e.Node, card []byte, sightings <-chan sighting) (time.Duration, error) {
	began := time.Now()
	published, err := origin.Publish(ctx, card)
	if err != nil {
		return 0, err
	}
	err = awaitAll(ctx, sightings, func(e *a2anodev1.WatchEvent) bool {
		return e.GetAgent().GetId() == published[0].ID && e.GetAgent().GetStatus() == "up"
	})
	return time.Since(began), err
}

func watch(ctx context.Context, n *e2e.Node, sightings chan<- sighting) {
	report := func(event *a2anodev1.WatchEvent, err error) {
		select {
		case sightings <- sighting{n.Name, event, err}:
		case <-ctx.Done():
		}
	}
	c, err := n.Client()
	if err != nil {
		report(nil, err)
		return
	}
	defer c.Close()
	for event, err := range c.Watch(ctx, nil) {
		report(event, err)
	}
}

// awaitAll returns once every node has reported a wanted event.
func awaitAll(ctx context.Context, sightings <-chan sighting, wanted func(*a2anodev1.WatchEvent) bool) error {
	ctx, cancel := context.WithTimeout(ctx, spreadTimeout)
	defer cancel()
	seen := make(map[string]bool)
	for len(seen) < fleetSize {
		select {
		case <-ctx.Done():
			return fmt.Errorf("only %d of %d nodes reported: %w", len(seen), fleetSize, ctx.Err())
		case s := <-sightings:
			if s.err != nil {
				return s.err
			}
			if wanted(s.event) {
				seen[s.node] = true
			}
		}
	}
	return nil
}
