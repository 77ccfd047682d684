package cardstore

import (
	"context"
	"encoding/binary"
	"hash/maphash"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/vectors"
	"github.com/a2a-node/a2a-node/cardstore/watch"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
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

// A Watch follows the answer to a query. It is for one goroutine.
//
// It looks at an agent only when its reader asks for more, and reports the answer as it
// is then. So it holds no card, and changes that it has yet to read count as one.
type Watch struct {
	view    View
	filter  *catalog.Filter
	changes *watch.Reader
	// question is its text under a model, as last used.
	question *vectors.Question
	// told has a fingerprint of each answer that was reported, by a hash of the agent's id.
	told    map[[8]byte]uint32
	pending []string
	// listed is the last agent of the first listing, until that has ended.
	listed string
	synced bool
}

// Watch begins to follow q. The caller must close the result.
func (v View) Watch(q catalog.Query) (*Watch, error) {
	if q.Limit != 0 || q.PageToken != "" {
		return nil, fault.Errorf(fault.ErrInvalid, "a watch has no pages: leave out limit and pageToken")
	}
	f, err := v.Compile(q)
	if err != nil {
		return nil, err
	}
	// It copies one card at a time, so it need not be refused for others' large answers.
	v.caller.Memory = nil
	return &Watch{view: v, filter: f, changes: v.store.hub.Subscribe(), told: make(map[[8]byte]uint32)}, nil
}

// Next waits for the next event. A watch that lags too far ends with [fault.ErrLimit].
func (w *Watch) Next(ctx context.Context) (event Event, err error) {
	for {
		for len(w.pending) > 0 {
			event, changed, err := w.look(w.pending[0])
			if w.pending = w.pending[1:]; changed || err != nil {
				return event, err
			}
		}
		if w.synced {
			if w.pending, err = w.changes.Next(ctx); err != nil {
				return Event{}, err
			}
			continue
		}
		if err := w.view.store.read(w.listMore); err != nil {
			return Event{}, err
		}
		if w.synced = len(w.pending) == 0; w.synced {
			return Event{Kind: Synced}, nil
		}
		w.listed = w.pending[len(w.pending)-1]
	}
}

// IsSynced reports whether the [Synced] event has been given.
func (w *Watch) IsSynced() bool { return w.synced }

// listMore takes the next agents that may match. Under a model, one may do so without any word of the text.
func (w *Watch) listMore(r *reading) (err error) {
	if w.filter.Words == nil || w.view.store.vectors.Load() != nil {
		w.pending = r.catalog.IDs(w.filter, w.listed, watchPage)
		return nil
	}
	w.pending, err = r.catalog.IDsWithWords(w.filter, w.listed, watchPage, r)
	return err
}

// look returns the event that brings the reader up to date on an agent, if it needs one.
func (w *Watch) look(id string) (event Event, changed bool, err error) {
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], maphash.String(sumSeed, id))
	was, matched := w.told[key]
	s := w.view.store.newAgentSearch(w.filter, w.question)
	w.question = s.question
	err = w.view.store.read(func(r *reading) error {
		hits, err := s.matches(r, id, 1)
		switch {
		case err != nil:
			return err
		case len(hits) == 0:
			event, changed = Event{Kind: Delete, Agent: id}, matched
			delete(w.told, key)
			return nil
		case matched && was == fingerprint(&hits[0]):
			return nil
		}
		matches, err := w.view.withCards(r, hits, &s)
		if err == nil {
			event, changed, w.told[key] = Event{Kind: Put, Agent: id, Match: matches[0]}, true, fingerprint(&hits[0])
		}
		return err
	})
	return event, changed, err
}

// fingerprint hashes all of an answer but its score. Every change in the fleet moves
// every score a little, so a new score alone is no event.
func fingerprint(hit *catalog.Hit) uint32 {
	type answer struct {
		body                   record.Hash
		node, nodeName, region string
		lastContact            int64
		instances              int
		status                 catalog.Status
		local                  bool
	}
	return uint32(maphash.Comparable(sumSeed, answer{hit.Body, hit.Node, hit.NodeName, hit.Region, hit.LastContact.UnixMilli(), hit.Instances, hit.Status, hit.Local}))
}

// Close ends the watch.
func (w *Watch) Close() { w.changes.Close() }
