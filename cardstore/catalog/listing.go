package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An entry is an agent. Its listings are chained in order of preference.
type entry struct {
	first               replica.Slot
	instances, eligible uint32
	// mixed is set if its eligible instances have more than one document.
	mixed bool
}

// A listing is how an instance with a stored card stands.
type listing struct {
	lastContact    int64 // in Unix milliseconds, if it is stale
	doc            docRef
	next           replica.Slot
	status         Status
	exclusion      Exclusion
	inContact, far bool
	forgotten      bool
	// tied is set if it is in one tier with the listing before it; see choose.go.
	tied bool
}

// eligible yields the slots of an agent's eligible instances, the best first.
func (c *Catalog) eligible(e entry) iter.Seq2[replica.Slot, *listing] {
	return func(yield func(replica.Slot, *listing) bool) {
		for slot, left := e.first, e.eligible; left > 0 && yield(slot, &c.listings[slot]); left-- {
			slot = c.listings[slot].next
		}
	}
}

// listed yields the slots of an agent's instances, the best first, less those whose nodes have left.
func (c *Catalog) listed(e entry) iter.Seq2[replica.Slot, *listing] {
	return func(yield func(replica.Slot, *listing) bool) {
		for slot := e.first; slot != 0 && c.listings[slot].exclusion != nodeLeft && yield(slot, &c.listings[slot]); {
			slot = c.listings[slot].next
		}
	}
}

// unlist takes an agent out of the bitmaps and the counts. It does not read the table,
// which has moved on.
func (c *Catalog) unlist(agent replica.AgentID) {
	e := c.entries[agent]
	for slot := e.first; slot != 0; slot = c.listings[slot].next {
		c.releaseDoc(c.listings[slot].doc)
	}
	c.count(e, -1)
	c.entries[agent] = entry{}
	for _, set := range [...]agentSet{c.hidden, c.clashing, c.suspects, c.farApart} {
		delete(set, agent)
	}
}

func (c *Catalog) count(e entry, sign int) {
	if e.instances == 0 {
		return
	}
	if doc := c.listings[e.first].doc; c.parts[doc.part].isImport(doc.doc) {
		c.counts.ImportedAgents += sign
		c.counts.ImportedInstances += sign * int(e.instances)
		c.imported[strings.Clone(record.PartnerOf(c.parts[doc.part].ID(doc.doc)))] += sign
		return
	}
	c.counts.Agents += sign
	c.counts.Instances += sign * int(e.instances)
	if e.eligible > 0 {
		c.counts.ByStatus[c.listings[e.first].status] += sign
	}
}

// list works out an agent that is not listed from its records.
func (c *Catalog) list(agent replica.AgentID, now time.Time) {
	candidates := c.scratch[:0]
	for i := range c.table.InstancesOf(agent) {
		if i.Readable() && c.assess(i) {
			candidates = append(candidates, candidate{listing: &c.listings[i.Slot], Instance: i})
		}
	}
	if c.scratch = candidates; len(candidates) == 0 {
		return
	}
	c.passOver(candidates, now)
	if c.sort(candidates); dependOnRoundTrips(candidates) {
		c.farApart[agent] = struct{}{}
	}

	var e entry
	for _, l := range slices.Backward(candidates) {
		l.next, e.first = e.first, l.Slot
		if c.useDoc(l.doc, agent); l.exclusion == nodeLeft {
			continue
		}
		if !l.forgotten {
			e.instances++
		}
		if l.exclusion == Eligible {
			e.eligible, e.mixed = e.eligible+1, e.mixed || l.doc != candidates[0].doc
		} else if l.exclusion >= Hidden && c.rules().hiddenBy(l.Instance, l.doc) != "" {
			c.hidden[agent] = struct{}{}
		}
	}
	c.entries[agent] = e
	c.count(e, 1)
	for _, l := range c.eligible(e) {
		if c.mark(c.parts[l.doc.part], l.doc.doc); !e.mixed {
			break
		}
	}
	if e.eligible > 1 && candidates[0].Publisher().Signer.Imported == nil { // A partner's are for it to mend.
		c.noteDisagreement(agent, e)
	}
}

// assess fills in an instance's listing, as if the agent had no other.
func (c *Catalog) assess(i replica.Instance) (indexed bool) {
	l, p := &c.listings[i.Slot], i.Publisher()
	doc, indexed := c.findDoc(i.Agent(), i.Summary().Profile, l.doc)
	if !indexed {
		c.unindexed = true
		return false
	}
	*l = listing{doc: doc, inContact: i.InContact(c.presence), far: p.Region != c.place.Region, forgotten: c.presence.Forgotten(p.Node)}
	switch {
	case i.State() == peerv1.Instance_STATE_DOWN || len(c.failing) > 0 && c.failing[i.Key()]:
		l.status = Down
	case !l.inContact:
		l.status, l.lastContact = Stale, cmp.Or(c.presence.LastContact(p.Node), i.SignedAt())
	}
	switch {
	case !l.inContact && i.NodeLeft(c.presence):
		l.exclusion = nodeLeft
	case i.Summary().OnlyLoopback && !c.isLocal(p):
		l.exclusion = ForeignLoopback
	case c.rules().hiddenBy(i, doc) != "":
		l.exclusion = Hidden
	case l.forgotten:
		l.exclusion = PassedOver
	}
	return true
}

// passOver excludes each instance that is out of contact while its region has another in
// contact, or has had one since it was last heard of.
func (c *Catalog) passOver(candidates []candidate, now time.Time) {
	heard := make([]string, 0, 8) // regions with an instance in contact
	for _, l := range candidates {
		if l.inContact && l.exclusion != ForeignLoopback && !slices.Contains(heard, l.Publisher().Region) {
			heard = append(heard, l.Publisher().Region)
		}
	}
	for _, l := range candidates {
		if l.inContact || l.exclusion == nodeLeft {
			continue
		}
		at := c.presence.PassedOverAt(l.Key())
		passed := at != 0 && at >= c.lastHeard(l.Instance)
		if !passed && slices.Contains(heard, l.Publisher().Region) {
			c.presence.PassOver(l.Key(), max(now.UnixMilli(), c.lastHeard(l.Instance)))
			passed = true
		}
		if passed {
			l.exclusion = max(l.exclusion, PassedOver)
		}
	}
}

// lastHeard is the last sign of life of an instance's node, in Unix milliseconds.
func (c *Catalog) lastHeard(i replica.Instance) int64 {
	node := i.Publisher().Node
	last := max(i.SignedAt(), c.presence.LastContact(node))
	if r := c.table.Resident(record.NodeKey(node)); r != nil {
		last = max(last, r.GetSignedAt())
	}
	return last
}

func (c *Catalog) noteDisagreement(agent replica.AgentID, e entry) {
	if c.otherName(e) != 0 {
		c.clashing[agent] = struct{}{}
	}
	for range c.driftPairs(e) {
		c.suspects[agent] = struct{}{}
		break
	}
}

// otherName returns an eligible instance that is not named as the best one is, or zero.
func (c *Catalog) otherName(e entry) replica.Slot {
	for slot := range c.eligible(e) {
		if c.table.Instance(slot).Summary().Name != c.table.Instance(e.first).Summary().Name {
			return slot
		}
	}
	return 0
}

// driftPairs pairs the first up instance of each version with one of each other shape.
func (c *Catalog) driftPairs(e entry) iter.Seq2[replica.Slot, replica.Slot] {
	return func(yield func(one, other replica.Slot) bool) {
		first, seen := make(map[string]replica.Slot), make(map[uint64]bool)
		for slot, l := range c.eligible(e) {
			summary, version := c.table.Instance(slot).Summary(), c.version(l.doc)
			if l.status != Up || seen[summary.Shape] {
				continue
			}
			seen[summary.Shape] = true
			if one := first[version]; one == 0 {
				first[version] = slot
			} else if c.table.Instance(one).Summary().Digest != summary.Digest && !yield(one, slot) {
				return
			}
		}
	}
}
