package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

// A reader fetches a source's documents. One goroutine at a time uses it.
type reader interface {
	read(context.Context) reading
	wait() time.Duration // until the next read
	close()
}

// A reading is the outcome of one look at a source.
type reading struct {
	// documents is all that the source has, or nil if that is not known.
	documents map[string]document
	err       error // about the source as a whole
}

// A source decides what to declare, given readings, health checks and keys.
type source struct {
	id          string
	spec        Spec
	declare     func(Declaration) error
	reader      reader
	healthCheck *healthCheck // nil without health=

	documents map[string]document // of the last reading that had any
	readErr   error
	health    health
	keys      authorKeys
	churn     churn // stays empty for files

	accepted          map[string]document // nil before the first declaration
	acceptedUp        bool
	acceptedUntrusted map[string]bool
	refused           map[string]error // by document

	problemLog problemLog
	state      atomic.Pointer[State]
}

func (s *source) open() (err error) {
	if err := s.spec.Check(); err != nil {
		return err
	}
	if s.spec.Health != "" {
		if s.healthCheck, err = openHealthCheck(s.spec); err != nil {
			return err
		}
	}
	if s.spec.JWKS != "" {
		s.keys = loadAuthorKeys(s.spec.JWKS)
	}
	if s.spec.isURL() {
		s.reader, err = openAgent(s.spec)
		return cmp.Or(err, s.keys.err)
	}
	if s.healthCheck == nil {
		s.health.up = true // Files with no check have nothing to fail.
		if s.spec.Fetch.HasHeaders() || s.spec.Fetch.CAFile != "" || s.spec.Interval != 0 || s.spec.Timeout != 0 {
			s.problemLog.log.Warn("card source makes no request without health=, so header=, header-file=, ca=, interval= and timeout= do nothing")
		}
	}
	s.reader, err = openFiles(s.spec)
	return cmp.Or(err, s.keys.err)
}

// close closes the idle connections of a source that has been opened.
func (s *source) close() {
	s.reader.close()
	if s.healthCheck != nil {
		s.healthCheck.client.Close()
	}
}

func (s *source) observe(r reading) {
	if r.documents != nil {
		s.documents = r.documents
	}
	if !s.spec.isURL() {
		s.readErr = r.err
		return
	}
	doc, answered := r.documents[s.spec.id()]
	if answered && doc.err == nil {
		s.churn.observe(doc, time.Now())
	}
	if s.healthCheck == nil {
		s.health.observe(cmp.Or(r.err, doc.err))
	} else {
		s.readErr = r.err
	}
}

// fault returns why doc cannot be published, or nil.
func (s *source) fault(doc document) error {
	if err := s.keys.verifyAll(doc); err != nil {
		return cannotPublish(doc.origin, err)
	}
	return doc.err
}

// untrusted returns the names of the cards that the keys do not vouch for.
func (s *source) untrusted(documents map[string]document) map[string]bool {
	names := make(map[string]bool)
	for _, doc := range documents {
		for i, card := range doc.signed {
			if s.keys.verify(card) != nil {
				names[doc.cards[i].Name()] = true
			}
		}
	}
	return names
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
	if s.accepted != nil && (s.acceptedUp != s.health.up || !maps.Equal(s.acceptedUntrusted, s.untrusted(s.accepted))) {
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
		if was, ok := s.accepted[key]; s.fault(doc) == nil && (!ok || s.replaces(doc, was)) {
			edited = append(edited, key)
		}
	}
	slices.Sort(removed)
	slices.Sort(edited)
	return append(removed, edited...)
}

// replaces reports whether the good document doc is to be published in place of was.
func (s *source) replaces(doc, was document) bool {
	if doc.base != was.base || s.keys.verifyAll(was) != nil {
		return true
	}
	return !sameCards(doc.cards, was.cards) && !s.churn.holdsBack(time.Now())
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
	next := make(map[string]document, len(s.documents))
	maps.Copy(next, s.accepted)
	for _, key := range keys {
		if doc, ok := s.documents[key]; ok {
			next[key] = doc
		} else {
			delete(next, key)
		}
	}
	d := Declaration{
		Source: s.id, Placement: s.spec.placement(next[s.spec.id()].base), AllowSecrets: s.spec.AllowSecrets,
		Weight: s.spec.Weight, VisibleTo: s.spec.VisibleTo, Healthy: s.health.up, Untrusted: s.untrusted(next),
	}
	names := make(owners)
	for _, key := range slices.Sorted(maps.Keys(next)) {
		if err := names.add(key, next[key].cards); err != nil {
			return err
		}
		d.Cards = append(d.Cards, next[key].cards...)
	}
	if err := s.declare(d); err != nil {
		return err
	}
	s.accepted, s.acceptedUp, s.acceptedUntrusted = next, d.Healthy, d.Untrusted
	for _, key := range keys {
		delete(s.refused, key)
		s.churn.notePublished(time.Now())
	}
	return nil
}

// report brings the state and the log up to date.
func (s *source) report() {
	problems := s.problems()
	s.problemLog.record(problems)
	state := State{Source: s.id, Agents: []string{}, Healthy: s.health.up && len(s.acceptedUntrusted) == 0, Refused: make(map[string]error)}
	for _, doc := range s.accepted {
		for _, card := range doc.cards {
			state.Agents = append(state.Agents, card.Name())
		}
	}
	slices.Sort(state.Agents)
	var errs []error
	for _, p := range problems {
		errs = append(errs, p.err)
		for _, name := range p.refuses {
			state.Refused[name] = cmp.Or(state.Refused[name], p.err)
		}
	}
	state.Err = joinFirst(errs)
	s.state.Store(&state)
}
