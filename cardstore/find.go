package cardstore

import (
	"cmp"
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

// Find looks agents up. They are ordered by relevance, then status, then
// nearness, then id.
func (s *Store) Find(q Query) (Page, error) {
	if q.Limit < 0 || q.Limit > MaxLimit {
		return Page{}, Errorf(ErrInvalid, "the limit is %d, and must be from 1 to %d; pageToken gets the next page", q.Limit, MaxLimit)
	}
	f := &filter{Query: q}
	if err := f.compile(&s.ranges); err != nil {
		return Page{}, err
	}
	from, err := parsePageToken(q.PageToken, f.text)
	if err != nil {
		return Page{}, err
	}

	s.prepareSearch(f)
	s.mu.RLock()
	page, next, more := s.index.find(f, from, cmp.Or(q.Limit, defaultLimit))
	s.mu.RUnlock()
	if more {
		page.NextPageToken = next.token()
	}
	if next.ranking != nil {
		for i := range page.Matches {
			page.Matches[i].explain(next.ranking)
		}
	}
	return page, nil
}

// find returns the page that follows a cursor, and the cursor that follows it.
func (x *index) find(f *filter, from cursor, limit int) (page Page, next cursor, more bool) {
	x.expandModes(f)
	// One more than the page shows whether another follows.
	list := shortlist{after: from.after, size: limit + 1}
	if next = from; f.text == nil {
		x.list(f, &list)
	} else {
		if next.ranking == nil {
			next.ranking = x.text.Rank(f.text)
		}
		x.search(f, next.ranking, &list)
	}

	page.Total = list.total
	best := list.best[:min(limit, len(list.best))]
	page.Matches = slices.Grow(page.Matches, len(best))
	for _, finalist := range best {
		match, _ := f.match(x.agents[finalist.slot])
		page.Matches, next.after = append(page.Matches, match), finalist.rank
	}
	return page, next, len(list.best) > limit
}

// list offers a shortlist the agents that meet a filter with no text.
func (x *index) list(f *filter, list *shortlist) {
	x.eachCandidate(f, func(slot uint32) bool {
		if match, ok := f.match(x.agents[slot]); ok {
			list.offer(rank{status: match.Status, far: match.far, agent: match.Agent}, slot)
		}
		return true
	})
}

// A shortlist counts matches, and keeps the best of those that follow a rank.
type shortlist struct {
	after rank // zero on the first page
	size  int
	best  []finalist // in order
	total int
}

type finalist struct {
	rank
	slot uint32
}

// offer counts a match, and reports whether it is among the best so far.
func (l *shortlist) offer(r rank, slot uint32) bool {
	l.total++
	last, full := l.last()
	if full && r.compare(last) > 0 || l.after.agent != "" && r.compare(l.after) <= 0 {
		return false
	}
	if full {
		l.best = l.best[:l.size-1]
	}
	at, _ := slices.BinarySearchFunc(l.best, r, func(f finalist, r rank) int { return f.compare(r) })
	l.best = slices.Insert(l.best, at, finalist{r, slot})
	return true
}

// last returns the rank to beat, once the list is full.
func (l *shortlist) last() (r rank, full bool) {
	if len(l.best) < l.size {
		return rank{}, false
	}
	return l.best[l.size-1].rank, true
}
