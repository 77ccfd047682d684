package rpc

import (
	"context"
	"iter"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// A Watch is a stream of events, which its owner must close.
type Watch struct {
	changes *cardstore.Watch
	caller  Caller
	// versions is the query's range.
	versions string
}

// Watch begins to follow a query.
func (s *Service) Watch(c Caller, query catalog.Query) (*Watch, error) {
	// Its `synced` event would say that there is nothing more to know.
	if unsynced := s.node.Unsynced(); unsynced != nil {
		return nil, apierror.New(apierror.Unavailable, "%v", unsynced)
	}
	changes, err := s.view(c).Watch(query)
	if err != nil {
		return nil, err
	}
	return &Watch{changes: changes, caller: c, versions: query.Version}, nil
}

// Next waits for an event.
func (w *Watch) Next(ctx context.Context) (*a2anodev1.WatchEvent, error) {
	event, err := w.changes.Next(ctx)
	if err != nil {
		return nil, err
	}
	return eventMessage(w.caller, event, w.versions), nil
}

// IsSynced reports whether the matches that there were at the start have all been given.
func (w *Watch) IsSynced() bool { return w.changes.IsSynced() }

// Close ends the watch.
func (w *Watch) Close() { w.changes.Close() }

// EveryAgent yields all that meet a query, in order of id. That is
// what a watch begins with, whereas pages can miss or repeat an agent whose status changes.
func (s *Service) EveryAgent(ctx context.Context, c Caller, query catalog.Query) iter.Seq2[cardstore.Match, error] {
	return func(yield func(cardstore.Match, error) bool) {
		snapshot, err := s.view(c).Watch(query)
		if err != nil {
			yield(cardstore.Match{}, err)
			return
		}
		defer snapshot.Close()
		for {
			event, err := snapshot.Next(ctx)
			if event.Kind == cardstore.Synced || !yield(event.Match, err) || err != nil {
				return
			}
		}
	}
}
