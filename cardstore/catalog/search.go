package catalog

import (
	"math"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/segment"
)

type searchBuffers struct {
	postings []segment.Posting
	scores   []float32 // by document
	coverage []float32 // by document, in a search by meaning
	shared   []uint8   // by document, its trigrams of a name
}

// Similarities say how near in meaning the text of a search is to each document.
type Similarities struct {
	// ByProfile lacks the documents that have no vectors yet.
	ByProfile map[uint64]float32
	// Background is as in [relevance.Ranking].
	Background float32
}

// Rank weighs the words of a search. It counts every document in use, eligible or not, so
// that scores follow from the records alone and replicas do not make their words look common.
// Imports count only for a filter that names a partner, so none can sway another search.
// similar is nil for a search by words alone.
func (c *Catalog) Rank(f *Filter, similar *Similarities, storage Storage) (*relevance.Ranking, error) {
	m, terms, isOwnOnly := c.newMatcher(nil), f.Words.Terms(), len(f.Partners()) == 0
	defer m.release()
	statistics := fulltext.Statistics{Documents: c.documents, Length: c.length, Having: make([]int, len(terms))}
	if isOwnOnly {
		statistics.Documents, statistics.Length = c.documents-c.importedDocuments, c.length-c.importedLength
	}
	for p := range c.eachPart {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		for i, word := range terms {
			statistics.Having[i] += m.countInUse(p, text, wordTerm(word))
			if isOwnOnly {
				statistics.Having[i] -= m.countImportsInUse(p, text, wordTerm(word))
			}
		}
	}
	ranking := &relevance.Ranking{Words: f.Words.Rank(statistics)}
	if similar != nil {
		ranking.ByMeaning, ranking.Background = true, similar.Background
	}
	return ranking, nil
}

func (m *matcher) countInUse(p *part, text segment.Text, term segment.Term) int {
	if p.used == p.Len() {
		return text.Len(term)
	}
	list, unused := text.Find(term), 0
	if counts, ok := list.Counts(p.Segment); ok {
		for doc := range p.unused {
			unused += min(1, int(counts[doc]))
		}
	} else {
		m.postings = list.AppendTo(m.postings[:0])
		for _, posting := range m.postings {
			if p.agents[posting.Position()] == 0 {
				unused++
			}
		}
	}
	return list.Len() - unused
}

// unused yields the documents that are not in use.
func (p *part) unused(yield func(doc int) bool) {
	for doc, left := -1, p.Len()-p.used; left > 0; left-- {
		if doc += 1 + slices.Index(p.agents[doc+1:], 0); !yield(doc) {
			return
		}
	}
}

// searchPart counts the matches of a part, and offers those whose score could put them on the page.
func (m *matcher) searchPart(p *part, ranking *relevance.Ranking, similar *Similarities, storage Storage) error {
	text, err := storage.Text(p.number)
	if err != nil {
		return err
	}
	m.scorePart(p, text, ranking, similar)
	m.offerDeparted(p)
	m.setAside(p, m.scores)
	cs := m.classesFor(p, m.filter)
	m.keepAdmitted(cs)
	if m.rows.Len() < p.Len() {
		for doc := range uint32(p.Len()) {
			if m.scores[doc] > 0 && !m.rows.Has(p.Row(doc)) {
				m.scores[doc] = 0
			}
		}
	}
	for doc := 0; ; doc++ {
		passed, matches := skim(m.scores[doc:], max(m.top.minScore(), math.SmallestNonzeroFloat32))
		m.total += matches
		if doc += passed; doc == p.Len() {
			return nil
		}
		r := cs.rank(m.filter, p.Row(uint32(doc)))
		r.score, r.agent = m.scores[doc], p.ID(uint32(doc))
		m.top.offer(ranked{rank: r, number: p.agents[doc]})
		m.total++
	}
}

// scorePart sets the score of each document of a part, which is zero unless it meets the text.
func (m *matcher) scorePart(p *part, text segment.Text, ranking *relevance.Ranking, similar *Similarities) {
	m.scoreWords(p, text, ranking.Words)
	if ranking.ByMeaning {
		m.addMeaning(p, text, ranking, similar)
	}
	m.dropUnconfident(ranking)
}

// skim passes over scores below least, and counts those that are not zero. It does not
// branch on that, which no processor could predict.
func skim(scores []float32, least float32) (passed, matches int) {
	for i, score := range scores {
		if score >= least {
			return i, matches
		}
		matches += int(-math.Float32bits(score) >> 31)
	}
	return len(scores), matches
}

func (m *matcher) scoreWords(p *part, text segment.Text, ranking *fulltext.Ranking) {
	lengths := p.Lengths()
	scores := slices.Grow(m.scores[:0], len(lengths))[:len(lengths)]
	clear(scores)
	for i, word := range m.filter.Words.Terms() {
		list, gain := text.Find(wordTerm(word)), ranking.Gain(i)
		if counts, ok := list.Counts(p.Segment); ok {
			for doc, count := range counts[:len(lengths)] {
				scores[doc] += gain.Of(int(count), int(lengths[doc]))
			}
			continue
		}
		m.postings = list.AppendTo(m.postings[:0])
		for _, posting := range m.postings {
			scores[posting.Position()] += gain.Of(posting.Count(), int(lengths[posting.Position()]))
		}
	}
	m.scores = scores
}

// addMeaning turns the scores by words into those of a ranking by meaning.
func (m *matcher) addMeaning(p *part, text segment.Text, ranking *relevance.Ranking, similar *Similarities) {
	m.coverage = slices.Grow(m.coverage[:0], p.Len())[:p.Len()]
	clear(m.coverage)
	for i, word := range m.filter.Words.Terms() {
		share := ranking.Words.Share(i)
		m.postings = text.Find(wordTerm(word)).AppendTo(m.postings[:0])
		for _, posting := range m.postings {
			m.coverage[posting.Position()] += share
		}
	}
	for doc := range uint32(p.Len()) {
		words := fulltext.Match{Score: m.scores[doc], Coverage: m.coverage[doc]}
		m.scores[doc] = ranking.Score(relevance.Evidence{
			Words: words, Similarity: similar.ByProfile[p.Profile(doc)], IsNamed: words.Score > 0 && m.filter.Names(p.ID(doc)),
		})
	}
}

func (m *matcher) dropUnconfident(ranking *relevance.Ranking) {
	if m.filter.MinConfidence == 0 {
		return
	}
	least := ranking.LeastScore(m.filter.MinConfidence)
	for doc, score := range m.scores {
		if score < least {
			m.scores[doc] = 0
		}
	}
}
