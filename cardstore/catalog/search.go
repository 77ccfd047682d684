package catalog

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/cardstore/segment"
)

type searchBuffers struct {
	postings []segment.Posting
	scores   []float32 // by document
	scored   []uint32  // the documents with a score
}

// Rank weighs the words of a search. It counts every document in use, eligible or not, so
// that scores follow from the records alone and replicas do not make their words look common.
func (c *Catalog) Rank(words *fulltext.Query, storage Storage) (*fulltext.Ranking, error) {
	m, terms := c.newMatcher(nil), words.Terms()
	defer m.release()
	statistics := fulltext.Statistics{Documents: c.documents, Length: c.length, Having: make([]int, len(terms))}
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		for i, word := range terms {
			statistics.Having[i] += m.countInUse(p, text.Find(wordTerm(word)))
		}
	}
	return words.Rank(statistics), nil
}

func (m *matcher) countInUse(p *part, list segment.List) (count int) {
	if p.used == p.Len() {
		return list.Len()
	}
	m.postings = list.AppendTo(m.postings[:0])
	for _, posting := range m.postings {
		if p.agents[posting.Position()] != 0 {
			count++
		}
	}
	return count
}

// searchPart counts the matches of a part that have any of the words, and offers those
// whose score could put them on the page.
func (m *matcher) searchPart(p *part, ranking *fulltext.Ranking, storage Storage) error {
	text, err := storage.Text(p.number)
	if err != nil {
		return err
	}
	m.score(p, text, ranking)
	if p.mixed.count > 0 {
		for row := range m.rows.Among(p.mixed.bits, 0) {
			if doc := p.Doc(row); m.scores[doc] > 0 {
				m.noteMixed(docRef{p.number, doc}, m.scores[doc])
			}
		}
	}
	cs := m.classesFor(p, m.filter)
	m.keepAdmitted(cs)
	least := m.top.minScore()
	for _, doc := range m.scored {
		row := p.Row(doc)
		if !m.rows.Has(row) {
			continue
		}
		if m.total++; m.scores[doc] >= least {
			r := cs.rank(m.filter, row)
			r.score, r.agent = m.scores[doc], p.ID(doc)
			m.top.offer(ranked{rank: r, number: p.agents[doc]})
			least = m.top.minScore()
		}
	}
	return nil
}

func (m *matcher) score(p *part, text segment.Postings, ranking *fulltext.Ranking) {
	scores, scored := slices.Grow(m.scores[:0], p.Len())[:p.Len()], m.scored[:0]
	clear(scores)
	for i, word := range m.filter.Words.Terms() {
		m.postings = text.Find(wordTerm(word)).AppendTo(m.postings[:0])
		for _, posting := range m.postings {
			doc := posting.Position()
			if scores[doc] == 0 {
				scored = append(scored, doc)
			}
			scores[doc] += ranking.Gain(i, posting.Count(), int(p.Length(doc)))
		}
	}
	m.scores, m.scored = scores, scored
}
