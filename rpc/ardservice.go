package rpc

import (
	"context"
	"iter"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/ard"
)

// search returns a page of results. Each is made as it is asked for, since a
// card's entry may be as large as the card.
func (s *service) search(host string, search ard.Search) (results iter.Seq[ard.Result], pageToken string, err error) {
	unsynced := s.node.Unsynced()
	best, err := s.find(host, &a2anodev1.FindRequest{Query: &a2anodev1.Query{Text: search.Text}, Limit: 1})
	if err != nil {
		return nil, "", err
	}
	page, pageToken, err := s.filteredPage(host, search)
	if err != nil {
		return nil, "", err
	}
	if len(page) == 0 && unsynced != nil {
		return nil, "", refuse(unavailable, "%v", unsynced)
	}
	var top float64
	if agents := best.GetAgents(); len(agents) > 0 {
		top = agents[0].GetScore()
	}
	return func(yield func(ard.Result) bool) {
		for _, match := range page {
			if !yield(ard.Result{Entry: s.entry(host, match), Score: ard.Score(float64(match.Score), top), Source: "http://" + host + "/"}) {
				return
			}
		}
	}, pageToken, nil
}

// filteredPage filters entries, and does not leave that to the store: in ARD any
// of a key's values will do, and on any skill.
func (s *service) filteredPage(host string, search ard.Search) (page []cardstore.Match, pageToken string, err error) {
	stride := catalog.MaxLimit
	if len(search.Filter) == 0 {
		stride = search.PageSize
	}
	query := catalog.Query{Text: search.Text, PageToken: search.PageToken, Limit: stride}
	for {
		batch, err := s.view.Find(query)
		if err != nil {
			return nil, "", err
		}
		admitted, used := s.admit(host, search.Filter, batch.Matches, search.PageSize-len(page))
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

// admit returns the matches that meet a filter, up to the first for which there
// is no room, and how many come before that one.
func (s *service) admit(host string, filter ard.Filter, matches []cardstore.Match, room int) (admitted []cardstore.Match, used int) {
	for i, match := range matches {
		if entry := s.entry(host, match); filter.Admits(&entry) {
			if len(admitted) == room {
				return admitted, i
			}
			admitted = append(admitted, match)
		}
	}
	return admitted, len(matches)
}

// everyAgent yields those that are up or stale, in order of id. That is what a watch
// begins with, whereas pages can miss or repeat an agent whose status changes.
func (s *service) everyAgent(ctx context.Context) iter.Seq2[cardstore.Match, error] {
	return func(yield func(cardstore.Match, error) bool) {
		snapshot, err := s.view.Watch(catalog.Query{})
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

func (s *service) entry(host string, match cardstore.Match) ard.Entry {
	return ard.NewEntry(s.store.Fleet().Name(), agentMessage(host, match), match.Card.Facts())
}
