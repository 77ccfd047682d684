package catalog

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore/policy"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/recent"
)

// A part is a segment, and what changes about its documents. A document that no instance
// has stays until the part is merged, and may come into use again.
type part struct {
	*segment.Segment
	number   uint32
	textSize int
	// serial is never used again, as a number is.
	serial uint64

	agents []replica.AgentID // by document; zero for one that is not in use
	used   int
	// imports lists the documents of partners' agents.
	imports []uint32
	// mixed has the eligible documents of agents that have several. They are in no class.
	mixed tally
	// departed has the last documents of agents that have left; see [departure].
	departed tally
	// anywhere is for a filter with no region.
	anywhere classes
	regional *recent.Map[string, *classes]
	// passing caches the rows that pass a test.
	passing  *recent.Map[valueTest, segment.Bitmap]
	reserved reservations
}

// A docRef is a document of a part. Part zero is none.
type docRef struct{ part, doc uint32 }

// reservations give the rule that hides a document, if one does.
type reservations map[uint32]*policy.Reserve

// A tally is a bitmap that knows whether it is empty. It is made at its first use.
type tally struct {
	bits  segment.Bitmap
	count int
}

func (t *tally) has(row uint32) bool { return t.count > 0 && t.bits.Has(row) }

func (t *tally) set(s *segment.Segment, row uint32, on bool) {
	switch {
	case t.has(row) == on:
		return
	case on:
		t.count++
	default:
		t.count--
	}
	if t.bits == nil {
		t.bits = s.NewBitmap()
	}
	t.bits.Set(row, on)
}

// classes sort documents by their eligible instances in some regions. For each status that
// one of those has, a document is in the near or the far class, as the best of them is.
type classes struct {
	regions []string
	of      [statuses][2]tally
}

func nearness(far bool) int {
	if far {
		return 1
	}
	return 0
}

// rank returns the best status, among those that a filter admits, that a row has.
func (cs *classes) rank(f *Filter, row uint32) (r rank) {
	for r.status = range Status(statuses) {
		near, far := cs.of[r.status][0].has(row), cs.of[r.status][1].has(row)
		if r.far = far; (near || far) && f.AdmitsStatus(r.status) {
			break
		}
	}
	return r
}

func (c *Catalog) newPart(number uint32, s *segment.Segment, textSize int) *part {
	p := &part{
		Segment: s, number: number, serial: c.lastSerial.Add(1), textSize: textSize, agents: make([]replica.AgentID, s.Len()),
		regional: recent.New[string, *classes](cachedRegionSets), passing: recent.New[valueTest, segment.Bitmap](cachedValueTests),
	}
	p.reserved = p.reservations(c.policy)
	if slices.ContainsFunc(s.Values(namespaceField), func(v segment.Value) bool { return isImported(v.Text) }) {
		for doc := range uint32(s.Len()) {
			if isImported(s.ID(doc)) {
				p.imports = append(p.imports, doc)
			}
		}
	}
	return p
}

func (c *Catalog) eachPart(yield func(*part) bool) {
	for _, p := range c.parts {
		if p != nil && !yield(p) {
			return
		}
	}
}

func (c *Catalog) version(ref docRef) string { return c.parts[ref.part].Version(ref.doc) }

// findDoc returns the document of an agent's profile. It tries hint first.
func (c *Catalog) findDoc(id string, profile uint64, hint docRef) (_ docRef, found bool) {
	if p := c.parts[hint.part]; p != nil && int(hint.doc) < p.Len() && p.Profile(hint.doc) == profile && p.ID(hint.doc) == id {
		return hint, true
	}
	for p := range c.eachPart {
		for doc := p.Seek(id); int(doc) < p.Len() && p.ID(doc) == id; doc++ {
			if p.Profile(doc) == profile {
				return docRef{p.number, doc}, true
			}
		}
	}
	return docRef{}, false
}

func (c *Catalog) useDoc(ref docRef, agent replica.AgentID) {
	if p := c.parts[ref.part]; p.agents[ref.doc] == 0 {
		p.agents[ref.doc] = agent
		c.countDoc(p, ref.doc, 1)
	}
}

func (c *Catalog) countDoc(p *part, doc uint32, sign int) {
	length := sign * int(p.Lengths()[doc])
	p.used, c.documents, c.length = p.used+sign, c.documents+sign, c.length+length
	if p.isImport(doc) {
		c.importedDocuments, c.importedLength = c.importedDocuments+sign, c.importedLength+length
	}
}

func (c *Catalog) releaseDoc(ref docRef) {
	p := c.parts[ref.part]
	if p.agents[ref.doc] == 0 {
		return
	}
	p.agents[ref.doc] = 0
	c.countDoc(p, ref.doc, -1)
	row := p.Row(ref.doc)
	p.mixed.set(p.Segment, row, false)
	for cs := range p.eachClasses {
		for status := range cs.of {
			cs.of[status][0].set(p.Segment, row, false)
			cs.of[status][1].set(p.Segment, row, false)
		}
	}
}

func (p *part) eachClasses(yield func(*classes) bool) {
	if yield(&p.anywhere) {
		slices.Values(p.regional.Values())(yield)
	}
}

// mark sets the bits of a document that an eligible instance has.
func (c *Catalog) mark(p *part, doc uint32) {
	if c.entries[p.agents[doc]].mixed {
		p.mixed.set(p.Segment, p.Row(doc), true)
		return
	}
	for cs := range p.eachClasses {
		c.classify(cs, p, doc)
	}
}

func (c *Catalog) classify(cs *classes, p *part, doc uint32) {
	var seen [statuses]bool
	for slot, l := range c.eligible(c.entries[p.agents[doc]]) {
		if !seen[l.status] && (cs.regions == nil || slices.Contains(cs.regions, c.table.Instance(slot).Publisher().Region)) {
			seen[l.status] = true
			cs.of[l.status][nearness(l.far)].set(p.Segment, p.Row(doc), true)
		}
	}
}

// classesFor returns the classes of a filter's regions. Once made, they are kept current.
func (c *Catalog) classesFor(p *part, f *Filter) *classes {
	if f.regionKey == "" {
		return &p.anywhere
	}
	cs, ok := p.regional.Get(f.regionKey)
	if ok {
		return cs
	}
	key := strings.Clone(f.regionKey)
	cs = &classes{regions: strings.Fields(key)}
	for doc, agent := range p.agents {
		if e := c.entries[agent]; e.eligible > 0 && !e.mixed && c.listings[e.first].doc == (docRef{p.number, uint32(doc)}) {
			c.classify(cs, p, uint32(doc))
		}
	}
	p.regional.Add(key, cs)
	return cs
}
