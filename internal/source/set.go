// Package source follows the files, folders and URLs that --card names, and
// tells the node which cards each has and whether its agent is healthy.
//
// A card is withdrawn only on evidence that it is gone or renamed. What cannot
// be read, parsed or published leaves the last good card in place, and shows in
// the source's [State]. No error, log line or State has a URL's user or query.
package source

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A Declaration is all that one source says.
type Declaration struct {
	Source string // stable across restarts, and free of secrets
	Cards  []*agentcard.Card
	// Placement leaves the advertised host to the node.
	Placement agentcard.Placement
	// AllowSecrets has cards published though they seem to hold a secret.
	AllowSecrets bool
	Healthy      bool
}

// Config describes a [Set].
type Config struct {
	Specs []Spec
	// Declare replaces all that a source says. It is called on a change of
	// cards or health, one call at a time, and not before the source's cards
	// are known. An error must change nothing; the change is offered again at
	// the next poll.
	Declare func(Declaration) error
	Log     *slog.Logger
}

// A State is how one source fares.
type State struct {
	Source  string
	Agents  []string // the names of the cards that it publishes, sorted
	Healthy bool
	Err     error
}

// A Set is a node's sources. Call Load, then Run; States and IDs are safe to
// call at any time.
type Set struct {
	sources []*source
	client  *http.Client
}

// New returns the set that cfg describes. It reads nothing yet.
func New(cfg Config) *Set {
	set := &Set{client: newClient()}
	log := cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	seen := make(map[string]int)
	for _, spec := range cfg.Specs {
		// URLs that differ only in their secrets are told apart by position.
		id := spec.id()
		if seen[id]++; seen[id] > 1 {
			id = fmt.Sprintf("%s (%d)", id, seen[id])
		}
		s := &source{id: id, spec: spec, declare: cfg.Declare, journal: journal{log: log.With("source", id)}}
		s.report()
		set.sources = append(set.sources, s)
	}
	return set
}

// IDs returns each source's [Declaration.Source], in the order of the specs.
func (set *Set) IDs() []string {
	ids := make([]string, len(set.sources))
	for i, s := range set.sources {
		ids[i] = s.id
	}
	return ids
}

// States returns each source's state, in the order of the specs.
func (set *Set) States() []State {
	states := make([]State, len(set.sources))
	for i, s := range set.sources {
		states[i] = *s.state.Load()
	}
	return states
}

// Load reads and checks every source once, in parallel, and declares what it
// finds. A bad card or a repeated name is an error, and then nothing is
// declared. A URL that does not answer within 2 s is left for Run.
func (set *Set) Load(ctx context.Context) error {
	defer set.client.CloseIdleConnections()
	for _, s := range set.sources {
		if err := s.open(set.client); err != nil {
			return err
		}
	}
	set.readAll(ctx)
	if err := cmp.Or(context.Cause(ctx), set.checkAll()); err != nil {
		return err
	}
	for _, s := range set.sources {
		if s.documents != nil {
			if err := s.apply(s.changed()); err != nil {
				return cannotPublish(s.id, err)
			}
			if len(s.documents) == 0 {
				s.journal.log.Warn("card folder has no *.json file yet")
			}
		}
		s.report()
	}
	return nil
}

func (set *Set) readAll(ctx context.Context) {
	var wg sync.WaitGroup
	for _, s := range set.sources {
		// With a check of its own, a reading leaves the source's health alone.
		wg.Go(func() { s.observe(s.reader.read(ctx)) })
		if s.healthURL != nil {
			wg.Go(func() { s.health.observe(checkHealth(ctx, set.client, s.healthURL)) })
		}
	}
	wg.Wait()
}

// checkAll returns what the operator must mend before the node can start.
func (set *Set) checkAll() error {
	var errs []error
	names := make(owners)
	for _, s := range set.sources {
		if s.readErr != nil && !s.spec.isURL() {
			errs = append(errs, s.readErr)
		}
		for _, key := range slices.Sorted(maps.Keys(s.documents)) {
			doc := s.documents[key]
			if err := cmp.Or(doc.err, names.claim(doc.origin, doc.cards)); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return joinFirst(errs)
}

// An update is news for a source. Pollers do the waiting, and Run applies what
// they find, so a slow agent delays no other.
type update struct {
	source *source
	apply  func()
}

// Run follows the sources until ctx ends, and then returns nil.
func (set *Set) Run(ctx context.Context) error {
	defer set.client.CloseIdleConnections()
	var pollers sync.WaitGroup
	defer pollers.Wait()
	updates := make(chan update)
	for _, s := range set.sources {
		pollers.Go(func() {
			poll(ctx, updates, s.reader.interval, func() update {
				r := s.reader.read(ctx)
				return update{s, func() { s.observe(r) }}
			})
		})
		if s.healthURL == nil {
			continue
		}
		pollers.Go(func() {
			poll(ctx, updates, func() time.Duration { return checkInterval }, func() update {
				err := checkHealth(ctx, set.client, s.healthURL)
				return update{s, func() { s.health.observe(err) }}
			})
		})
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case u := <-updates:
			u.apply()
			u.source.reconcile()
			u.source.report()
		}
	}
}

// poll starts a look at each interval, or as soon as the last has ended.
func poll(ctx context.Context, updates chan<- update, interval func() time.Duration, look func() update) {
	timer := time.NewTimer(interval())
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			timer.Reset(interval())
		case <-ctx.Done():
			return
		}
		u := look()
		if ctx.Err() != nil {
			return // A look that was cut short says nothing about the agent.
		}
		select {
		case updates <- u:
		case <-ctx.Done():
			return
		}
	}
}
