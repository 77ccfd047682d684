package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const changesPerSecond = 100

func measureChurn(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	quiet, err := l.faces(ctx, "quiet", c.reader, c.lookups)
	if err != nil {
		return nil, err
	}
	editor := &editor{catalog: c}
	overHTTP, overGRPC := editor.disturb(quiet.http), editor.disturb(quiet.grpc)
	err = l.contest(ctx, quiet.http, overHTTP, quiet.grpc, overGRPC)
	return slices.Concat(
		overHTTP.against(quiet.http, "HTTP lookups, 100 changes a second", atLeast(0.85)),
		overGRPC.against(quiet.grpc, "gRPC lookups, 100 changes a second", atLeast(0.85)),
	), err
}

// An editor changes the catalog's cards, on the node that publishes them.
type editor struct {
	*catalog
	edits int
}

// disturb returns a contender whose load runs while cards change.
func (e *editor) disturb(quiet *contender) *contender {
	return &contender{name: "changing", pids: quiet.pids, load: func(ctx context.Context, duration time.Duration) (float64, error) {
		cards := make([][]byte, int(duration.Seconds()*changesPerSecond))
		var last agent
		for i := range cards {
			e.edits++
			last = agent(e.edits * 7919 % namespaceSize) // A prime scatters the changes.
			cards[i] = last.card(e.edits)
		}
		var editing errgroup.Group
		editing.Go(func() error { return e.post(ctx, cards) })
		rate, loadErr := quiet.load(ctx, duration)
		if err := editing.Wait(); err != nil {
			return 0, err
		}
		if loadErr != nil {
			return 0, loadErr
		}
		return rate, e.awaitVersion(ctx, last, last.version(e.edits))
	}}
}

// post sends each card when it is due. After a delay, those that are overdue go together.
func (e *editor) post(ctx context.Context, cards [][]byte) error {
	const interval = time.Second / changesPerSecond
	began := time.Now()
	for sent := 0; sent < len(cards); {
		if err := pause(ctx, time.Until(began.Add(time.Duration(sent)*interval))); err != nil {
			return err
		}
		due := min(len(cards), 1+int(time.Since(began)/interval))
		if _, err := e.publisher.Publish(ctx, jsonArray(cards[sent:due])); err != nil {
			return err
		}
		sent = due
	}
	return nil
}

func (e *editor) awaitVersion(ctx context.Context, a agent, version string) error {
	return e2e.Await(ctx, func() error {
		found, err := e.reader.Find(ctx, "tag="+a.rareTag())
		if err == nil && (len(found) != 1 || found[0].Version != version) {
			return fmt.Errorf("the reader does not have %s at %s", a.id(), version)
		}
		return err
	})
}
