package main

import (
	"context"
	"fmt"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const publishBatch = 1000

// A catalog is one namespace's agents, a node that publishes them, and a node
// that has learnt them by gossip.
type catalog struct {
	fleet             *e2e.Fleet
	publisher, reader *e2e.Node
	lookups           []lookup
}

// sharedCatalog starts the lab's catalog at first use.
func (l *lab) sharedCatalog(ctx context.Context) (_ *catalog, err error) {
	if l.catalog != nil {
		return l.catalog, nil
	}
	c := &catalog{lookups: lookupsAmong(namespaceSize)}
	if c.fleet, err = l.newFleet(ctx); err != nil {
		return nil, err
	}
	if c.publisher, err = startPublisher(ctx, c.fleet, 0); err != nil {
		return nil, err
	}
	if c.reader, err = c.fleet.Start(ctx, e2e.Spec{Name: "reader", Namespace: "callers", Join: []*e2e.Node{c.publisher}}); err != nil {
		return nil, err
	}
	l.catalog = c
	return c, awaitAgents(ctx, c.reader, "up", namespaceSize)
}

// startPublisher returns a node that has published a namespace's agents, from first on.
func startPublisher(ctx context.Context, fleet *e2e.Fleet, first agent) (*e2e.Node, error) {
	n, err := fleet.Start(ctx, e2e.Spec{Name: first.namespace(), Namespace: first.namespace()})
	if err != nil {
		return nil, err
	}
	for next := first; next < first+namespaceSize; next += publishBatch {
		cards := make([][]byte, publishBatch)
		for i := range cards {
			cards[i] = (next + agent(i)).card(0)
		}
		if _, err := n.Publish(ctx, jsonArray(cards)); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// awaitAgents returns once the node finds count agents of a status. Until it
// holds that many it is asked only for its counts, which costs it little.
func awaitAgents(ctx context.Context, n *e2e.Node, status string, count int) error {
	c, err := n.Client()
	if err != nil {
		return err
	}
	defer c.Close()
	return e2e.Await(ctx, func() error {
		state, err := c.Status(ctx)
		if err != nil {
			return err
		}
		if held := int(state.GetCounts().GetAgents()); held < count {
			return fmt.Errorf("%s holds %d agents, want %d", n.Name, held, count)
		}
		body, err := n.Get(ctx, "/v1/agents?limit=1&status="+status)
		if err != nil {
			return err
		}
		found, err := decodeAnswer(body)
		if err == nil && found.Total != count {
			return fmt.Errorf("%s finds %d agents %s, want %d", n.Name, found.Total, status, count)
		}
		return err
	})
}
