package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// A witness watches nodes whose agents should all stay up, and counts what they deliver otherwise.
type witness struct {
	agents   int
	watchers sync.WaitGroup

	mu      sync.Mutex
	cancels []context.CancelFunc
	stopped map[string]bool // by node name
	seen    incidents
	failure error
}

type incidents struct {
	// lapses counts each time that one node stops finding one agent up, or
	// begins without it. lapsesAtFirst is the second kind alone.
	lapses, lapsesAtFirst    int
	falseStale, stoppedStale int
	refusals                 int
}

func newWitness(agents int) *witness { return &witness{agents: agents, stopped: map[string]bool{}} }

// watch waits until a node is ready, and follows it until it is released. It takes two
// watches, since a stale instance does not show in an agent that has another one up.
func (w *witness) watch(ctx context.Context, n *e2e.Node, limit time.Duration) error {
	waiting, cancel := context.WithTimeoutCause(ctx, limit, errGaveUp)
	defer cancel()
	if err := poll(waiting, 100*time.Millisecond, func() error { _, err := n.Get(waiting, "/readyz"); return err }); err != nil {
		return err
	}
	// A node whose first sync has failed is ready, but refuses watches and lookups that match nothing.
	tries := 0
	if err := poll(waiting, 100*time.Millisecond, func() error { tries++; _, err := n.Find(waiting, "tag=none"); return err }); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancels = append(w.cancels, stop)
	if tries > 1 {
		w.seen.refusals++
	}
	up := map[string]bool{}
	w.watchers.Go(func() { w.follow(watching, n, "up", func(e *a2anodev1.WatchEvent) { w.noteUp(up, e) }) })
	w.watchers.Go(func() { w.follow(watching, n, "stale", w.noteStale) })
	return nil
}

// follow calls note, with the lock held, for each event until the node is released.
func (w *witness) follow(ctx context.Context, n *e2e.Node, status string, note func(*a2anodev1.WatchEvent)) {
	err := watchEvents(ctx, n, &a2anodev1.Query{Statuses: []string{status}}, func(event *a2anodev1.WatchEvent) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.stopped[n.Name] {
			note(event)
		}
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped[n.Name] {
		w.failure = fmt.Errorf("the watch of %s ended: %w", n.Name, err)
	}
}

// noteUp takes an event of a watch for agents that are up, which has delivered those in up.
func (w *witness) noteUp(up map[string]bool, event *a2anodev1.WatchEvent) {
	switch id := event.GetAgent().GetId(); event.GetKind() {
	case a2anodev1.WatchEvent_KIND_PUT:
		up[id] = true
	case a2anodev1.WatchEvent_KIND_DELETE:
		w.seen.lapses++
	case a2anodev1.WatchEvent_KIND_SYNCED:
		w.seen.lapses += w.agents - len(up)
		w.seen.lapsesAtFirst += w.agents - len(up)
	}
}

// noteStale takes an event of a watch for agents that have a stale instance.
func (w *witness) noteStale(event *a2anodev1.WatchEvent) {
	switch {
	case event.GetKind() != a2anodev1.WatchEvent_KIND_PUT:
	case w.stopped[event.GetAgent().GetNode()]:
		w.seen.stoppedStale++
	default:
		w.seen.falseStale++
	}
}

// release says that a node is about to be stopped.
func (w *witness) release(n *e2e.Node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped[n.Name] = true
}

// result fails if a running node's watch has ended, so that silence is not taken for good news.
func (w *witness) result() (incidents, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen, w.failure
}

func (w *witness) close() {
	w.mu.Lock()
	for _, cancel := range w.cancels {
		cancel()
	}
	w.mu.Unlock()
	w.watchers.Wait()
}
