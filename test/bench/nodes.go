package main

import (
	"context"
	"fmt"
	"sync"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// nodeSystem runs a node for each member, with one agent in a namespace of its
// own, and hears what it sees through a gRPC watch.
type nodeSystem struct {
	lab   *lab
	fleet *e2e.Fleet
	host  string
	board *board
	nodes []*e2e.Node
}

func (l *lab) nodeCrowd(ctx context.Context, binary, host string) (*crowd, error) {
	fleet, err := l.newFleetOf(ctx, binary)
	b := newBoard()
	return &crowd{system: &nodeSystem{lab: l, fleet: fleet, host: host, board: b}, board: b, host: host}, err
}

func agentOf(member int) agent { return agent(member * namespaceSize) }

func (s *nodeSystem) start(ctx context.Context, member int) (int, error) {
	n, err := s.fleet.Start(ctx, e2e.Spec{
		Name: fmt.Sprint("node-", member), Namespace: agentOf(member).namespace(),
		Join: s.nodes[:min(member, 1)], Flags: []string{"--listen", s.lab.address(s.host)},
	})
	if err != nil {
		return 0, err
	}
	s.nodes = append(s.nodes, n)
	// A node refuses watches until its first sync.
	if err := e2e.Await(ctx, func() error { _, err := n.Find(ctx, "tag=none"); return err }); err != nil {
		return 0, err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.board.fail(fmt.Errorf("the watch of %s ended: %w", n.Name, s.watch(watching, n, member))) })
	s.lab.onClear(func() { stop(); watcher.Wait() })
	return n.PID(), s.change(ctx, member, 0)
}

func (s *nodeSystem) change(ctx context.Context, member, revision int) error {
	_, err := s.nodes[member].Publish(ctx, agentOf(member).card(revision))
	return err
}

func (s *nodeSystem) watch(ctx context.Context, n *e2e.Node, member int) error {
	return watchEvents(ctx, n, nil, func(event *a2anodev1.WatchEvent) {
		if news := newsOf(event); news != "" {
			s.board.note(member, news)
		}
	})
}

// watchEvents hands each event of a gRPC watch to note, and returns why the watch ended.
func watchEvents(ctx context.Context, n *e2e.Node, query *a2anodev1.Query, note func(*a2anodev1.WatchEvent)) error {
	c, err := n.Client()
	if err != nil {
		return err
	}
	defer c.Close()
	for event, err := range c.Watch(ctx, query) {
		if err != nil {
			return err
		}
		note(event)
	}
	return ctx.Err()
}

func newsOf(event *a2anodev1.WatchEvent) string {
	a := event.GetAgent()
	var member, major, revision int
	if _, err := fmt.Sscanf(a.GetId()+" "+a.GetVersion(), "team-%d/%s %d.%d", &member, new(string), &major, &revision); err != nil {
		return ""
	}
	switch {
	case a.GetStatus() == "stale":
		return lost(member)
	case a.GetStatus() != "up" || len(a.GetCard()) < cardSize:
		return ""
	case revision == 0:
		return joined(member)
	}
	return changed(member, revision)
}
