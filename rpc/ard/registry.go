package ard

import (
	"context"
	"iter"
	"math"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// A Registry answers one caller from a node's service. It has no private agent, since a catalog is made to be crawled and passed on.
type Registry struct {
	Service *rpc.Service
	Caller  rpc.Caller
}

// Catalog yields the entry of every public agent that is up or stale.
func (r Registry) Catalog(ctx context.Context) (iter.Seq2[Entry, error], error) {
	// With no agent in it, a catalog says that there are none, which a node knows only once it has synced.
	if _, err := r.Service.LookUp(r.Caller, catalog.Query{Limit: 1}); err != nil {
		return nil, err
	}
	return func(yield func(Entry, error) bool) {
		for match, err := range r.Service.EveryAgent(ctx, r.Caller, catalog.Query{OnlyPublic: true}) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if !yield(r.entry(match), nil) {
				return
			}
		}
	}, nil
}

// Search returns a page of results. Each is made as it is asked for, since a
// card's entry may be as large as the card.
func (r Registry) Search(search Search) (results iter.Seq[Result], pageToken string, err error) {
	unsynced := r.Service.Unsynced()
	page, pageToken, err := r.filteredPage(search)
	if err != nil {
		return nil, "", err
	}
	if len(page) == 0 && unsynced != nil {
		return nil, "", apierror.New(apierror.Unavailable, "%v", unsynced)
	}
	return func(yield func(Result) bool) {
		for _, match := range page {
			if !yield(Result{Entry: r.entry(match), Score: int(math.Round(100 * match.Confidence)), Source: "http://" + r.Caller.Host + "/"}) {
				return
			}
		}
	}, pageToken, nil
}

// filteredPage filters entries, and does not leave that to the store: in ARD any
// of a key's values will do, and on any skill.
func (r Registry) filteredPage(search Search) (page []cardstore.Match, pageToken string, err error) {
	stride := catalog.MaxLimit
	if len(search.Filter) == 0 {
		stride = search.PageSize
	}
	query := catalog.Query{Text: search.Text, PageToken: search.PageToken, Limit: stride, OnlyPublic: true}
	for {
		batch, err := r.Service.LookUp(r.Caller, query)
		if err != nil {
			return nil, "", err
		}
		admitted, used := r.filter(search.Filter, batch.Matches, search.PageSize-len(page))
		if used < len(batch.Matches) {
			query.Limit = used // Only the end of a batch has a token, so end it there.
			continue
		}
		page = append(page, admitted...)
		if len(page) == search.PageSize || batch.NextPageToken == "" {
			return page, batch.NextPageToken, nil
		}
		query.PageToken, query.Limit = batch.NextPageToken, stride
	}
}

// filter returns at most limit matches that meet a filter, and how many matches
// come before the next that does.
func (r Registry) filter(filter Filter, matches []cardstore.Match, limit int) (admitted []cardstore.Match, used int) {
	for i, match := range matches {
		if len(filter) == 0 || filter.Admits(new(r.entry(match))) {
			if len(admitted) == limit {
				return admitted, i
			}
			admitted = append(admitted, match)
		}
	}
	return admitted, len(matches)
}

func (r Registry) entry(match cardstore.Match) Entry {
	return NewEntry(r.Service.Fleet().Name(), rpc.AgentMessage(r.Caller, match, ""), match.Card.Facts())
}
