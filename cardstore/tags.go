package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
)

// Tags lists the tags of the agents that meet a query, whose Limit and PageToken are of tags.
// It holds the lock for about as long as a lookup does, and counts afterwards.
func (v View) Tags(q catalog.Query, options catalog.TagOptions) (page catalog.TagPage, err error) {
	f, err := v.Compile(q)
	if err != nil {
		return page, err
	}
	if err := v.store.checkTexts(); err != nil {
		return page, err
	}
	s := v.store.newSearch(f)
	defer s.release()
	err = v.store.read(func(r *reading) error {
		selection, err := r.catalog.SelectTags(f, options, s.similar, r)
		if err != nil {
			return err
		}
		r.unlock()
		page = selection.Count()
		return nil
	})
	return page, err
}

// checkTexts makes the first use of each part's text, which reads all of it, under a lock of its own.
func (s *Store) checkTexts() error {
	c := s.rlock()
	parts := c.catalog.Parts()
	c.mu.RUnlock()
	for _, part := range parts {
		err := s.read(func(r *reading) (err error) {
			if slices.Contains(r.catalog.Parts(), part) {
				_, err = r.Text(part)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
