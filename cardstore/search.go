package cardstore

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/vectors"
)

// A search is a filter on its way to an answer. For one with no text, all but the filter is nil.
type search struct {
	*catalog.Filter
	ranking *relevance.Ranking
	// question and similar are nil unless it is by meaning too.
	question *vectors.Question
	similar  *catalog.Similarities
	scan     *vectors.Scan
}

// newSearch prepares to go through the whole catalog. It may take milliseconds, and so comes before
// a reading. The caller must release the result.
func (s *Store) newSearch(f *catalog.Filter) search {
	found := search{Filter: f, question: s.ask(f, nil)}
	if found.question != nil {
		found.scan = found.question.Scan()
		found.similar = &catalog.Similarities{ByProfile: found.scan.Nearest, Background: found.scan.Background}
	}
	return found
}

// newAgentSearch is newSearch for [search.matches] alone, and needs no release. known is the question of an
// earlier one for the same filter, or nil.
func (s *Store) newAgentSearch(f *catalog.Filter, known *vectors.Question) search {
	found := search{Filter: f, question: s.ask(f, known)}
	if found.question != nil {
		found.similar = &catalog.Similarities{Background: found.question.Background()}
	}
	return found
}

// ask returns nil unless a filter has text, and a model is at work.
func (s *Store) ask(f *catalog.Filter, known *vectors.Question) *vectors.Question {
	index := s.vectors.Load()
	if index == nil || f.Words == nil || !index.AwaitCards() {
		return nil
	}
	return index.Ask(f.Text, known)
}

func (s *search) release() {
	if s.scan != nil {
		s.scan.Release()
	}
}

// A Relevance is how a card answers the text of a query.
type Relevance struct {
	// Score is zero if it has nothing of the text.
	Score      float32
	Confidence float64
	// MatchingSkills are the ids of the skills that have something of the text, the best first.
	MatchingSkills []string
}

// Meets reports whether a filter lets such a card through.
func (r *Relevance) Meets(f *catalog.Filter) bool {
	return f.Words == nil || r.Score > 0 && r.Confidence >= f.MinConfidence
}

// matches is [catalog.Catalog.Matches], by the index as it is now.
func (s *search) matches(r *reading, id string, limit int) (hits []catalog.Hit, err error) {
	if s.Words != nil {
		if s.ranking, err = r.catalog.Rank(s.Filter, s.similar, r); err != nil {
			return nil, err
		}
	}
	return r.catalog.Matches(id, s.Filter, limit, func(i *catalog.Instance) (bool, error) {
		refs := []cardRef{r.refer(i)}
		if err := r.verifyFirstUse(refs); err != nil {
			return false, err
		}
		found, err := s.judge(r, refs[0])
		return found.Meets(s.Filter), err
	})
}

// judge takes a card that has been verified. It goes by the card's own words, and not by the index.
func (s *search) judge(r *reading, ref cardRef) (found Relevance, err error) {
	if s.ranking == nil {
		return found, nil
	}
	words, err := r.words(ref, s.Words)
	if err != nil {
		return found, err
	}
	var similarities []float32
	if s.ranking.ByMeaning {
		similarities = s.question.Of(ref.Agent, ref.Profile)
	}
	match := s.ranking.Words.Match(words.Document)
	found.Score = s.ranking.Score(relevance.Evidence{Words: match, Similarity: relevance.Nearest(similarities), IsNamed: match.Score > 0 && s.Names(ref.Agent)})
	found.Confidence = s.ranking.Confidence(found.Score)
	for _, n := range s.ranking.Skills(words.Document, len(words.Skills), similarities) {
		found.MatchingSkills = append(found.MatchingSkills, words.Skills[n])
	}
	return found, nil
}
