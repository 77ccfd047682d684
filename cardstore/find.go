package cardstore

import (
	"cmp"
	"encoding/base64"
	"slices"
)

// A Page is part of the answer to a query.
type Page struct {
	Matches []Match
	// Total counts the matches on all pages.
	Total int
	// NextPageToken is empty on the last page.
	NextPageToken string
}

// Find looks agents up. They are ordered by status, then nearness, then id.
func (s *Store) Find(q Query) (Page, error) {
	if q.Limit < 0 || q.Limit > MaxLimit {
		return Page{}, Errorf(ErrInvalid, "the limit is %d, and must be from 1 to %d; pageToken gets the next page", q.Limit, MaxLimit)
	}
	f, err := compile(q)
	if err != nil {
		return Page{}, err
	}
	after, err := parsePageToken(q.PageToken)
	if err != nil {
		return Page{}, err
	}

	var page Page
	limit, remaining := cmp.Or(q.Limit, defaultLimit), 0
	s.mu.RLock()
	s.index.each(f, func(match Match) {
		page.Total++
		if rank := match.rank(); q.PageToken == "" || rank.compare(after) > 0 {
			remaining++
			page.Matches = keepBest(page.Matches, match, rank, limit)
		}
	})
	s.mu.RUnlock()
	if remaining > limit {
		page.NextPageToken = page.Matches[limit-1].rank().token()
	}
	return page, nil
}

// each visits the agents that meet the filter, in no order.
func (x *index) each(f *filter, visit func(Match)) {
	slots := x.candidates(f)
	if slots == nil {
		return
	}
	slots.Iterate(func(slot uint32) bool {
		if match, ok := f.match(x.agents[slot]); ok {
			visit(match)
		}
		return true
	})
}

// keepBest adds match to the ordered list best, which it keeps within limit.
func keepBest(best []Match, match Match, r rank, limit int) []Match {
	if len(best) == limit {
		if r.compare(best[limit-1].rank()) > 0 {
			return best
		}
		best = best[:limit-1]
	}
	at, _ := slices.BinarySearchFunc(best, r, func(m Match, r rank) int { return m.rank().compare(r) })
	return slices.Insert(best, at, match)
}

// A rank is a match's place in an answer. A page token is the rank of the last
// match, so paging neither skips nor repeats an agent when others come and go.
type rank struct {
	status Status
	far    bool
	agent  string
}

func (m Match) rank() rank { return rank{m.Status, m.far, m.Agent} }

func (r rank) compare(other rank) int {
	if order := cmp.Or(cmp.Compare(r.status, other.status), falseFirst(r.far, other.far)); order != 0 {
		return order
	}
	return cmp.Compare(r.agent, other.agent)
}

func (r rank) token() string {
	head := []byte{byte(r.status), 0}
	if r.far {
		head[1] = 1
	}
	return base64.RawURLEncoding.EncodeToString(append(head, r.agent...))
}

func parsePageToken(token string) (rank, error) {
	if token == "" {
		return rank{}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(data) < 3 || data[0] > byte(Down) || data[1] > 1 {
		return rank{}, Errorf(ErrInvalid, "the page token is not one that a node gave out: pass nextPageToken unchanged, or start again without one")
	}
	return rank{status: Status(data[0]), far: data[1] == 1, agent: string(data[2:])}, nil
}
