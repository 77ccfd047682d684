package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// revokedAgent is in the namespace after the publisher's.
const revokedAgent = agent(namespaceSize)

// A splitFleet has two regions, with only the slow path between them.
type splitFleet struct {
	far netns
	// The near region has these two nodes, and that of revokedAgent.
	operator, publisher *e2e.Node
	farClients          []*client.Client
	// revocation is a file, signed and not yet submitted.
	revocation string
}

// startSplitFleet returns a settled fleet, whose far nodes find revokedAgent.
func (l *lab) startSplitFleet(ctx context.Context, binary string) (_ *splitFleet, err error) {
	f := &splitFleet{}
	if f.far, err = l.startSlowPath(ctx); err != nil {
		return nil, err
	}
	dir, err := l.folder()
	if err != nil {
		return nil, err
	}
	fleet, err := e2e.NewFleet(ctx, e2e.Binary(binary), dir, "bench")
	if err != nil {
		return nil, err
	}
	l.adopt(fleet)
	var near []*e2e.Node
	for _, namespace := range []string{"operators", agent(0).namespace(), revokedAgent.namespace()} {
		n, err := fleet.Start(ctx, e2e.Spec{Name: namespace, Namespace: namespace, Join: near, Flags: []string{"--listen", l.address(nearHost), "--region", "near"}})
		if err != nil {
			return nil, err
		}
		near = append(near, n)
	}
	f.operator, f.publisher = near[0], near[1]
	if _, err := near[2].Publish(ctx, revokedAgent.card(0)); err != nil {
		return nil, err
	}
	for i := range l.farNodes {
		if err := f.startFarNode(ctx, l, fleet, fmt.Sprint("far-", i)); err != nil {
			return nil, err
		}
	}
	credential, err := fleet.Credential(ctx, revokedAgent.namespace())
	if err != nil {
		return nil, err
	}
	f.revocation = filepath.Join(dir, "revocation.json")
	if _, err := e2e.Binary(binary).Run(ctx, "revoke", "--credential", credential, "--fleet", filepath.Join(dir, "fleet"), "--out", f.revocation); err != nil {
		return nil, err
	}
	joining, cancel := context.WithTimeoutCause(ctx, l.giveUp, errGaveUp)
	defer cancel()
	if err := f.awaitFar(joining, revokedAgent.namespace(), 1); err != nil {
		return nil, err
	}
	return f, pause(ctx, pick(l, 10*time.Second, 5*time.Second))
}

func (f *splitFleet) startFarNode(ctx context.Context, l *lab, fleet *e2e.Fleet, name string) error {
	n, err := fleet.Start(ctx, e2e.Spec{
		Name: name, Namespace: "callers", Join: []*e2e.Node{f.operator}, Prefix: f.far.prefix(),
		Flags: []string{"--listen", l.address(farHost), "--api", l.address(farAPIHost), "--region", "far"},
	})
	if err != nil {
		return err
	}
	token, err := os.ReadFile(filepath.Join(n.DataDir, "read-token"))
	if err != nil {
		return err
	}
	c, err := client.New(client.Config{Address: n.API, Token: strings.TrimSpace(string(token))})
	if err != nil {
		return err
	}
	l.onClear(func() { _ = c.Close() })
	f.farClients = append(f.farClients, c)
	return nil
}

// publish posts the cards, and returns once the far side's count of bytes has reached a mark.
func (f *splitFleet) publish(ctx context.Context, b backlog, mark float64) error {
	for _, request := range b.requests {
		if _, err := f.publisher.Publish(ctx, request); err != nil {
			return err
		}
	}
	return poll(ctx, 20*time.Millisecond, func() error {
		received, err := f.far.received()
		if err == nil && received < mark {
			return errors.New("the cards are not crossing the path")
		}
		return err
	})
}

// revoke submits the revocation, and returns how long the far nodes took to drop revokedAgent.
// The command may wait for other nodes, so they are asked while it runs.
func (f *splitFleet) revoke(ctx context.Context) (time.Duration, error) {
	if err := f.farHolds(ctx, revokedAgent.namespace(), 1); err != nil {
		return 0, fmt.Errorf("before the revocation: %w", err)
	}
	began := time.Now()
	var took time.Duration
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		_, err := f.operator.Run(ctx, "revoke", "--apply", f.revocation)
		return err
	})
	tasks.Go(func() error {
		defer func() { took = time.Since(began) }()
		return f.awaitFar(ctx, revokedAgent.namespace(), 0)
	})
	err := tasks.Wait()
	return took, err
}

func (f *splitFleet) awaitFar(ctx context.Context, namespace string, agents int) error {
	return poll(ctx, 20*time.Millisecond, func() error { return f.farHolds(ctx, namespace, agents) })
}

// farHolds counts agents of every status, so that one that only goes stale does not pass for revoked.
func (f *splitFleet) farHolds(ctx context.Context, namespace string, agents int) error {
	query := &a2anodev1.Query{Namespaces: []string{namespace}, Statuses: []string{"up", "stale", "down"}}
	for _, c := range f.farClients {
		found, err := c.Find(ctx, &a2anodev1.FindRequest{Query: query, Limit: 1})
		if err != nil {
			return err
		}
		if total := int(found.GetTotal()); total != agents {
			return fmt.Errorf("a far node finds %d agents of %s, want %d", total, namespace, agents)
		}
	}
	return nil
}
