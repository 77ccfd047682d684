package catalog

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sort"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// Count returns the page that the filter asks for. That takes a pass over every tag, so the last few pages are
// kept. They are found by the rows themselves, and so no change can leave one out of date.
func (s *TagSelection) Count() TagPage {
	sum := s.sum()
	page, isKept := s.counted.Get(sum)
	if !isKept {
		page = s.count()
		s.counted.Add(sum, page)
	}
	return page
}

var selectionSeed = maphash.MakeSeed()

// sum is a keyed hash of all that a page depends on.
func (s *TagSelection) sum() uint64 {
	var h maphash.Hash
	h.SetSeed(selectionSeed)
	maphash.WriteComparable(&h, s.tagRequest)
	var rows []byte
	for _, p := range s.parts {
		maphash.WriteComparable(&h, p.serial)
		rows = p.mixed.AppendTo(p.docs.AppendTo(p.skills.AppendTo(rows[:0])))
		_, _ = h.Write(rows) // It cannot fail.
	}
	return h.Sum64()
}

func (s *TagSelection) count() (page TagPage) {
	each := s.eachTag
	if s.namespaces {
		each = s.eachNamespace
	}
	for name, agents := range each {
		page.Total, page.Uses = page.Total+1, page.Uses+agents
		isEarlier := s.after.Agents > 0 && (agents > s.after.Agents || agents == s.after.Agents && string(name) <= s.after.Name)
		// One more than the page shows whether another follows.
		if isEarlier || len(page.Tags) > s.limit && agents <= page.Tags[s.limit].Agents {
			continue
		}
		// Names come in order, so a tag goes behind its equals.
		at := sort.Search(len(page.Tags), func(i int) bool { return page.Tags[i].Agents < agents })
		page.Tags = slices.Insert(page.Tags[:min(len(page.Tags), s.limit)], at, Tag{string(name), agents})
	}
	if len(page.Tags) > s.limit {
		page.Tags = page.Tags[:s.limit]
		page.NextPageToken = page.Tags[s.limit-1].token()
	}
	return page
}

// eachTag merges the parts' labels in order of name, so it holds one tag at a time however many there are.
func (s *TagSelection) eachTag(yield func(name []byte, agents int) bool) {
	var queue labelQueue
	for _, p := range s.parts {
		p.labels = p.text.Labels()
		queue.advance(p)
	}
	var counter agentCounter
	for len(queue) > 0 {
		name := queue.first().label
		counter.count, counter.mixed = 0, nil
		for len(queue) > 0 && bytes.Equal(queue.first().label, name) {
			p := queue.first()
			counter.add(p, p.FindLabel(name))
			queue = queue[:len(queue)-1]
			queue.advance(p)
		}
		if agents := counter.count + len(counter.mixed); agents >= s.minAgents && !yield(name, agents) {
			return
		}
	}
}

// A labelQueue has the parts that have labels left, in descending order of their next.
type labelQueue []*selectedPart

func (q labelQueue) first() *selectedPart { return q[len(q)-1] }

// advance adds a part at its next label, if it has one.
func (q *labelQueue) advance(p *selectedPart) {
	if p.label, p.labels = p.labels.Cut(); p.label != nil {
		at := sort.Search(len(*q), func(i int) bool { return bytes.Compare((*q)[i].label, p.label) < 0 })
		*q = slices.Insert(*q, at, p)
	}
}

// An agentCounter counts the agents of one tag: those with one document, and by id those with several.
type agentCounter struct {
	count    int
	mixed    map[string]struct{}
	postings []segment.Posting
}

func (c *agentCounter) add(p *selectedPart, rows segment.List) {
	c.postings = rows.AppendTo(c.postings[:0])
	var next uint32 // the first row after the last document that was counted
	for _, posting := range c.postings {
		if posting.Position() < next || !p.skills.Has(posting.Position()) {
			continue
		}
		doc := p.Doc(posting.Position())
		row := p.Row(doc)
		switch next = row + 1; {
		case !p.docs.Has(row):
		case p.mixed == nil || !p.mixed.Has(row):
			c.count++
		case c.mixed == nil:
			c.mixed = map[string]struct{}{p.ID(doc): {}}
		default:
			c.mixed[p.ID(doc)] = struct{}{}
		}
	}
}
