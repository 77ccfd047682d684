package catalog

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
	"sort"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// labelCounts give a number of agents for each of some labels. They never change, and share no memory with the storage.
type labelCounts struct {
	// part is the serial of the part that was counted, or zero, and rows the [selectedPart.sum] of its rows.
	part, rows uint64
	labels     segment.Labels
	agents     []int32
	// refs has the part's reference to each label, since finding them is most of the work of a count.
	refs []segment.LabelRef
	// mixed counts the agents that may be in other parts too, which agents leaves out.
	mixed *labelCounts
}

// add takes a label that follows all the others.
func (c *labelCounts) add(label []byte, agents int) {
	c.labels, c.agents = c.labels.Append(string(label)), append(c.agents, int32(agents))
}

var selectionSeed = maphash.MakeSeed()

// sum is a keyed hash of which rows are selected. Counts are kept under it, so no change can leave one out of date.
func (p *selectedPart) sum() uint64 {
	return maphash.Bytes(selectionSeed, p.mixed.AppendTo(p.docs.AppendTo(p.skills.AppendTo(nil))))
}

// countParts returns counts that add up to those of the selection. It takes from kept rankings those
// that are of the same rows, as most are after a change.
func (s *TagSelection) countParts(kept []*tagRanking) (counts []*labelCounts) {
	var mixed []*labelCounts
	for _, p := range s.parts {
		found := p.findCounts(kept)
		switch {
		case found == nil:
			found = p.countLabels(p.findLabels())
		case found.rows != p.rows:
			found = p.countLabels(found.labels, found.refs)
		}
		counts, mixed = append(counts, found), append(mixed, found.mixed)
	}
	// An agent counts once, however many of its documents have the label.
	distinct, counter := new(labelCounts), new(agentCounter)
	for label := range addUp(mixed) {
		counter.count(label, s.parts)
		distinct.add(label, len(counter.mixed))
	}
	return append(counts, distinct)
}

// findCounts prefers counts of the part's selected rows to any others of the part.
func (p *selectedPart) findCounts(kept []*tagRanking) (found *labelCounts) {
	for _, r := range kept {
		if c := countsOfPart(r.counts, p.serial); c != nil && (found == nil || c.rows == p.rows) {
			found = c
		}
	}
	return found
}

func countsOfPart(counts []*labelCounts, serial uint64) *labelCounts {
	if i := slices.IndexFunc(counts, func(c *labelCounts) bool { return c.part == serial }); i >= 0 && serial != 0 {
		return counts[i]
	}
	return nil
}

func (p *selectedPart) findLabels() (labels segment.Labels, refs []segment.LabelRef) {
	labels = slices.Clone(p.text.Labels())
	for label, rest := labels.Cut(); label != nil; label, rest = rest.Cut() {
		refs = append(refs, p.FindLabel(label))
	}
	return labels, slices.Clone(refs)
}

func (p *selectedPart) countLabels(labels segment.Labels, refs []segment.LabelRef) *labelCounts {
	c := &labelCounts{part: p.serial, rows: p.rows, labels: labels, agents: make([]int32, len(refs)), refs: refs, mixed: new(labelCounts)}
	var counter agentCounter
	for i, ref := range refs {
		var label []byte
		label, labels = labels.Cut()
		counter.reset()
		counter.add(p, ref)
		if c.agents[i] = int32(counter.plain); len(counter.mixed) > 0 {
			c.mixed.add(label, len(counter.mixed))
		}
	}
	return c
}

// An agentCounter counts the agents of one tag: those with one document, and by id those with several.
type agentCounter struct {
	plain    int
	mixed    map[string]struct{}
	postings []segment.Posting
}

func (c *agentCounter) reset() { c.plain, c.mixed = 0, nil }

func (c *agentCounter) count(label []byte, parts []*selectedPart) {
	c.reset()
	for _, p := range parts {
		c.add(p, p.FindLabel(label))
	}
}

func (c *agentCounter) add(p *selectedPart, label segment.LabelRef) {
	c.postings = p.LabelRows(label).AppendTo(c.postings[:0])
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
			c.plain++
		case c.mixed == nil:
			c.mixed = map[string]struct{}{p.ID(doc): {}}
		default:
			c.mixed[p.ID(doc)] = struct{}{}
		}
	}
}

// addUp yields each label whose counts do not add up to zero, in order of name. It holds one name at a time however many there are.
func addUp(counts []*labelCounts) iter.Seq2[[]byte, int] {
	return func(yield func(name []byte, agents int) bool) {
		var queue labelQueue
		for _, c := range counts {
			queue.advance(&labelCursor{labels: c.labels, counts: c.agents})
		}
		for len(queue) > 0 {
			name, agents := queue.first().label, 0
			for len(queue) > 0 && bytes.Equal(queue.first().label, name) {
				c := queue.first()
				agents, queue = agents+int(c.count), queue[:len(queue)-1]
				queue.advance(c)
			}
			if agents != 0 && !yield(name, agents) {
				return
			}
		}
	}
}

// A labelCursor is at one label, and has those that follow.
type labelCursor struct {
	label  []byte
	count  int32
	labels segment.Labels
	counts []int32
}

// A labelQueue has the cursors that have not reached their end, in descending order of label.
type labelQueue []*labelCursor

func (q labelQueue) first() *labelCursor { return q[len(q)-1] }

// advance adds a cursor at its next label whose count is not zero, if there is one.
func (q *labelQueue) advance(c *labelCursor) {
	for c.count = 0; c.count == 0; c.count, c.counts = c.counts[0], c.counts[1:] {
		if c.label, c.labels = c.labels.Cut(); c.label == nil {
			return
		}
	}
	at := len(*q)
	if at > 0 && bytes.Compare(q.first().label, c.label) < 0 {
		at = sort.Search(at, func(i int) bool { return bytes.Compare((*q)[i].label, c.label) < 0 })
	}
	*q = slices.Insert(*q, at, c)
}
