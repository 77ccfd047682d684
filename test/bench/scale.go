package main

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const manyNamespaces = 10

func measureScale(ctx context.Context, l *lab) ([]row, error) {
	namespaces := pick(l, manyNamespaces, 3)
	agents := humanize.Comma(int64(namespaces * namespaceSize))
	resident := row{Name: "Node with " + agents + " agents: resident", Unit: "MB", Target: under(120 * float64(namespaces))}
	peak := row{Name: "  at its peak", Unit: "MB"}
	large, err := l.fillReader(ctx, namespaces)
	if err != nil {
		return nil, err
	}
	lookups := lookupsAmong(namespaces * namespaceSize)
	if err := l.weigh(ctx, large, lookups, &resident, &peak); err != nil {
		return nil, err
	}
	small, err := l.fillReader(ctx, 1)
	if err != nil {
		return nil, err
	}
	many, err := l.faces(ctx, "at "+agents, large, lookups)
	if err != nil {
		return nil, err
	}
	few, err := l.faces(ctx, "at 10,000", small, lookupsAmong(namespaceSize))
	if err != nil {
		return nil, err
	}
	err = l.contest(ctx, many.http, few.http, many.grpc, few.grpc)
	return slices.Concat(
		many.http.against(few.http, "HTTP lookups among "+agents, atLeast(0.9)),
		many.grpc.against(few.grpc, "gRPC lookups among "+agents, atLeast(0.9)),
		[]row{resident, peak},
	), err
}

// fillReader returns a node that has learnt full namespaces by gossip. Each
// publisher joins only once it has published, and is killed once it has been
// heard, or ten nodes would each verify and hold everything. So the agents are stale.
func (l *lab) fillReader(ctx context.Context, namespaces int) (*e2e.Node, error) {
	fleet, err := l.newFleet(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := fleet.Start(ctx, e2e.Spec{Name: "reader", Namespace: "callers"})
	if err != nil {
		return nil, err
	}
	for i := range namespaces {
		publisher, err := startPublisher(ctx, fleet, agent(i*namespaceSize))
		if err != nil {
			return nil, err
		}
		publisher.Kill()
		if err := publisher.Start(ctx, "--join", reader.Peer); err != nil {
			return nil, err
		}
		if err := awaitAgents(ctx, reader, "up&status=stale", (i+1)*namespaceSize); err != nil {
			return nil, err
		}
		publisher.Kill()
	}
	return reader, awaitAgents(ctx, reader, "stale", namespaces*namespaceSize)
}
