package catalog

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sort"

	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// labelCounts are the agents that have each label of a part, in the labels' order.
type labelCounts struct {
	// rows is the [selectedPart.sum] of the rows that were counted.
	rows   uint64
	agents []int32
}

// someMixed stands for the count of a label whose agents may be in other parts too.
const someMixed = -1

var selectionSeed = maphash.MakeSeed()

// sum is a keyed hash of which rows are selected. Counts are kept under it, so no change can leave one out of date.
func (p *selectedPart) sum() uint64 {
	return maphash.Bytes(selectionSeed, p.mixed.AppendTo(p.docs.AppendTo(p.skills.AppendTo(nil))))
}

// countLabels takes the part's last counts if they are of the same rows, as they are for most parts after a change.
func (p *selectedPart) countLabels() []int32 {
	if last := p.lastCounts.Load(); last != nil && last.rows == p.rows {
		return last.agents
	}
	var agents []int32
	var counter agentCounter
	for label, rest := p.text.Labels().Cut(); label != nil; label, rest = rest.Cut() {
		counter.count, counter.mixed = 0, nil
		if counter.add(p, p.FindLabel(label)); counter.mixed != nil {
			counter.count = someMixed
		}
		agents = append(agents, int32(counter.count))
	}
	p.lastCounts.Store(&labelCounts{p.rows, slices.Clone(agents)})
	return agents
}

// eachTag merges the parts' labels in order of name, so it holds one name at a time however many there are.
func (s *TagSelection) eachTag(yield func(name []byte, agents int) bool) {
	var queue labelQueue
	for _, p := range s.parts {
		queue.advance(&labelCursor{part: p, labels: p.text.Labels(), counts: p.countLabels()})
	}
	var counter agentCounter
	for len(queue) > 0 {
		name := queue.first().label
		counter.count, counter.mixed = 0, nil
		for len(queue) > 0 && bytes.Equal(queue.first().label, name) {
			c := queue.first()
			if c.count == someMixed {
				counter.add(c.part, c.part.FindLabel(name))
			} else {
				counter.count += int(c.count)
			}
			queue = queue[:len(queue)-1]
			queue.advance(c)
		}
		if agents := counter.count + len(counter.mixed); agents >= s.minAgents && !yield(name, agents) {
			return
		}
	}
}

// A labelCursor is at one label of a part, and has those that follow.
type labelCursor struct {
	part   *selectedPart
	label  []byte
	count  int32
	labels segment.Labels
	counts []int32
}

// A labelQueue has the cursors that have not reached their end, in descending order of label.
type labelQueue []*labelCursor

func (q labelQueue) first() *labelCursor { return q[len(q)-1] }

// advance adds a cursor at its next label that some agent has, if there is one.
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
