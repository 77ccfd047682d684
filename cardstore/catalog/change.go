package catalog

import (
	"cmp"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// A Change adds a part, and removes those that it replaces. It is planned while nothing
// writes, so that readers wait only for [Catalog.Install]. No answer depends on it.
type Change struct {
	// Number is that of the new part. Segment is nil if there is none.
	Number  uint32
	Segment *segment.Segment
	Text    segment.Postings
	Removed []uint32

	part *part
	// moved has, for each removed part, the new number of each document.
	moved [][]uint32
}

func (c *Catalog) newChange(s *segment.Segment, text segment.Postings) *Change {
	number := uint32(len(c.parts))
	if free := slices.Index(c.parts[1:], nil); free >= 0 {
		number = uint32(free + 1)
	}
	return &Change{Number: number, Segment: s, Text: text, part: c.newPart(number, s, len(text))}
}

// PlanAdding returns the change that indexes cards which are about to be stored, or nil
// if they all have their documents.
func (c *Catalog) PlanAdding(cards []*Analysis) *Change {
	type name struct {
		id      string
		profile uint64
	}
	var docs []segment.Doc
	planned := make(map[name]bool)
	for _, a := range cards {
		n := name{a.doc.ID, a.doc.Profile}
		if _, found := c.findDoc(n.id, n.profile, docRef{}); !found && !planned[n] {
			docs, planned[n] = append(docs, a.doc), true
		}
	}
	if len(docs) == 0 {
		return nil
	}
	return c.newChange(segment.Build(docs))
}

// kept is about how many documents a merge would keep.
func (p *part) kept() int { return min(p.used+p.departed.count, p.Len()) }

// weight is what merging the part would cost, and would leave.
func (p *part) weight() int { return max(p.Rows(), p.textSize/textPerRow) * p.kept() / p.Len() }

// nextMerge chooses a part that is mostly out of use, or two of like weight. So each
// document is rewritten a logarithmic number of times.
func (c *Catalog) nextMerge() []*part {
	parts := slices.SortedFunc(c.eachPart, func(a, b *part) int { return cmp.Compare(a.weight(), b.weight()) })
	for i, p := range parts {
		if 2*p.kept() < p.Len() {
			return parts[i : i+1]
		}
		if i > 0 && p.weight() <= 2*parts[i-1].weight()+smallPartWeight && p.weight()+parts[i-1].weight() <= maxPartWeight {
			return parts[i-1 : i+1]
		}
	}
	return nil
}

// PlanMerging returns the next change that keeps the parts few, or nil.
func (c *Catalog) PlanMerging(storage Storage) (*Change, error) {
	parts := c.nextMerge()
	if parts == nil {
		return nil, nil
	}
	if len(parts) == 1 && parts[0].kept() == 0 {
		return &Change{Removed: []uint32{parts[0].number}}, nil
	}
	var sources [2]segment.Source
	for side, p := range parts {
		text, err := storage.Text(p.number)
		if err != nil {
			return nil, err
		}
		sources[side] = segment.Source{Segment: p.Segment, Text: text.Whole(), Moved: make([]uint32, p.Len())}
		for doc, agent := range p.agents {
			if agent == 0 && !p.departed.has(p.Row(uint32(doc))) {
				sources[side].Moved[doc] = segment.Dropped
			}
		}
	}
	change := c.newChange(segment.Merge(sources))
	for side, p := range parts {
		change.Removed, change.moved = append(change.Removed, p.number), append(change.moved, sources[side].Moved)
		change.part.inherit(p, sources[side].Moved)
	}
	return change, nil
}

// inherit takes over the state of another part's documents.
func (p *part) inherit(old *part, moved []uint32) {
	p.used += old.used
	for doc, to := range moved {
		if to == segment.Dropped {
			continue
		}
		p.agents[to] = old.agents[doc]
		from, row := old.Row(uint32(doc)), p.Row(to)
		p.mixed.set(p.Segment, row, old.mixed.has(from))
		p.departed.set(p.Segment, row, old.departed.has(from))
		for status := range p.anywhere.of {
			for far := range p.anywhere.of[status] {
				p.anywhere.of[status][far].set(p.Segment, row, old.anywhere.of[status][far].has(from))
			}
		}
	}
}

// Install makes a change. It writes.
func (c *Catalog) Install(change *Change) {
	if change.part != nil {
		c.setPart(change.part)
		c.repoint(change)
	}
	for _, number := range change.Removed {
		c.parts[number] = nil
	}
}

func (c *Catalog) setPart(p *part) {
	c.parts = append(c.parts, make([]*part, max(0, int(p.number)+1-len(c.parts)))...)
	c.parts[p.number] = p
}

// repoint has the listings of merged documents follow them.
func (c *Catalog) repoint(change *Change) {
	var last replica.AgentID
	for _, agent := range change.part.agents {
		if agent == last || agent == 0 {
			continue
		}
		last = agent
		for slot := c.entries[agent].first; slot != 0; slot = c.listings[slot].next {
			ref := &c.listings[slot].doc
			if side := slices.Index(change.Removed, ref.part); side >= 0 {
				*ref = docRef{change.Number, change.moved[side][ref.doc]}
			}
		}
	}
}

// LoadPart adds a part that was stored. It writes, and comes before [Catalog.ListAll].
func (c *Catalog) LoadPart(number uint32, s *segment.Segment, textSize int) {
	c.setPart(c.newPart(number, s, textSize))
}

// Parts lists the numbers of the parts.
func (c *Catalog) Parts() (numbers []uint32) {
	for p := range c.eachPart {
		numbers = append(numbers, p.number)
	}
	return numbers
}
