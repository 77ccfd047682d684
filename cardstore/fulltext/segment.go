package fulltext

import "slices"

// A posting packs a document's place in its segment and its count of a term.
type posting uint16

func newPosting(place, count int) posting { return posting(place<<countBits | count) }

func (p posting) place() int { return int(p >> countBits) }
func (p posting) count() int { return int(p & maxCount) }

// A key is a term without padding, so that one with its posting takes 8 bytes.
type key [termBits / 16]uint16

func (t term) key() key { return key{uint16(t), uint16(t >> 16), uint16(t >> 32)} }

// A segment is the inverted index of a run of IDs.
type segment struct {
	// Most terms are in one document, and are spared the cost of a list.
	lone   map[key]posting
	shared map[term][]posting // sorted

	lengths [segmentSize]float32
	used    int // places that have ever held a document
}

func newSegment() *segment {
	return &segment{lone: make(map[key]posting), shared: make(map[term][]posting)}
}

func (s *segment) add(place int, d *Document) {
	s.lengths[place], s.used = float32(d.length()), max(s.used, place+1)
	for t, count := range d.counts {
		p := newPosting(place, count)
		if list, ok := s.shared[t]; ok {
			s.shared[t] = insert(list, p)
		} else if other, ok := s.lone[t.key()]; ok {
			s.shared[t] = []posting{min(p, other), max(p, other)}
			delete(s.lone, t.key())
		} else {
			s.lone[t.key()] = p
		}
	}
}

func insert(list []posting, p posting) []posting {
	if p > list[len(list)-1] { // as it is throughout a first sync
		return append(list, p)
	}
	at, _ := slices.BinarySearch(list, p)
	return slices.Insert(list, at, p)
}

func (s *segment) remove(place int, d *Document) {
	for t, count := range d.counts {
		list, ok := s.shared[t]
		if !ok {
			delete(s.lone, t.key())
			continue
		}
		at, _ := slices.BinarySearch(list, newPosting(place, count))
		switch list = slices.Delete(list, at, at+1); {
		case len(list) == 1:
			s.lone[t.key()] = list[0]
			delete(s.shared, t)
		case len(list) < cap(list)/4:
			s.shared[t] = slices.Clone(list)
		default:
			s.shared[t] = list
		}
	}
}

// frequency counts the documents that have a term.
func (s *segment) frequency(t term) int {
	if list, ok := s.shared[t]; ok {
		return len(list)
	}
	if _, ok := s.lone[t.key()]; ok {
		return 1
	}
	return 0
}

// score adds each document's score at its place, and reports whether any matched.
func (s *segment) score(r *Ranking, scores *[segmentSize]float32) (matched bool) {
	for i, e := range r.query.entries {
		list, ok := s.shared[e.term()]
		if !ok {
			p, ok := s.lone[e.term().key()]
			if !ok {
				continue
			}
			list = []posting{p}
		}
		s.accumulate(scores, list, r.weights[i], r.perLength)
		matched = true
	}
	return matched
}

func (s *segment) accumulate(scores *[segmentSize]float32, list []posting, weight, perLength float32) {
	for _, p := range list {
		scores[p.place()] += gain(weight, perLength, float32(p.count()), s.lengths[p.place()])
	}
}
