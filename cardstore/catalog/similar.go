package catalog

import (
	"cmp"
	"math"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/record"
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

// Similar lists a few agents whose names share the most of a name's rarer trigrams. Of imports it lists
// only those of one partner.
func (c *Catalog) Similar(name, partner string, storage Storage) (ids []string, err error) {
	rare, err := c.rareTrigrams(name, storage)
	if err != nil {
		return nil, err
	}
	m := c.newMatcher(nil)
	defer m.release()
	// sharing[n] has the first few documents with over n of the trigrams.
	sharing := make([][]docRef, len(rare))
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		m.postings = m.postings[:0]
		for _, t := range rare {
			m.postings = text.Find(t.term).First(similarPostings).AppendTo(m.postings)
		}
		m.shared = append(m.shared[:0], make([]uint8, p.Len())...)
		for _, posting := range m.postings {
			doc := posting.Position()
			n := m.shared[doc]
			if m.shared[doc]++; len(sharing[n]) < maxSimilar && p.agents[doc] != 0 && (!p.isImport(doc) || record.PartnerOf(p.ID(doc)) == partner) {
				sharing[n] = append(sharing[n], docRef{p.number, doc})
			}
		}
	}
	best := make([]docRef, 0, maxSimilar)
	for _, refs := range slices.Backward(sharing) {
		for _, ref := range refs {
			if len(best) < maxSimilar && !slices.Contains(best, ref) {
				best, ids = append(best, ref), append(ids, c.parts[ref.part].ID(ref.doc))
			}
		}
	}
	return ids, nil
}

// A trigram is one of a name's, with the number of documents that have it.
type trigram struct {
	term     segment.Term
	postings int
}

// rareTrigrams returns as many of a name's trigrams as can be read in bounded time, the rarest first.
func (c *Catalog) rareTrigrams(name string, storage Storage) ([]trigram, error) {
	terms := trigrams(name)
	found := make([]trigram, len(terms))
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		for i, term := range terms {
			if found[i].postings <= similarPostings { // Past that it is read only if none is rarer.
				found[i] = trigram{term, found[i].postings + text.Len(term)}
			}
		}
	}
	found = slices.DeleteFunc(found, func(t trigram) bool { return t.postings == 0 })
	slices.SortStableFunc(found, func(a, b trigram) int { return cmp.Compare(a.postings, b.postings) })
	postings := 0
	for i, t := range found {
		if postings += t.postings; i > 0 && postings > similarPostings || i == math.MaxUint8 {
			return found[:i], nil
		}
	}
	return found, nil
}
