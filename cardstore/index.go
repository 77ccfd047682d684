package cardstore

import (
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// A field is something that a lookup can filter by.
type field uint8

const (
	byTag field = iota
	bySkill
	byVersion
	byNamespace
	byRegion
	byCapability
	byAuth
	byBinding
	byProtocolVersion
	byInputMode
	byOutputMode
	byStatus
	fieldCount
)

// An index finds the agents that have a value in a field. It only narrows a
// lookup down: each candidate is then tested against the whole query, since one
// skill, one interface and one instance must meet several filters at once.
type index struct {
	slots     map[string]uint32
	agents    []*agent // by slot; nil where the slot is free
	instances int      // of all agents
	free      []uint32
	all       *roaring.Bitmap
	postings  [fieldCount]postings
	text      textIndex
	documents [][]fulltext.ID // by slot
	// searchable is set once the text index is kept; see [Store.prepareSearch].
	searchable atomic.Bool
}

func newIndex() *index {
	x := &index{slots: make(map[string]uint32), all: roaring.New()}
	for field := range x.postings {
		x.postings[field] = make(postings)
	}
	return x
}

func (x *index) get(id string) *agent {
	if slot, ok := x.slots[id]; ok {
		return x.agents[slot]
	}
	return nil
}

// replace makes after the entry for id, or removes the entry if after is nil.
func (x *index) replace(id string, after *agent) {
	slot, held := x.slots[id]
	switch {
	case held:
		x.unpost(slot)
	case after == nil:
		return
	default:
		slot = x.occupy(id)
	}
	x.agents[slot] = after
	if x.searchable.Load() {
		x.indexText(slot)
	}
	if after != nil {
		x.post(slot)
	} else {
		x.vacate(id, slot)
	}
}

func (x *index) indexText(slot uint32) {
	x.documents[slot] = x.text.update(x.documents[slot], slot, x.agents[slot])
}

func (x *index) occupy(id string) uint32 {
	slot := uint32(len(x.agents))
	if last := len(x.free) - 1; last >= 0 {
		slot, x.free = x.free[last], x.free[:last]
	} else {
		x.agents, x.documents = append(x.agents, nil), append(x.documents, nil)
	}
	x.slots[id] = slot
	x.all.Add(slot)
	return slot
}

func (x *index) vacate(id string, slot uint32) {
	x.all.Remove(slot)
	delete(x.slots, id)
	x.free = append(x.free, slot)
}

func (x *index) post(slot uint32) {
	a := x.agents[slot]
	x.instances += len(a.instances)
	for field, value := range a.terms {
		x.postings[field].add(value, slot)
	}
}

func (x *index) unpost(slot uint32) {
	a := x.agents[slot]
	x.instances -= len(a.instances)
	for field, value := range a.terms {
		x.postings[field].remove(value, slot)
	}
}

// terms yields each value under which the agent is found, some more than once.
func (a *agent) terms(yield func(field, string) bool) {
	var last *Card
	for _, instance := range a.eligible {
		if !yield(byNamespace, NamespaceOf(a.id)) || !yield(byRegion, instance.Region) || !yield(byStatus, instance.Status.String()) {
			return
		}
		if instance.Card == last {
			continue
		}
		last = instance.Card
		for field, value := range last.terms {
			if !yield(field, value) {
				return
			}
		}
	}
}

func (c *Card) terms(yield func(field, string) bool) {
	more := true
	each := func(field field, values ...string) {
		for _, value := range values {
			more = more && yield(field, value)
		}
	}
	for _, skill := range c.skills {
		each(bySkill, skill.id)
		each(byTag, skill.tags...)
	}
	for _, face := range c.Facts.Interfaces {
		each(byBinding, face.Binding)
		each(byProtocolVersion, face.ProtocolVersion)
	}
	for _, kinds := range c.Facts.Auth {
		each(byAuth, kinds...)
	}
	for i := range c.Facts.Skills {
		for _, kinds := range c.Facts.TermsOf(&c.Facts.Skills[i]).SkillAuth {
			each(byAuth, kinds...)
		}
	}
	if c.version != nil {
		each(byVersion, c.version.Original())
	}
	each(byCapability, c.Facts.Capabilities...)
	each(byInputMode, c.Facts.InputModes...)
	each(byOutputMode, c.Facts.OutputModes...)
}

// A clause holds for the agents that have any of its values in its field.
type clause struct {
	field  field
	values []string
}

// expandModes has the filter's clauses on modes hold for every known mode that
// matches, as image/* does image/png.
func (x *index) expandModes(f *filter) {
	for i, c := range f.clauses {
		if c.field != byInputMode && c.field != byOutputMode {
			continue
		}
		for known := range x.postings[c.field] {
			if asked := c.values[0]; known != asked && agentcard.ModesMatch(known, asked) {
				f.clauses[i].values = append(f.clauses[i].values, known)
			}
		}
	}
}

// size is an upper bound on the agents for which the clause holds.
func (x *index) size(c clause) uint64 { return x.postings[c.field].size(c.values) }

// eachCandidate visits the slots that meet the narrowest of the filter's clauses.
func (x *index) eachCandidate(f *filter, visit func(slot uint32) bool) {
	var narrowest clause
	fewest := uint64(len(x.slots))
	consider := func(c clause) {
		if size := x.size(c); size < fewest {
			narrowest, fewest = c, size
		}
	}
	for _, c := range f.clauses {
		if fewest > 1 {
			consider(c)
		}
	}
	// A range is worth expanding only when there are fewer versions than candidates.
	if f.version != nil && uint64(len(x.postings[byVersion])) < fewest {
		consider(f.versionsAmong(x.postings[byVersion]))
	}

	switch {
	case fewest == 0:
	case narrowest.values == nil:
		x.all.Iterate(visit)
	default:
		x.postings[narrowest.field].each(narrowest.values, visit)
	}
}

// meeting returns the slots for which a clause holds. The caller must not change
// the result.
func (x *index) meeting(c clause) *roaring.Bitmap { return x.postings[c.field].union(c.values) }
