// Package source follows the files, folders and URLs that --card names, and
// tells the node which cards each has and whether its agent is healthy.
//
// A card is withdrawn only on evidence that it is gone or renamed. What cannot
// be read, parsed or published leaves the last good card in place, and shows in
// the source's [State]. No error, log line or State has a header's value, or a
// URL's user or query.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/record"
)

// A Declaration is the whole current state of one source.
type Declaration struct {
	Source string // stable across restarts, and free of secrets
	Cards  []*agentcard.Card
	// Placement leaves the advertised host to the node.
	Placement agentcard.Placement
	// AllowSecrets has cards published though they seem to hold a secret.
	AllowSecrets bool
	Weight       record.Weight
	// VisibleTo, unless it is empty, makes the cards private.
	VisibleTo []string
	Healthy   bool
	// Untrusted has the names of cards that are down whatever the health, as their
	// author's keys no longer vouch for them.
	Untrusted map[string]bool
}

// Config describes a [Set].
type Config struct {
	Specs []Spec
	// Declare replaces the cards and health of a source. It is called on a change of cards
	// or health, one call at a time, and not before the source's cards are known. An error
	// must change nothing; the change is offered again at the next poll.
	Declare func(Declaration) error
	Log     *slog.Logger
}

// A State is the status of one source.
type State struct {
	Source  string
	Agents  []string // the names of the cards that it publishes, sorted
	Healthy bool
	Err     error
	// Refused has the part of Err that keeps a card from being published, by the agent's name.
	Refused map[string]error
}

// A Set is a node's sources. Call Load, then Run; States and IDs are safe to
// call at any time.
type Set struct {
	sources []*source
}

// New returns the set that cfg describes. It reads nothing yet.
func New(cfg Config) *Set {
	set := new(Set)
	log := cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	seen := make(map[string]int)
	for _, spec := range cfg.Specs {
		// URLs that differ only in their secrets are told apart by position.
		id := spec.id()
		seen[id]++
		if seen[id] > 1 {
			id = fmt.Sprintf("%s (%d)", id, seen[id])
		}
		s := &source{id: id, spec: spec, declare: cfg.Declare, problemLog: problemLog{log: log.With("source", id)}}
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

// AllowingSecrets returns the [Set.IDs] of the sources that have allow-secrets=true.
func (set *Set) AllowingSecrets() (ids []string) {
	for _, s := range set.sources {
		if s.spec.AllowSecrets {
			ids = append(ids, s.id)
		}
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
// finds. It fails only for what the operator wrote: options, and the files that
// they name. What a URL serves, or fails to within 2 s, is left for Run, because
// an agent may be waiting for its node to start.
func (set *Set) Load(ctx context.Context) error {
	var files, agents []*source
	for _, s := range set.sources {
		if err := s.open(); err != nil {
			return err
		}
		defer s.close()
		if s.spec.isURL() {
			agents = append(agents, s)
		} else {
			files = append(files, s)
		}
	}
	set.readAll(ctx)
	if err := cmp.Or(context.Cause(ctx), checkFiles(files)); err != nil {
		return err
	}
	// Files go first, so that an agent cannot take a name that one has.
	for _, s := range files {
		if err := s.declareFiles(); err != nil {
			return err
		}
		s.report()
	}
	for _, s := range agents {
		s.reconcile()
		s.report()
	}
	return nil
}

func (set *Set) readAll(ctx context.Context) {
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, errors.New("no answer yet"))
	defer cancel()
	var wg sync.WaitGroup
	for _, s := range set.sources {
		// With a check of its own, a reading leaves the source's health alone.
		wg.Go(func() { s.observe(s.reader.read(ctx)) })
		if s.healthCheck != nil {
			wg.Go(func() { s.health.observe(s.healthCheck.run(ctx)) })
		}
	}
	wg.Wait()
}

// checkFiles returns what the operator must fix before the node can start.
func checkFiles(sources []*source) error {
	var errs []error
	names := make(owners)
	for _, s := range sources {
		if s.readErr != nil {
			errs = append(errs, s.readErr)
		}
		for _, key := range slices.Sorted(maps.Keys(s.documents)) {
			doc := s.documents[key]
			if err := cmp.Or(s.fault(doc), names.add(doc.origin, doc.cards)); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return joinFirst(errs)
}

// declareFiles makes a file source's first declaration, and names each file that
// the node refuses.
func (s *source) declareFiles() error {
	if len(s.documents) == 0 {
		s.problemLog.log.Warn("card folder has no *.json file yet")
		return s.apply(nil)
	}
	s.reconcile()
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(s.refused)) {
		errs = append(errs, s.refused[key])
	}
	return joinFirst(errs)
}

// An update is a poller's result for one source. Pollers do the waiting, and Run applies
// what they find, so a slow agent delays no other.
type update struct {
	source *source
	apply  func()
}

// Run follows the sources until ctx ends, and then returns nil.
func (set *Set) Run(ctx context.Context) error {
	var pollers sync.WaitGroup
	updates := make(chan update)
	for _, s := range set.sources {
		defer s.close()
		s.startPollers(ctx, &pollers, updates)
	}
	defer pollers.Wait()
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

// startPollers follows the source's cards, health check and keys.
func (s *source) startPollers(ctx context.Context, pollers *sync.WaitGroup, updates chan<- update) {
	start := func(wait func() time.Duration, look func() update) {
		pollers.Go(func() { poll(ctx, updates, wait, look) })
	}
	start(s.reader.wait, func() update {
		r := s.reader.read(ctx)
		keys := readAuthorKeys(ctx, s.spec.JWKS) // No card is verified with keys older than itself.
		return update{s, func() { s.observe(r); s.keys.update(keys) }}
	})
	if s.healthCheck != nil {
		start(s.healthCheck.wait, func() update {
			err := s.healthCheck.run(ctx)
			return update{s, func() { s.health.observe(err) }}
		})
	}
	// An agent may be asked too seldom for a removed key to wait for that.
	if s.spec.JWKS != "" && s.spec.isURL() {
		start(func() time.Duration { return keysInterval }, func() update {
			keys := readAuthorKeys(ctx, s.spec.JWKS)
			return update{s, func() { s.keys.update(keys) }}
		})
	}
}

// poll waits and looks, in turn.
func poll(ctx context.Context, updates chan<- update, wait func() time.Duration, look func() update) {
	for sleep.For(ctx, wait()) {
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
