package catalog

import (
	"cmp"

	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// A Hit is an agent as its best instance that meets a filter.
type Hit struct {
	Instance
	// Instances counts the agent's instances that lookups consider.
	Instances int
}

func (c *Catalog) hit(slot replica.Slot) Hit {
	return Hit{c.instance(slot), int(c.entries[c.table.Instance(slot).AgentID()].eligible)}
}

// A Result is one page of the answer to a filter.
type Result struct {
	Hits []Hit
	// Total counts the hits on all pages.
	Total int
	// NextPageToken is empty on the last page.
	NextPageToken string
	// Ranking is what a search was scored by.
	Ranking *relevance.Ranking
	// Departed is nil unless an agent that has left would lead a search.
	Departed *Departed
}

// A lookup is the state of one Find, kept with its matcher for the sake of its buffers.
type lookup struct {
	top   topK
	total int
	// aside has the score of each match of an agent that is looked at on its own.
	aside    map[docRef]float32
	excluded map[uint32][]uint32
	departed Departed
	searchBuffers
}

// Find orders the agents that meet a filter by relevance, then status, then nearness, then id.
// similar is nil unless its text is ranked by meaning too.
func (c *Catalog) Find(f *Filter, similar *Similarities, storage Storage) (Result, error) {
	if f.Limit < 0 || f.Limit > MaxLimit {
		return Result{}, fault.Errorf(fault.ErrInvalid, "the limit is %d, and must be from 1 to %d; pageToken gets the next page", f.Limit, MaxLimit)
	}
	from, err := parsePageToken(f.PageToken, f.Words)
	if err == nil && f.Words != nil && from.ranking == nil {
		from.ranking, err = c.Rank(f, similar, storage)
	}
	if err == nil && f.Words != nil && from.ranking.ByMeaning && similar == nil {
		err = fault.Errorf(fault.ErrInvalid, "the page token is of a search by meaning, and this node has no model at work: start again without one")
	}
	if err != nil {
		return Result{}, err
	}

	m, limit := c.newMatcher(f), cmp.Or(f.Limit, defaultLimit)
	defer m.release()
	// One more than the page shows whether another follows.
	m.top, m.total, m.aside = topK{after: from.after, size: limit + 1, best: m.top.best[:0]}, 0, nil
	m.departed, m.excluded = Departed{}, m.excludedDocs()
	for p := range c.eachPart {
		switch {
		case !m.matchPart(p):
		case f.Words == nil:
			m.listPart(p)
		default:
			if err := m.searchPart(p, from.ranking, similar, storage); err != nil {
				return Result{}, err
			}
		}
	}
	m.offerAside()
	return m.result(limit, from.ranking), nil
}

func (m *matcher) result(limit int, ranking *relevance.Ranking) Result {
	best := m.top.best[:min(limit, len(m.top.best))]
	result := Result{Hits: make([]Hit, len(best)), Total: m.total, Ranking: ranking, Departed: m.leadingDeparted(ranking)}
	for i, entry := range best {
		if entry.slot == 0 {
			entry.slot = m.chooseAmong(entry.number, nil)
		}
		result.Hits[i] = m.hit(entry.slot)
	}
	if len(m.top.best) > limit {
		result.NextPageToken = cursor{best[limit-1].rank, ranking}.token()
	}
	clear(m.top.best) // Its ids would keep old segments in memory.
	return result
}

// chooseAmong is [Catalog.choose] for the instances with one of some documents, or all if docs is nil.
func (m *matcher) chooseAmong(agent replica.AgentID, docs map[docRef]float32) replica.Slot {
	return m.choose(m.entries[agent], m.filter, func(_ replica.Slot, l *listing) bool {
		_, among := docs[l.doc]
		return among || docs == nil
	})
}

// excludedDocs lists, by part, the documents of the instances that the filter leaves out by their nodes, or as private.
func (m *matcher) excludedDocs() map[uint32][]uint32 {
	if len(m.filter.Exclude) == 0 && !m.filter.OnlyPublic {
		return nil
	}
	docs := make(map[uint32][]uint32)
	note := func(i replica.Instance) (more bool) {
		if l := &m.listings[i.Slot]; i.Readable() && l.exclusion == Eligible {
			docs[l.doc.part] = append(docs[l.doc.part], l.doc.doc)
		}
		return true
	}
	if len(m.filter.Exclude) > 0 {
		m.table.InstancesBy(func(p *replica.Publisher) bool { return !m.filter.AdmitsNode(p.Node) })(note)
	}
	if m.filter.OnlyPublic {
		m.table.PrivateInstances(note)
	}
	return docs
}

// setAside takes the matches of a part that its classes do not describe, for [matcher.offerAside]:
// those of agents with several documents, or with an excluded instance. scores is nil with no text.
func (m *matcher) setAside(p *part, scores []float32) {
	note := func(doc uint32) {
		if scores != nil && scores[doc] == 0 {
			return
		}
		if m.aside == nil {
			m.aside = make(map[docRef]float32)
		}
		if m.aside[docRef{p.number, doc}] = 0; scores != nil {
			m.aside[docRef{p.number, doc}] = scores[doc]
		}
	}
	if p.mixed.count > 0 {
		for row := range m.rows.Among(p.mixed.bits, 0) {
			note(p.Doc(row))
		}
	}
	for _, doc := range m.excluded[p.number] {
		if m.rows.Has(p.Row(doc)) {
			note(doc)
			m.rows.Remove(p.Row(doc))
		}
	}
}

// keepAdmitted narrows the rows to the documents in a class that the filter admits.
func (m *matcher) keepAdmitted(cs *classes) (some bool) {
	bitmaps := make([]segment.Bitmap, 0, 2*statuses)
	for status := range Status(statuses) {
		for _, class := range cs.of[status] {
			if class.count > 0 && m.filter.AdmitsStatus(status) {
				bitmaps = append(bitmaps, class.bits)
			}
		}
	}
	m.rows.AndAny(bitmaps...)
	return !m.rows.Empty()
}

// listPart counts a part's matches, and offers the first few of each class.
func (m *matcher) listPart(p *part) {
	m.setAside(p, nil)
	cs := m.classesFor(p, m.filter)
	if !m.keepAdmitted(cs) {
		return
	}
	m.total += m.rows.Len()
	for status := range Status(statuses) {
		for far, class := range cs.of[status] {
			if class.count > 0 && m.filter.AdmitsStatus(status) && !m.listClass(p, cs, rank{status: status, far: far == 1}) {
				return
			}
		}
	}
}

// listClass offers the matches of a class in order of id, and reports whether a later
// one could still reach the page.
func (m *matcher) listClass(p *part, cs *classes, class rank) (more bool) {
	var from uint32
	if after := m.top.after; after.agent != "" {
		switch doc := p.Seek(after.agent); class.compare(rank{status: after.status, far: after.far}) {
		case -1:
			return true
		case 0:
			if int(doc) == p.Len() {
				return true
			}
			from = p.Row(doc)
		}
	}
	if m.top.excludes(class) {
		return false
	}
	for row := range m.rows.Among(cs.of[class.status][nearness(class.far)].bits, from) {
		if cs.rank(m.filter, row).status != class.status {
			continue // It was offered with a better status.
		}
		doc := p.Doc(row)
		if class.agent = p.ID(doc); m.top.excludes(class) {
			return false
		}
		m.top.offer(ranked{rank: class, number: p.agents[doc]})
	}
	return true
}

// offerAside counts each agent that was set aside once, as its best instance that matches.
func (m *matcher) offerAside() {
	seen := make(agentSet)
	for ref := range m.aside {
		p := m.parts[ref.part]
		agent := p.agents[ref.doc]
		if _, again := seen[agent]; again {
			continue
		}
		seen[agent] = struct{}{}
		if slot := m.chooseAmong(agent, m.aside); slot != 0 {
			l := &m.listings[slot]
			m.total++
			m.top.offer(ranked{rank{l.status, l.far, m.aside[l.doc], p.ID(ref.doc)}, agent, slot})
		}
	}
}
