package source

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

// A reader fetches a source's documents. One goroutine at a time uses it.
type reader interface {
	// trust has the next read check every card anew, against these keys.
	trust(*signing.KeySet)
	read(context.Context) reading
	interval() time.Duration
}

// A reading is the outcome of one look at a source.
type reading struct {
	// documents is all that the source has, or nil if that is not known.
	documents map[string]document
	err       error // about the source as a whole
}

// A source decides what to declare, given readings and health checks.
type source struct {
	id        string
	spec      Spec
	declare   func(Declaration) error
	reader    reader
	healthURL *url.URL // nil without health=

	documents map[string]document // of the last reading that had any
	readErr   error
	health    health

	accepted   map[string][]*agentcard.Card // by document; nil before the first declaration
	acceptedUp bool
	refused    map[string]error // by document

	journal journal
	state   atomic.Pointer[State]
}

func (s *source) open(client *http.Client) (err error) {
	if err := s.spec.Check(); err != nil {
		return err
	}
	if s.spec.Health != "" {
		if s.healthURL, err = parseURL(s.spec.Health); err != nil {
			return err
		}
	}
	if s.spec.isURL() {
		s.reader, err = openAgent(s.spec, client)
	} else {
		s.health.up = s.healthURL == nil // Files with no check have nothing to fail.
		s.reader, err = openFiles(s.spec)
	}
	if err == nil && s.spec.JWKS != "" {
		s.reader, err = followKeys(s.reader, s.spec.JWKS)
	}
	return err
}

func (s *source) observe(r reading) {
	if r.documents != nil {
		s.documents = r.documents
	}
	if s.spec.isURL() && s.healthURL == nil {
		s.health.observe(r.err)
	} else {
		s.readErr = r.err
	}
}

// reconcile declares what has changed. What the node refuses holds back neither
// the other documents nor a change of health.
func (s *source) reconcile() {
	var fresh, again []string
	for _, key := range s.changed() {
		if s.refused[key] == nil {
			fresh = append(fresh, key)
		} else {
			again = append(again, key)
		}
	}
	s.refused = make(map[string]error)
	s.offer(fresh)
	if len(again) > 0 {
		s.offer(s.changed()) // Together, as two files may have traded names.
	}
	if s.accepted != nil && s.acceptedUp != s.health.up {
		if err := s.apply(nil); err != nil {
			s.refused[s.id] = cannotPublish(s.id, err)
		}
	}
}

// changed lists the documents whose cards are not the accepted ones, with the
// removed first, as they free their names. A bad document is no change.
func (s *source) changed() []string {
	var removed, edited []string
	for key := range s.accepted {
		if _, ok := s.documents[key]; !ok {
			removed = append(removed, key)
		}
	}
	for key, doc := range s.documents {
		if cards, ok := s.accepted[key]; doc.err == nil && (!ok || !sameCards(doc.cards, cards)) {
			edited = append(edited, key)
		}
	}
	slices.Sort(removed)
	slices.Sort(edited)
	return append(removed, edited...)
}

// offer applies as many changes as it can, halving them to find those at fault.
func (s *source) offer(keys []string) {
	if len(keys) == 0 {
		return
	}
	switch err := s.apply(keys); {
	case err == nil:
	case len(keys) == 1:
		s.refused[keys[0]] = cannotPublish(keys[0], err)
	default:
		s.offer(keys[:len(keys)/2])
		s.offer(keys[len(keys)/2:])
	}
}

// apply declares the accepted cards with the changes to these documents, and
// the present health: all or none.
func (s *source) apply(keys []string) error {
	next := make(map[string][]*agentcard.Card, len(s.documents))
	maps.Copy(next, s.accepted)
	for _, key := range keys {
		if doc, ok := s.documents[key]; ok {
			next[key] = doc.cards
		} else {
			delete(next, key)
		}
	}
	d := Declaration{Source: s.id, Placement: agentcard.Placement{PublicURL: s.spec.PublicURL}, Healthy: s.health.up}
	names := make(owners)
	for _, key := range slices.Sorted(maps.Keys(next)) {
		if err := names.claim(key, next[key]); err != nil {
			return err
		}
		d.Cards = append(d.Cards, next[key]...)
	}
	if err := s.declare(d); err != nil {
		return err
	}
	s.accepted, s.acceptedUp = next, d.Healthy
	for _, key := range keys {
		delete(s.refused, key)
	}
	return nil
}

// report brings the state and the log up to date.
func (s *source) report() {
	problems := s.problems()
	s.journal.record(problems)
	state := State{Source: s.id, Agents: []string{}, Healthy: s.health.up}
	for _, cards := range s.accepted {
		for _, card := range cards {
			state.Agents = append(state.Agents, card.Name())
		}
	}
	slices.Sort(state.Agents)
	var errs []error
	for _, p := range problems {
		errs = append(errs, p.err)
	}
	state.Err = joinFirst(errs)
	s.state.Store(&state)
}
