package catalog

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sort"
	"strings"
)

// A tagRanking is a run of tags in the order of their pages, with the sums over all that minAgents have.
type tagRanking struct {
	tags                   []Tag
	total, uses, minAgents int
	// counts are what it was made from. A ranking of namespaces has none.
	counts []*labelCounts
}

func compareTags(a, b Tag) int {
	return cmp.Or(cmp.Compare(b.Agents, a.Agents), strings.Compare(a.Name, b.Name))
}

func (r *tagRanking) isWhole() bool { return len(r.tags) == r.total }

// tally adds a tag to the sums, or with a sign of -1 takes it out.
func (r *tagRanking) tally(agents, sign int) {
	if agents >= r.minAgents {
		r.total, r.uses = r.total+sign, r.uses+sign*agents
	}
}

func (r *tagRanking) keepFirst(size int) {
	slices.SortFunc(r.tags, compareTags)
	r.tags = r.tags[:min(len(r.tags), size)]
}

// Count returns the page that the filter asks for.
func (s *TagSelection) Count() TagPage {
	size := s.limit + 1 // One more than the page shows whether another follows.
	r := s.ranking(size)
	tags, isEnough := r.following(s.after, size)
	if !isEnough {
		tags = s.rank(r.counts, s.after, size).tags
	}
	page := TagPage{Tags: tags, Total: r.total, Uses: r.uses}
	if len(tags) > s.limit {
		page.Tags, page.NextPageToken = tags[:s.limit:s.limit], tags[s.limit-1].token()
	}
	return page
}

// ranking returns one from the start, which has the page unless that lies past maxRankedTags. Ranking takes a
// pass over every tag, so the last few are kept, and are revised after a change.
func (s *TagSelection) ranking(size int) *tagRanking {
	key := s.sum()
	r, isKept := s.rankings.Get(key)
	var counts []*labelCounts
	if isKept {
		counts = r.counts
	} else if !s.namespaces {
		kept := s.rankings.Values()
		counts = s.countParts(kept)
		r = s.revise(kept, counts)
	}
	if _, isEnough := r.following(s.after, size); !isEnough && (r == nil || len(r.tags) < maxRankedTags) {
		wanted := 2 * size // The rest take the places of those that later changes move down.
		if s.after != (Tag{}) {
			wanted = maxRankedTags // A caller that has come for a second page is likely to want more.
		}
		r = s.rank(counts, Tag{}, wanted)
	}
	s.rankings.Add(key, r)
	return r
}

// following returns at most size tags after one, of a ranking from the start that may be nil. They are not
// enough if it ends too soon.
func (r *tagRanking) following(after Tag, size int) (_ []Tag, isEnough bool) {
	if r == nil {
		return nil, false
	}
	rest := r.tags[sort.Search(len(r.tags), func(i int) bool { return after == Tag{} || compareTags(r.tags[i], after) > 0 }):]
	return slices.Clip(rest[:min(len(rest), size)]), len(rest) >= size || r.isWhole()
}

// sum is a keyed hash of all that a ranking depends on.
func (s *TagSelection) sum() uint64 {
	var h maphash.Hash
	h.SetSeed(selectionSeed)
	maphash.WriteComparable(&h, s.minAgents)
	maphash.WriteComparable(&h, s.namespaces)
	for _, p := range s.parts {
		p.rows = p.sum()
		maphash.WriteComparable(&h, [2]uint64{p.serial, p.rows})
	}
	return h.Sum64()
}

// rank returns the first few tags after one, or with a zero one from the start.
func (s *TagSelection) rank(counts []*labelCounts, after Tag, size int) *tagRanking {
	each := addUp(counts)
	if s.namespaces {
		each = s.eachNamespace
	}
	r, floor := &tagRanking{minAgents: s.minAgents, counts: counts}, s.minAgents-1
	for name, agents := range each {
		r.tally(agents, 1)
		// Names come in order, so a tag goes behind its equals.
		if agents <= floor || after.Agents > 0 && (agents > after.Agents || agents == after.Agents && string(name) <= after.Name) {
			continue
		}
		if r.tags = append(r.tags, Tag{string(name), agents}); len(r.tags) == 2*size {
			r.keepFirst(size)
			floor = r.tags[size-1].Agents
		}
	}
	r.keepFirst(size)
	r.tags = slices.Clone(r.tags)
	return r
}
