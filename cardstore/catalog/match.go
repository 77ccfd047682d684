package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// A matcher evaluates a filter's terms and tests, a part at a time. It leaves status,
// region and text to its caller.
type matcher struct {
	*Catalog
	filter *Filter
	// rows has a document's own row if it meets the filter. Other rows mean nothing.
	rows  segment.RowSet
	lists []segment.List

	lookup
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

// newMatcher returns one that the caller must release.
func (c *Catalog) newMatcher(f *Filter) *matcher {
	m := matchers.Get().(*matcher)
	m.Catalog, m.filter = c, f
	return m
}

func (m *matcher) release() {
	clear(m.lists[:cap(m.lists)])
	m.Catalog, m.filter = nil, nil
	matchers.Put(m)
}

// matchPart reports whether any document of a part may meet the filter.
func (m *matcher) matchPart(p *part) bool {
	if !m.findLists(p) {
		return false
	}
	// The first stage starts from its rarest term, which bounds the work of the rest.
	first := m.lists
	if m.filter.NamesSkill() {
		first = m.lists[:len(m.filter.skillTerms)]
	}
	if len(first) == 0 {
		m.rows.Fill(p.Segment)
		return m.narrow(p, 0)
	}
	for i := range first {
		if first[i].Len() < first[0].Len() {
			first[0], first[i] = first[i], first[0]
		}
	}
	m.rows.Load(p.Segment, first[0])
	return m.narrow(p, 1)
}

// matchDoc reports whether one document meets the filter.
func (m *matcher) matchDoc(ref docRef) bool {
	p := m.parts[ref.part]
	m.rows.FillAround(p.Segment, ref.doc)
	return m.findLists(p) && m.narrow(p, 0) && m.rows.Has(p.Row(ref.doc))
}

// findLists finds the rows of the skill's terms and then the document's, if each has some.
func (m *matcher) findLists(p *part) bool {
	if !p.MayHaveAll(m.filter.skillTerms) || !p.MayHaveAll(m.filter.docTerms) {
		return false
	}
	m.lists = m.lists[:0]
	for _, terms := range [...][]segment.Term{m.filter.skillTerms, m.filter.docTerms} {
		for _, term := range terms {
			list := p.Find(term)
			if list.Len() == 0 {
				return false
			}
			m.lists = append(m.lists, list)
		}
	}
	return true
}

// narrow applies the filter to the rows, which meet its first few lists already.
func (m *matcher) narrow(p *part, applied int) bool {
	if skills := len(m.filter.skillTerms); skills > 0 {
		if !m.and(p, m.lists[applied:skills], m.filter.skillTests) {
			return false
		}
		m.rows.ToDocs()
		applied = skills
	}
	return m.and(p, m.lists[applied:], m.filter.docTests) && m.keepOwn(p)
}

func (m *matcher) and(p *part, lists []segment.List, tests []valueTest) bool {
	for _, list := range lists {
		m.rows.And(list)
	}
	for _, test := range tests {
		if m.rows.Empty() {
			return false
		}
		passing := m.passing(p, test)
		if passing == nil {
			return false
		}
		m.rows.AndAny(passing)
	}
	return !m.rows.Empty()
}

// passing returns the rows with a value that passes a test, or nil if there are none.
func (m *matcher) passing(p *part, test valueTest) segment.Bitmap {
	rows, ok := p.passing.Get(test)
	if ok {
		return rows
	}
	for _, value := range p.Values(test.field) {
		if m.filter.admitsValue(test.field, value.Text, m.place.Loopback) {
			if rows == nil {
				rows = p.NewBitmap()
			}
			rows.Add(p.Find(value.Term))
		}
	}
	if len(test.key) <= maxCachedKeySize {
		p.passing.Add(valueTest{test.field, strings.Clone(test.key)}, rows)
	}
	return rows
}

// Matches returns at most limit of an agent's eligible instances that meet a filter, the best first and
// no two with one digest. meetsText says which of their cards match its text.
func (c *Catalog) Matches(id string, f *Filter, limit int, meetsText func(*Instance) (bool, error)) (hits []Hit, err error) {
	m := c.newMatcher(f)
	defer m.release()
	meets := make(map[docRef]bool)
	isNewMatch := func(slot replica.Slot, l *listing) bool {
		digest := c.table.Instance(slot).Summary().Digest
		if err != nil || slices.ContainsFunc(hits, func(hit Hit) bool { return hit.Digest == digest }) {
			return false
		}
		if _, known := meets[l.doc]; !known {
			if meets[l.doc] = m.matchDoc(l.doc); meets[l.doc] && f.Words != nil {
				meets[l.doc], err = meetsText(new(c.instance(slot)))
			}
		}
		return meets[l.doc]
	}
	for e := c.entry(id); len(hits) < limit; {
		slot := c.choose(e, f, isNewMatch)
		if slot == 0 || err != nil {
			break
		}
		hits = append(hits, c.hit(slot))
	}
	return hits, err
}
