package cardstore

import (
	"math"
	"sync"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// A search offers a shortlist the agents that meet a filter with text.
//
// A common word matches most of the fleet, and following a pointer for each
// match would take most of the time. So where a document's standing settles that
// its agent matches, the agent is counted unseen, and looked at only if its
// score could put it on the page.
type search struct {
	index     *index
	filter    *filter
	list      *shortlist
	standings []standing // by document

	// By standing: 1 if a match is counted unseen, and the least score for which
	// it is looked at.
	counted [math.MaxUint8 + 1]uint8
	bar     [math.MaxUint8 + 1]float32
}

const (
	anyScore float32 = math.SmallestNonzeroFloat32
	noScore  float32 = math.MaxFloat32
)

func (x *index) search(f *filter, ranking *fulltext.Ranking, list *shortlist) {
	candidates, doubts := x.narrow(f)
	if candidates.IsEmpty() {
		return
	}
	s := search{index: x, filter: f, list: list, standings: x.text.standings}
	if candidates != x.all || doubts != 0 {
		sieve := sieves.Get().(*sieve)
		defer sieves.Put(sieve)
		s.standings = sieve.sift(x, candidates, doubts)
	}
	s.bar[unlisted], s.bar[contested], s.bar[doubtful] = noScore, anyScore, anyScore
	for status := Up; status <= Down; status++ {
		if s.bar[status] = noScore; f.admitsStatus(status) {
			s.bar[status], s.counted[status] = anyScore, 1
		}
	}
	for first, scores := range x.text.Scores(ranking) {
		s.scan(first, scores)
	}
}

var sieves = sync.Pool{New: func() any { return new(sieve) }}

func (s *search) scan(first fulltext.ID, scores []float32) {
	standings := s.standings[first:][:len(scores)]
	for i := 0; ; i++ {
		passed, matches := s.skim(scores[i:], standings[i:])
		s.list.total += matches
		if i += passed; i == len(scores) {
			return
		}
		s.consider(first+fulltext.ID(i), scores[i])
	}
}

// skim passes over documents up to the first that needs a look, and counts the
// matches among them. It does not branch on whether one matches, which no
// processor could predict.
func (s *search) skim(scores []float32, standings []standing) (passed, matches int) {
	standings = standings[:len(scores)]
	for i, score := range scores {
		if score >= s.bar[standings[i]] {
			return i, matches
		}
		positive := -math.Float32bits(score) >> 31
		matches += int(uint8(positive) & s.counted[standings[i]])
	}
	return len(scores), matches
}

func (s *search) consider(id fulltext.ID, score float32) {
	l, slot, standing := &s.index.text.listings[id], s.index.text.owners[id].slot, s.standings[id]
	place := rank{status: Status(standing), score: score, far: l.far, agent: l.agent}
	// A region may pick another instance than the nearest.
	if s.counted[standing] == 0 || len(s.filter.Regions) > 0 {
		a := s.index.agents[slot]
		match, ok := s.filter.matchAmong(a, standing == contested)
		// An agent counts once, under the text of the instance that is returned.
		if !ok || standing == contested && match.Card.text.Sum() != l.text.Sum() {
			return
		}
		place.status, place.far = match.Status, match.far
	}
	if s.list.offer(place, slot) {
		s.raiseBars()
	}
}

func (s *search) raiseBars() {
	last, full := s.list.last()
	for status := Up; full && status <= Down; status++ {
		if s.counted[status] != 0 {
			s.bar[status] = last.score
		}
	}
}
