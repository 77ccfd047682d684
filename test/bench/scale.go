package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const (
	manyNamespaces = 10
	memoryLimit    = 192 << 20
)

func measureScale(ctx context.Context, l *lab) ([]row, error) {
	agents := pick(l, manyNamespaces, 3) * namespaceSize
	among, lookups := humanize.Comma(int64(agents)), lookupsAmong(agents)
	restart, weights := restartRow(agents), newWeights(agents)
	large, largeWaits, err := l.fillReader(ctx, agents, nil)
	if err != nil {
		return nil, err
	}
	if err := l.weigh(ctx, large, lookups, weights); err != nil {
		return nil, err
	}
	small, smallWaits, err := l.fillReader(ctx, namespaceSize, nil)
	if err != nil {
		return nil, err
	}
	many, err := l.faces(ctx, "at "+among, large, lookups)
	if err != nil {
		return nil, err
	}
	few, err := l.faces(ctx, "at 10,000", small, lookupsAmong(namespaceSize))
	if err != nil {
		return nil, err
	}
	if err := l.contest(ctx, many.http, few.http, many.grpc, few.grpc); err != nil {
		return nil, err
	}
	reads, err := l.compareReads(ctx, large, agents, 5)
	for round := 0; round < 5 && err == nil; round++ {
		err = timeRestart(ctx, large, lookups[round], &restart)
	}
	return slices.Concat(
		many.http.against(few.http, "HTTP lookups among "+among, atLeast(0.9)),
		many.grpc.against(few.grpc, "gRPC lookups among "+among, atLeast(0.9)),
		reads, weights.rows(), []row{restart, smallWaits, largeWaits},
	), err
}

// measureLimit fails if the node does not outlive its sync and its load.
func measureLimit(ctx context.Context, l *lab) ([]row, error) {
	agents := pick(l, manyNamespaces, 3) * namespaceSize
	group, err := l.newCgroup(memoryLimit)
	if err != nil {
		return nil, fmt.Errorf("cannot make a cgroup: %w\n  run it as root", err)
	}
	n, _, err := l.fillReader(ctx, agents, group.add)
	if err != nil {
		return nil, err
	}
	limited, err := l.faces(ctx, "limited", n, lookupsAmong(agents))
	if err != nil {
		return nil, err
	}
	if err := l.contest(ctx, limited.http, limited.grpc); err != nil {
		return nil, err
	}
	private, err := memoryOf("RssAnon", n.PID())
	return []row{
		{Name: humanize.Comma(int64(agents)) + " agents in 192 MiB: private memory", Unit: "MB", Ours: []float64{private}},
		{Name: "  HTTP lookups of any agent", Unit: "/s", Ours: limited.http.rates},
		{Name: "  gRPC lookups of any agent", Unit: "/s", Ours: limited.grpc.rates},
	}, err
}

// fillReader returns a node that has learnt full namespaces by gossip, and how long its
// lookups waited as it lost the last. started, unless it is nil, gets its process first.
//
// Each publisher joins only once it has published, and is killed once it has been heard,
// or ten nodes would each verify and hold everything. So the agents are stale.
func (l *lab) fillReader(ctx context.Context, agents int, started func(pid int) error) (_ *e2e.Node, waits row, err error) {
	fleet, err := l.newFleet(ctx)
	if err != nil {
		return nil, waits, err
	}
	reader, err := fleet.Start(ctx, e2e.Spec{Name: "reader", Namespace: "callers"})
	if err == nil && started != nil {
		err = started(reader.PID())
	}
	if err == nil {
		waits, err = teachAll(ctx, fleet, reader, agents)
	}
	return reader, waits, err
}

func teachAll(ctx context.Context, fleet *e2e.Fleet, reader *e2e.Node, agents int) (waits row, err error) {
	waits = row{Name: "Longest lookup as 10,000 of " + humanize.Comma(int64(agents)) + " go stale", Unit: "ms", Target: atMost(10)}
	for first := agent(0); int(first) < agents && err == nil; first += namespaceSize {
		var longest time.Duration
		longest, err = teach(ctx, fleet, reader, first)
		waits.Ours = []float64{longest.Seconds() * 1000}
	}
	return waits, err
}

// teach has the reader learn a namespace, and returns its longest lookup from the death
// of the publisher until all is stale.
func teach(ctx context.Context, fleet *e2e.Fleet, reader *e2e.Node, first agent) (longest time.Duration, err error) {
	publisher, err := startPublisher(ctx, fleet, first)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(publisher.DataDir)
	publisher.Kill()
	if err := publisher.Start(ctx, "--join", reader.Peer); err != nil {
		return 0, err
	}
	if err := awaitAgents(ctx, reader, "up&status=stale", int(first)+namespaceSize); err != nil {
		return 0, err
	}
	if err := publisher.Signal(os.Kill); err != nil {
		return 0, err
	}
	defer publisher.Kill()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		began := time.Now()
		body, err := reader.Get(ctx, "/v1/agents?limit=1&status=stale")
		longest = max(longest, time.Since(began))
		if found, _ := decodeAnswer(body); err != nil || found.Total == int(first)+namespaceSize {
			return longest, err
		}
	}
	return 0, errors.New("the agents of a dead publisher do not go stale")
}
