package cardstore

import (
	"slices"
	"sync"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
)

// A Page is part of the answer to a query.
type Page struct {
	Matches []Match
	// Total counts the matches on all pages.
	Total int
	// NextPageToken is empty on the last page.
	NextPageToken string
	// Departed is nil unless an agent that has left would lead a search.
	Departed *catalog.Departed

	cards *[]byte
}

// pageBuffers hold the cards of pages, which would be most of what a lookup allocates.
var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Release lets another lookup overwrite the Served bytes of the page's cards. Calling it is optional.
func (p Page) Release() {
	if p.cards != nil {
		pageBuffers.Put(p.cards)
	}
}

// makeRoom has a reading copy the cards of hits into a pooled buffer, as far as they fit.
func (p *Page) makeRoom(r *reading, hits []catalog.Hit) {
	size := 0
	for i := range hits {
		size += int(hits[i].Size) + rowMargin
	}
	p.cards = pageBuffers.Get().(*[]byte)
	*p.cards = slices.Grow(*p.cards, min(size, maxPageBuffer))
	r.room = *p.cards
}

// Find looks agents up. They are ordered by relevance, then status, then nearness, then id.
func (v View) Find(q catalog.Query) (page Page, err error) {
	f, err := v.Compile(q)
	if err != nil {
		return Page{}, err
	}
	s := v.store.newSearch(f)
	defer s.release()
	err = v.store.read(func(r *reading) error {
		result, err := r.catalog.Find(f, s.similar, r)
		if err != nil {
			return err
		}
		page = Page{Total: result.Total, NextPageToken: result.NextPageToken, Departed: result.Departed}
		page.makeRoom(r, result.Hits)
		s.ranking = result.Ranking
		page.Matches, err = v.withCards(r, result.Hits, &s)
		return err
	})
	return page, err
}
