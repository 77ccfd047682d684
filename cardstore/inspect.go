package cardstore

import (
	"cmp"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// AgentFacts are all that the store holds on one agent, at one moment.
type AgentFacts struct {
	ID    string
	Now   time.Time
	Fleet *signing.Fleet

	// Instances are in order of preference. Returned is the one that the query returns, or nil.
	Instances []*Inspected
	Returned  *Inspected
	Drift     bool
	// Names has two of its instances' names, if they are not all the same name.
	Names []string

	// Cardless are its records of which no card is served, the latest first.
	Cardless []Provenance
	Purge    *Purge
	Refusals []Refused
	// Revocation is the latest that may concern its namespace.
	Revocation *record.Verified
	// Blocked is set if the policy shuts out its namespace.
	Blocked bool
	// Partner is nil unless its id names one of which there is a record.
	Partner *PartnerState
	// Peers are the names of the nodes that brought its records, by id.
	Peers map[string]string
}

// An Inspected is an instance with what its card says.
type Inspected struct {
	catalog.Instance
	// Facts may be those of a replica, whose hosts differ.
	Facts      *agentcard.Facts
	Relevance  Relevance
	Provenance Provenance
}

// A Provenance says who signed a record, what it says and how it came here.
type Provenance struct {
	*replica.Publisher
	SignedAt time.Time
	State    peerv1.Instance_State
	// Retired is set if the fleet has moved on without it, and OverQuota if its card does not fit.
	Retired, OverQuota bool
	// NodeLeft is set if it is published, and counts as withdrawn because its node has left.
	NodeLeft bool
	// Arrival is nil for a record that was read from the disk.
	Arrival *Arrival
}

// Inspect gathers what explains the answer to a filter for NAMESPACE/NAME.
func (v View) Inspect(id string, f *catalog.Filter) (a *AgentFacts, err error) {
	s := v.store.newAgentSearch(f, nil)
	err = v.store.read(func(r *reading) (err error) {
		a = v.store.factsOf(r.contents, id)
		hits, err := s.matches(r, id, 1)
		if err != nil {
			return err
		}
		if a.Names, err = r.nameClash(id); err != nil {
			return err
		}
		refs, pairs := make([]cardRef, len(a.Instances)), r.driftPairs(id)
		for n, i := range a.Instances {
			if refs[n] = r.refer(&i.Instance); len(hits) > 0 && hits[0].Record == i.Record {
				a.Returned = i
			}
		}
		r.unlock()
		if a.Drift, err = v.store.drift(r, pairs, nil); err != nil {
			return err
		}
		return r.describe(a.Instances, refs, &s)
	})
	return a, err
}

// describe reads one card for each profile.
func (r *reading) describe(instances []*Inspected, refs []cardRef, s *search) error {
	described := make(map[uint64]*Inspected)
	for n, i := range instances {
		if like := described[i.Profile]; like != nil {
			i.Facts, i.Relevance = like.Facts, like.Relevance
			continue
		}
		if err := r.verifyFirstUse(refs[n : n+1]); err != nil {
			return err
		}
		card, err := r.card(refs[n])
		if err != nil {
			return err
		}
		i.Facts, described[i.Profile] = card.Facts(), i
		if i.Relevance, err = s.judge(r, refs[n]); err != nil {
			return err
		}
	}
	return nil
}

// factsOf gathers what needs no card. It needs the lock.
func (s *Store) factsOf(c *contents, id string) *AgentFacts {
	now := c.now()
	a := &AgentFacts{
		ID: id, Now: now, Fleet: s.cfg.Fleet, Purge: s.purges.of(id), Refusals: s.refusals.of(id, c.table, now),
		Revocation: c.latestRevocation(record.NamespaceOf(id)), Peers: make(map[string]string),
		Blocked: record.Blocks(record.RulesIn(c.table.Resident(record.PolicyKey())), record.NamespaceOf(id)),
	}
	if partner := record.PartnerOf(id); partner != "" {
		a.Partner, a.Revocation = c.partnerState(partner), nil
	}
	notePeer := func(id string) {
		if r := c.table.Resident(record.NodeKey(id)); r != nil {
			a.Peers[id] = r.GetNode().GetName()
		}
	}
	provenance := func(i replica.Instance) Provenance {
		arrival := c.arrivals[i.Slot]
		if arrival != nil {
			notePeer(arrival.Peer)
		}
		return Provenance{Publisher: i.Publisher(), SignedAt: time.UnixMilli(i.SignedAt()), State: i.State(), Retired: i.Retired(), Arrival: arrival}
	}

	for _, listed := range c.catalog.Instances(id) {
		i, _ := c.table.InstanceByID(listed.Record)
		a.Instances = append(a.Instances, &Inspected{Instance: listed, Provenance: provenance(i)})
	}
	for i := range c.table.InstancesOf(c.table.Agent(id)) {
		if !c.catalog.Lists(i) {
			p := provenance(i)
			p.NodeLeft = i.NodeLeft(c.presence)
			p.OverQuota = !p.NodeLeft && i.CardID() != 0 && i.Holding() == replica.OverQuota
			a.Cardless = append(a.Cardless, p)
		}
	}
	slices.SortFunc(a.Cardless, func(x, y Provenance) int { return cmp.Or(y.SignedAt.Compare(x.SignedAt), cmp.Compare(x.Node, y.Node)) })
	for _, r := range a.Refusals {
		notePeer(r.Peer)
	}
	return a
}

// latestRevocation returns the revocation of a namespace, or else the latest of
// a key, which does not say whose the key was. It is nil if there is neither.
func (c *contents) latestRevocation(namespace string) (latest *record.Verified) {
	if r := c.table.Resident(record.RevocationKey(&peerv1.Revocation{Namespace: namespace})); r != nil {
		return r
	}
	for r := range c.table.Residents(peerv1.Kind_KIND_REVOCATION) {
		if r.GetRevocation().GetKeyId() != "" && (latest == nil || r.Time().After(latest.Time())) {
			latest = r
		}
	}
	return latest
}

// Similar lists some agents whose names are like a name: this fleet's, and those of one partner if that is named.
func (v View) Similar(name, partner string) (ids []string, err error) {
	err = v.store.read(func(r *reading) (err error) {
		ids, err = r.catalog.Similar(name, partner, r)
		return err
	})
	return ids, err
}
