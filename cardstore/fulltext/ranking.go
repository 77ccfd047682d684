package fulltext

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// The usual parameters of BM25.
const (
	k1 = 1.2  // how soon repeating a term stops helping
	b  = 0.75 // how far a long document is discounted
)

// A Ranking is a query with the statistics of an index at one moment. It scores
// a document the same however the index changes.
type Ranking struct {
	query *Query
	// weights are the most that each of the query's terms can add to a score.
	weights []float32
	// perLength is what each term of a document's length adds to its damping.
	perLength float32
}

// Statistics describe the documents that are searched.
type Statistics struct {
	Documents, Length int
	// Having counts the documents that have each of the query's terms.
	Having []int
}

// Rank weighs the terms of a query by how rare they are.
func (q *Query) Rank(s Statistics) *Ranking {
	r := &Ranking{query: q, weights: make([]float32, len(q.entries))}
	r.perLength = float32(k1 * b * float64(max(1, s.Documents)) / float64(max(1, s.Length)))
	for i, e := range q.entries {
		rarity := math.Log1p((float64(s.Documents-s.Having[i]) + 0.5) / (float64(s.Having[i]) + 0.5))
		r.weights[i] = float32(rarity * (k1 + 1) * float64(e.count()))
	}
	return r
}

// A Gain is what one of a query's terms adds to scores.
type Gain struct{ weight, perLength float32 }

// Gain returns that of the query's term i.
func (r *Ranking) Gain(i int) Gain { return Gain{r.weights[i], r.perLength} }

// Of is what count occurrences add in a document of that length. The conversions forbid
// fused operations, which would round differently from one processor or call site to the next.
func (g Gain) Of(count, length int) float32 {
	return float32(g.weight*float32(count)) / (float32(count) + k1*(1-b) + float32(g.perLength*float32(length)))
}

// Score adds up the gains of a document, in the order of the query's terms.
func (r *Ranking) Score(d *Document) (score float32) {
	for i, wanted := range r.query.entries {
		if count := total(d.find(wanted.term())); count > 0 {
			score += r.Gain(i).Of(count, d.length)
		}
	}
	return score
}

// Sections lists the sections of a document that match, the best first.
func (r *Ranking) Sections(d *Document) []int {
	type hit struct {
		section int
		score   float32
	}
	hits := make([]hit, 0, 16)
	for i, wanted := range r.query.entries {
		for _, e := range d.find(wanted.term()) {
			if e.section() == 0 {
				continue
			}
			at, found := slices.BinarySearchFunc(hits, e.section(), func(h hit, section int) int { return h.section - section })
			if !found {
				hits = slices.Insert(hits, at, hit{section: e.section()})
			}
			hits[at].score += r.Gain(i).Of(e.count(), d.length)
		}
	}
	slices.SortStableFunc(hits, func(x, y hit) int { return cmp.Compare(y.score, x.score) })
	sections := make([]int, len(hits))
	for i, h := range hits {
		sections[i] = h.section
	}
	return sections
}

// Append appends the ranking's statistics to data, for [Query.Resume].
func (r *Ranking) Append(data []byte) []byte {
	data = binary.BigEndian.AppendUint32(data, r.query.fingerprint())
	data = binary.BigEndian.AppendUint32(data, math.Float32bits(r.perLength))
	for _, weight := range r.weights {
		data = binary.BigEndian.AppendUint32(data, math.Float32bits(weight))
	}
	return data
}

// Resume cuts from the start of data what [Ranking.Append] wrote for this query.
func (q *Query) Resume(data []byte) (r *Ranking, rest []byte, ok bool) {
	numbers := make([]float32, 1+len(q.entries))
	if len(data) < 4+4*len(numbers) || binary.BigEndian.Uint32(data) != q.fingerprint() {
		return nil, nil, false
	}
	rest = data[4:]
	for i := range numbers {
		numbers[i], rest = math.Float32frombits(binary.BigEndian.Uint32(rest)), rest[4:]
		// Within these bounds a match's score is positive and finite.
		if sane := numbers[i] > 1e-12 && numbers[i] < 1e12; !sane {
			return nil, nil, false
		}
	}
	return &Ranking{query: q, perLength: numbers[0], weights: numbers[1:]}, rest, true
}

// fingerprint tells a query from others. Its terms are hashes already.
func (q *Query) fingerprint() (sum uint32) {
	for _, e := range q.entries {
		sum += uint32(e.term())
	}
	return sum
}
