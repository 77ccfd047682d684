// Package relevance joins what a card has of a search, in words and in meaning, into one score,
// and says how likely a card with that score is to be what was sought.
//
// For one search, confidence rises with the score. So a least confidence only cuts the end off an answer.
package relevance

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// The weights of a score by meaning, in which the similarity counts once. They and the two curves
// were fitted on the even rows of MetaTool's queries; docs/performance.md has the results on the odd ones.
const (
	rareTermWeight = 0.07
	// Coverage is cubed, so it matters only when a card has nearly all that was asked. That is what
	// lets an error code or a product's name win, which a model knows nothing of.
	coverageWeight = 0.3
	// nameWeight puts the agent that the text names first.
	nameWeight = 2
	// A skill with none of the words matches if it is within skillMargin of the card's nearest part.
	skillMargin = 0.1
)

// The log-odds of a confidence by meaning, and by words alone.
const (
	meaningSlope, meaningPerLogTerm, meaningOffset = 9.2, -0.3, -2.59
	// A fleet counts as at least 3 agents, and at most the 160 to which the rest was fitted.
	meaningPerLogSize, smallestLogSize, fittedLogSize = -0.36, 1, 4.66
	wordsSlope, wordsOfBestSlope, wordsOffset         = 0.95, 8.7, -2.6
)

// Evidence is what a card has of a search. Only Words counts in a ranking by words.
type Evidence struct {
	Words fulltext.Match
	// Similarity is that of the card's nearest part.
	Similarity float32
	// IsNamed is set if the text is the agent's name or id.
	IsNamed bool
}

// A Ranking is one search at one moment. It scores the same evidence the same however the fleet changes.
type Ranking struct {
	Words *fulltext.Ranking
	// ByMeaning is set if similarity counts. Background is then how similar a card may be that has
	// nothing to do with the search, which is higher for a vague one.
	ByMeaning  bool
	Background float32
}

// Score is zero for a card that does not match. The conversions forbid fused operations; see [fulltext.Gain.Of].
func (r *Ranking) Score(e Evidence) float32 {
	if !r.ByMeaning {
		return e.Words.Score
	}
	if e.Words.Score == 0 && e.Similarity <= r.Background {
		return 0
	}
	coverage := e.Words.Coverage
	score := max(0, e.Similarity) + float32(rareTermWeight*r.Words.InRareTerms(e.Words.Score)) + float32(coverageWeight*coverage*coverage*coverage)
	if e.IsNamed {
		score += nameWeight
	}
	return score
}

// Confidence is from 0 to 1, in thousandths.
func (r *Ranking) Confidence(score float32) float64 {
	logOdds := wordsSlope*float64(r.Words.InRareTerms(score)) + wordsOfBestSlope*float64(r.Words.OfBest(score)) + wordsOffset
	if r.ByMeaning {
		// A long text has more words to share with any card, and a large fleet more cards to come near by chance.
		logOdds = meaningSlope*float64(score-r.Background) + meaningPerLogTerm*math.Log(float64(r.Words.Terms())) + meaningOffset +
			meaningPerLogSize*float64(min(max(r.Words.LogSize(), smallestLogSize), fittedLogSize)-fittedLogSize)
	}
	return math.Round(1000/(1+math.Exp(-logOdds))) / 1000
}

// LeastScore is the lowest score of a match that has a confidence.
func (r *Ranking) LeastScore(confidence float64) float32 {
	if confidence == 0 {
		return math.SmallestNonzeroFloat32
	}
	// Positive floats are in the order of their bits.
	least := sort.Search(int(math.Float32bits(math.MaxFloat32)), func(bits int) bool {
		return bits > 0 && r.Confidence(math.Float32frombits(uint32(bits))) >= confidence
	})
	return math.Float32frombits(uint32(least))
}

// Skills returns the numbers of a card's skills that match, the best first. similarities has that of the
// card's own text, and then those of its first skills. It is empty if there are none.
func (r *Ranking) Skills(card *fulltext.Document, count int, similarities []float32) (matching []int) {
	words, scores := make([]fulltext.Match, count), make([]float32, count)
	r.Words.Sections(card, words)
	nearest := Nearest(similarities)
	for n := range count {
		e := Evidence{Words: words[n]}
		if n+1 < len(similarities) && (e.Words.Score > 0 || similarities[n+1] >= nearest-skillMargin) {
			e.Similarity = similarities[n+1]
		}
		if scores[n] = r.Score(e); scores[n] > 0 {
			matching = append(matching, n)
		}
	}
	slices.SortStableFunc(matching, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return matching
}

// Nearest is the similarity of a card whose parts have these, or zero.
func Nearest(similarities []float32) (nearest float32) {
	for _, similarity := range similarities {
		nearest = max(nearest, similarity)
	}
	return nearest
}
