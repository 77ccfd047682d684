package catalog

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sort"
	"strings"
)

// A tagRanking is a run of tags in the order of their pages, with the sums over all.
type tagRanking struct {
	tags        []Tag
	total, uses int
}

func compareTags(a, b Tag) int {
	return cmp.Or(cmp.Compare(b.Agents, a.Agents), strings.Compare(a.Name, b.Name))
}

// Count returns the page that the filter asks for. Ranking takes a pass over every tag, so the start of the
// last few rankings is kept.
func (s *TagSelection) Count() TagPage {
	key, size := s.sum(), s.limit+1 // One more than the page shows whether another follows.
	r, _ := s.rankings.Get(key)
	tags, isEnough := r.following(s.after, size)
	if !isEnough && (r == nil || len(r.tags) < maxRankedTags) {
		wanted := size
		if s.after != (Tag{}) {
			wanted = maxRankedTags // A caller that has come for a second page is likely to want more.
		}
		r = s.rank(Tag{}, wanted)
		s.rankings.Add(key, r)
		tags, isEnough = r.following(s.after, size)
	}
	if !isEnough {
		tags = s.rank(s.after, size).tags
	}
	page := TagPage{Tags: tags, Total: r.total, Uses: r.uses}
	if len(tags) > s.limit {
		page.Tags, page.NextPageToken = tags[:s.limit:s.limit], tags[s.limit-1].token()
	}
	return page
}

// following returns at most size tags after one, of a ranking from the start that may be nil. They are not
// enough if it ends too soon.
func (r *tagRanking) following(after Tag, size int) (_ []Tag, isEnough bool) {
	if r == nil {
		return nil, false
	}
	rest := r.tags[sort.Search(len(r.tags), func(i int) bool { return after == Tag{} || compareTags(r.tags[i], after) > 0 }):]
	return slices.Clip(rest[:min(len(rest), size)]), len(rest) >= size || len(r.tags) == r.total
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
func (s *TagSelection) rank(after Tag, size int) *tagRanking {
	each := s.eachTag
	if s.namespaces {
		each = s.eachNamespace
	}
	r, floor := new(tagRanking), 0
	keepFirst := func() {
		slices.SortFunc(r.tags, compareTags)
		r.tags = r.tags[:min(len(r.tags), size)]
	}
	for name, agents := range each {
		r.total, r.uses = r.total+1, r.uses+agents
		// Names come in order, so a tag goes behind its equals.
		if agents <= floor || after.Agents > 0 && (agents > after.Agents || agents == after.Agents && string(name) <= after.Name) {
			continue
		}
		if r.tags = append(r.tags, Tag{string(name), agents}); len(r.tags) == 2*size {
			keepFirst()
			floor = r.tags[size-1].Agents
		}
	}
	keepFirst()
	r.tags = slices.Clone(r.tags)
	return r
}
