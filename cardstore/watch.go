package cardstore

import (
	"context"
	"slices"
	"strings"
)

// An EventKind says what an [Event] reports.
type EventKind uint8

const (
	// Put reports an agent that matches, or whose answer has changed.
	Put EventKind = iota
	// Delete reports an agent that matches no longer.
	Delete
	// Synced follows the matches that there were when the watch began.
	Synced
)

func (k EventKind) String() string { return [...]string{"put", "delete", "synced"}[k] }

// An Event is one change in the answer to a watched query.
type Event struct {
	Kind  EventKind
	Agent string
	// Match is set for Put.
	Match Match
}

// A feed is the list of changes to agents that some watch has yet to read. All
// watches share it, so a change costs the writer the same for one as for a
// thousand, and what all have read is garbage.
type feed struct {
	last    *change
	grown   chan struct{} // closed and replaced when the list grows
	watches map[*Watch]struct{}
	checked uint64 // the change at which laggards were last looked for
}

type change struct {
	number        uint64
	before, after *agent
	next          *change
}

func newFeed() feed {
	return feed{last: new(change), grown: make(chan struct{}), watches: make(map[*Watch]struct{})}
}

func (f *feed) append(before, after *agent) {
	if len(f.watches) > 0 {
		f.last.next = &change{number: f.last.number + 1, before: before, after: after}
		f.last = f.last.next
	}
}

// wake tells the watches of new changes, and lets go of those that lag too far.
func (f *feed) wake(agents int) {
	if len(f.watches) == 0 {
		return
	}
	if f.last.number-f.checked >= minWatchBacklog/4 {
		backlog := uint64(max(minWatchBacklog, 2*agents))
		for w := range f.watches {
			// Counted to the last check, so that one burst cannot end a prompt watch.
			if f.checked > w.read.number+backlog {
				f.end(w)
			}
		}
		f.checked = f.last.number
	}
	close(f.grown)
	f.grown = make(chan struct{})
}

func (f *feed) end(w *Watch) {
	delete(f.watches, w)
	w.read = nil
}

// A Watch follows the answer to a query. It is for one goroutine.
type Watch struct {
	store   *Store
	filter  *filter
	initial []*agent
	synced  bool
	read    *change // guarded by store.mu; nil once the watch has ended
}

// Watch begins to follow q. The caller must close the result.
func (s *Store) Watch(q Query) (*Watch, error) {
	if q.Limit != 0 || q.PageToken != "" {
		return nil, Errorf(ErrInvalid, "a watch has no pages: leave out limit and pageToken")
	}
	f, err := compile(q)
	if err != nil {
		return nil, err
	}
	s.prepareSearch(f)
	w := &Watch{store: s, filter: f}

	s.mu.Lock()
	snapshot := slices.Clone(s.index.agents)
	w.read = s.feed.last
	s.feed.watches[w] = struct{}{}
	s.mu.Unlock()

	for _, a := range snapshot {
		if _, ok := f.match(a); ok {
			w.initial = append(w.initial, a)
		}
	}
	slices.SortFunc(w.initial, func(a, b *agent) int { return strings.Compare(a.id, b.id) })
	return w, nil
}

// Next waits for the next event. A watch that lags too far ends with [ErrLimit].
func (w *Watch) Next(ctx context.Context) (Event, error) {
	if len(w.initial) > 0 {
		event, _ := w.filter.event(nil, w.initial[0])
		w.initial = w.initial[1:]
		return w.explained(event), nil
	}
	if !w.synced {
		w.synced, w.initial = true, nil
		return Event{Kind: Synced}, nil
	}
	for {
		next, grown, err := w.advance()
		if err != nil {
			return Event{}, err
		}
		if next != nil {
			if event, ok := w.filter.event(next.before, next.after); ok {
				return w.explained(event), nil
			}
			continue
		}
		select {
		case <-ctx.Done():
			return Event{}, ctx.Err()
		case <-grown:
		}
	}
}

// explained scores an event of a search as of now. Every change in the fleet
// moves every score a little, so a new score alone is no event.
func (w *Watch) explained(event Event) Event {
	if event.Kind == Put {
		event.Match = w.store.scored(w.filter, event.Match)
	}
	return event
}

// advance takes the next change, or else a channel to wait on for one.
func (w *Watch) advance() (*change, <-chan struct{}, error) {
	// Only this goroutine and holders of the write lock touch w.read.
	w.store.mu.RLock()
	defer w.store.mu.RUnlock()
	if w.read == nil {
		return nil, nil, Errorf(ErrLimit, "the watch fell too far behind: read it faster, and open a new one to catch up")
	}
	next := w.read.next
	if next != nil {
		w.read = next
	}
	return next, w.store.feed.grown, nil
}

// Close ends the watch.
func (w *Watch) Close() {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.store.feed.end(w)
}

// event is what a change to an agent means for the filter's answer, if anything.
func (f *filter) event(before, after *agent) (Event, bool) {
	was, matched := f.match(before)
	is, matches := f.match(after)
	switch {
	case matches && (!matched || !is.sameAnswer(was)):
		return Event{Kind: Put, Agent: is.Agent, Match: is}, true
	case matched && !matches:
		return Event{Kind: Delete, Agent: was.Agent}, true
	}
	return Event{}, false
}

func (m Match) sameAnswer(other Match) bool {
	return m.Card.Hash == other.Card.Hash && m.Status == other.Status && m.Instances == other.Instances &&
		m.NodeName == other.NodeName && m.Region == other.Region && m.LastContact.Equal(other.LastContact) &&
		*m.Interface == *other.Interface
}
