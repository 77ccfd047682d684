// Package catalog is the index of agents: it says how each instance stands, and
// answers filters and searches in order.
//
// Replicas whose cards every filter treats alike share one document. Documents are in
// immutable segments (part.go), and a change of status only flips bits beside them. So a
// lookup costs what it returns, and a total is a count of bits.
//
// A [Catalog] follows a [replica.Table]. It reads no clock, does no I/O and takes no
// lock: its owner keeps readers apart from the methods that say that they write.
package catalog

import (
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/policy"
	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/recent"
	"github.com/a2a-node/a2a-node/record"
)

// A Place is where a node is.
type Place struct {
	// Lookups prefer the instances of Region, and then those of Prefer, in order.
	Region string
	Prefer []string
	// Key chooses among instances that are equally good, for a lookup with no affinity.
	Key string
	// Loopback identifies this node's loopback. An endpoint on another is not
	// returned, since here it would point at the caller itself.
	Loopback uint64
}

// Storage is what a catalog leaves on disk, as of one read.
type Storage interface {
	// Text returns the index of the text of a [Change].
	Text(part uint32) (segment.Text, error)
}

// A Catalog is the agents of one table.
type Catalog struct {
	place    Place
	table    *replica.Table
	presence *presence.State
	policy   *policy.Set
	failing  map[record.Key]bool
	// roundTrips is in milliseconds, by region.
	roundTrips map[string]uint32

	parts    []*part   // by number, with gaps
	entries  []entry   // by agent
	listings []listing // by slot
	counts   Counts
	// documents and length are those of the documents in use.
	documents, length                 int
	importedDocuments, importedLength int
	// imported counts agents by partner.
	imported map[string]int
	// The agents that have a hidden instance, that have two names, that may drift, and whose
	// order depends on round trips.
	hidden, clashing, suspects, farApart agentSet
	departures                           departures
	// tagRankings is by [TagSelection.sum].
	tagRankings *recent.Map[uint64, *tagRanking]
	lastSerial  atomic.Uint64 // of a part

	dirty     map[replica.AgentID]string // their ids
	backlog   int
	changed   []string
	unindexed bool        // a stored card has no document
	scratch   []candidate // for list
}

type agentSet map[replica.AgentID]struct{}

// Counts are of the agents and the instances that have a stored card.
type Counts struct {
	Agents, Instances int
	// ByStatus counts the agents that lookups can return, by their best instance.
	ByStatus [statuses]int
	// The counts above are of this fleet's own, and these of its partners'.
	ImportedAgents, ImportedInstances int
}

// AllAgents counts imports too.
func (c Counts) AllAgents() int { return c.Agents + c.ImportedAgents }

// AllInstances counts imports too.
func (c Counts) AllInstances() int { return c.Instances + c.ImportedInstances }

// New returns a catalog with no agent. It reads contact, and notes there whom it passes over.
func New(place Place, table *replica.Table, contact *presence.State) *Catalog {
	return &Catalog{
		place: place, table: table, presence: contact, policy: new(policy.Set), parts: make([]*part, 1),
		hidden: make(agentSet), clashing: make(agentSet), suspects: make(agentSet), farApart: make(agentSet),
		imported:    make(map[string]int),
		tagRankings: recent.New[uint64, *tagRanking](cachedRankings),
		dirty:       make(map[replica.AgentID]string),
		departures:  departures{byNamespace: make(map[string]*departureQueue), unsaved: make(map[string]struct{})},
	}
}

// Counts takes constant time.
func (c *Catalog) Counts() Counts { return c.counts }

// Touch notes that an agent may have changed. It writes, and [Catalog.Refresh] must
// follow before any read.
func (c *Catalog) Touch(agent replica.AgentID) {
	// A number may pass from one agent to another between two refreshes.
	if id := c.table.AgentName(agent); c.dirty[agent] != id {
		c.dirty[agent], c.changed = id, append(c.changed, id)
		c.backlog += 1 + c.table.Replicas(agent)
	}
}

// Backlog is about how many instances the next refresh will look at.
func (c *Catalog) Backlog() int { return c.backlog }

// Refresh brings the touched agents up to the table, and returns their ids. It writes.
func (c *Catalog) Refresh(now time.Time) (changed []string) {
	c.fit()
	// All are unlisted first, since one may have taken over another's slot.
	for agent := range c.dirty {
		c.unlist(agent)
	}
	for agent, id := range c.dirty {
		if c.list(agent, now); c.entries[agent].eligible > 0 {
			c.ForgetDeparture(id)
		}
	}
	// A new map, because a cleared one stays as slow to walk as it was large.
	c.dirty = make(map[replica.AgentID]string)
	changed, c.changed, c.backlog = c.changed, nil, 0
	return changed
}

func (c *Catalog) fit() {
	c.entries, c.listings = replica.Resized(c.entries, max(1, c.table.Agents())), replica.Resized(c.listings, c.table.Slots())
}

// ListAll follows the loading of the table and the parts. It writes.
func (c *Catalog) ListAll(now time.Time) error {
	c.fit()
	for p := range c.eachPart {
		for doc := range uint32(p.Len()) {
			for i := range c.table.InstancesOf(c.table.Agent(p.ID(doc))) {
				if i.Readable() && i.Summary().Profile == p.Profile(doc) {
					c.listings[i.Slot].doc = docRef{p.number, doc}
				}
			}
		}
	}
	for agent := range c.table.Agents() {
		c.list(replica.AgentID(agent), now)
	}
	if c.unindexed {
		return errors.New("a card is missing from the index")
	}
	return nil
}

// Failing returns what [Catalog.SetFailing] took last.
func (c *Catalog) Failing() map[record.Key]bool { return c.failing }

// SetFailing has these instances called down, whatever their records say. It writes.
func (c *Catalog) SetFailing(failing map[record.Key]bool) { c.failing = failing }

// Clashing lists the agents whose eligible instances are named differently, in order.
func (c *Catalog) Clashing() []string { return c.idsOf(c.clashing) }

// DriftSuspects lists the agents that have [Catalog.DriftPairs], in order.
func (c *Catalog) DriftSuspects() []string { return c.idsOf(c.suspects) }

// WithHidden lists the agents of which the policy hides an instance, in order.
func (c *Catalog) WithHidden() []string { return c.idsOf(c.hidden) }

func (c *Catalog) idsOf(agents agentSet) (ids []string) {
	for agent := range maps.Keys(agents) {
		ids = append(ids, c.table.AgentName(agent))
	}
	slices.Sort(ids)
	return ids
}
