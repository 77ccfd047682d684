package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/a2a-node/a2a-node/internal/e2e"
)

const (
	cachedAgents = 10_000
	publishBatch = 1000
	lookupRounds = 5
	lookupPath   = "/v1/agents?tag=" + tagFormat
)

func measureLookup(ctx context.Context, fleet *e2e.Fleet, out io.Writer) error {
	if _, err := exec.LookPath("wrk"); err != nil {
		return fmt.Errorf("%w\n  install wrk, the HTTP load generator", err)
	}
	reader, err := startFullCache(ctx, fleet)
	if err != nil {
		return err
	}
	answer, err := reader.Get(ctx, fmt.Sprintf(lookupPath, 0))
	if err != nil {
		return err
	}
	bare, stop, err := startBare(ctx, answer)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(out, "  %d cards of %d bytes cached; an answer has %d bytes\n", cachedAgents, len(card(0)), len(answer))
	return compareRates(ctx, reader.API, bare, out)
}

// startFullCache returns a node that has learnt cachedAgents agents from
// another, once it has given the one right answer for each.
func startFullCache(ctx context.Context, fleet *e2e.Fleet) (*e2e.Node, error) {
	publisher, err := fleet.Start(ctx, e2e.Spec{Name: "publisher", Namespace: "agents"})
	if err != nil {
		return nil, err
	}
	reader, err := fleet.Start(ctx, e2e.Spec{Name: "reader", Namespace: "callers", Join: []*e2e.Node{publisher}})
	if err != nil {
		return nil, err
	}
	for first := 0; first < cachedAgents; first += publishBatch {
		batch := make([][]byte, publishBatch)
		for i := range batch {
			batch[i] = card(first + i)
		}
		if _, err := publisher.Publish(ctx, fmt.Appendf(nil, "[%s]", bytes.Join(batch, []byte(",")))); err != nil {
			return nil, err
		}
	}
	for i := range cachedAgents {
		if err := e2e.Await(ctx, func() error { return checkLookup(ctx, reader, i) }); err != nil {
			return nil, err
		}
	}
	return reader, nil
}

func checkLookup(ctx context.Context, n *e2e.Node, i int) error {
	agents, err := n.Find(ctx, fmt.Sprintf("tag="+tagFormat, i))
	if want := fmt.Sprintf("agents/agent-%05d", i); err == nil && (len(agents) != 1 || agents[0].ID != want) {
		return fmt.Errorf("the lookup for %s gives %d agents, and not that one alone", want, len(agents))
	}
	return err
}

// compareRates alternates between the servers, so that a change in the
// machine's speed touches both sides of each ratio.
func compareRates(ctx context.Context, node, bare string, out io.Writer) error {
	l := load{pathFormat: lookupPath, paths: cachedAgents, connections: 32, duration: 3 * time.Second}
	var ratios []float64
	for round := range lookupRounds {
		ours, err := l.run(ctx, node)
		if err != nil {
			return err
		}
		theirs, err := l.run(ctx, bare)
		if err != nil {
			return err
		}
		ratios = append(ratios, ours.perSecond/theirs.perSecond)
		fmt.Fprintf(out, "  round %d: node %.0f/s (p99 %s), bare %.0f/s (p99 %s), ratio %.2f\n",
			round+1, ours.perSecond, ours.p99, theirs.perSecond, theirs.p99, ratios[round])
	}
	fmt.Fprintf(out, "  ratio: median %.2f, from %.2f to %.2f\n", quantile(ratios, 0.5), quantile(ratios, 0), quantile(ratios, 1))
	return nil
}
