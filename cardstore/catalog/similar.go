package catalog

import (
	"cmp"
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

// Similar lists a bounded number of agents whose names have three bytes in a row in common
// with a name, beginning with those that share the rarest. It may list one twice.
func (c *Catalog) Similar(name string, storage Storage) (ids []string, err error) {
	type source struct {
		part *part
		list segment.List
	}
	var sources []source
	terms := trigrams(name)
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		for _, term := range terms {
			if list := text.Find(term); list.Len() > 0 {
				sources = append(sources, source{p, list})
			}
		}
	}
	// By share, so that a small part's common trigram does not pass for a rare one.
	slices.SortFunc(sources, func(a, b source) int { return cmp.Compare(a.list.Len()*b.part.Len(), b.list.Len()*a.part.Len()) })
	var postings []segment.Posting
	seen := make(map[docRef]bool)
	for _, s := range sources {
		postings = s.list.First(maxSimilar).AppendTo(postings[:0])
		for _, posting := range postings {
			if ref := (docRef{s.part.number, posting.Position()}); s.part.agents[ref.doc] != 0 && !seen[ref] {
				if seen[ref], ids = true, append(ids, s.part.ID(ref.doc)); len(ids) == maxSimilar {
					return ids, nil
				}
			}
		}
	}
	return ids, nil
}
