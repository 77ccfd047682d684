package catalog

import (
	"cmp"
	"math"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// trigrams gives the distinct runs of three bytes in a name, with its ends marked.
func trigrams(name string) []segment.Term {
	marked := "^^" + name + "$$"
	terms := make([]segment.Term, len(marked)-2)
	for i := range terms {
		terms[i] = segment.TermOf(trigramField, marked[i:i+3])
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Similar lists a few agents whose names share the most of a name's rarer trigrams.
func (c *Catalog) Similar(name string, storage Storage) (ids []string, err error) {
	lists, err := c.rareTrigrams(name, storage)
	if err != nil {
		return nil, err
	}
	m := c.newMatcher(nil)
	defer m.release()
	byShared := make([][]docRef, len(lists)+1)
	for p := range c.eachPart {
		m.postings = m.postings[:0]
		for _, byPart := range lists {
			m.postings = byPart[p.number].First(similarPostings).AppendTo(m.postings)
		}
		shared := make([]uint8, p.Len())
		for _, posting := range m.postings {
			shared[posting.Position()]++
		}
		for _, posting := range m.postings {
			doc := posting.Position()
			if count := shared[doc]; count > 0 && len(byShared[count]) < maxSimilar && p.agents[doc] != 0 {
				byShared[count], shared[doc] = append(byShared[count], docRef{p.number, doc}), 0
			}
		}
	}
	slices.Reverse(byShared)
	refs := slices.Concat(byShared...)
	for _, ref := range refs[:min(len(refs), maxSimilar)] {
		ids = append(ids, c.parts[ref.part].ID(ref.doc))
	}
	return ids, nil
}

// rareTrigrams returns the lists, by part, of as many of a name's trigrams as can be read
// in bounded time, the rarest first.
func (c *Catalog) rareTrigrams(name string, storage Storage) ([][]segment.List, error) {
	terms := trigrams(name)
	lists := slices.Collect(slices.Chunk(make([]segment.List, len(terms)*len(c.parts)), len(c.parts)))
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		for i, term := range terms {
			lists[i][p.number] = text.Find(term)
		}
	}
	size := func(byPart []segment.List) (postings int) {
		for _, list := range byPart {
			postings += list.Len()
		}
		return postings
	}
	lists = slices.DeleteFunc(lists, func(byPart []segment.List) bool { return size(byPart) == 0 })
	slices.SortStableFunc(lists, func(a, b []segment.List) int { return cmp.Compare(size(a), size(b)) })
	postings := 0
	for i, byPart := range lists {
		if postings += size(byPart); i > 0 && postings > similarPostings || i == math.MaxUint8 {
			return lists[:i], nil
		}
	}
	return lists, nil
}
