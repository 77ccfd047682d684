package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// An Agent is one agent with all its instances.
type Agent struct {
	Best Match
	// Instances are in order of preference, and end with those that the policy hides.
	Instances []Instance
	// Drift is set when up instances share a version, yet their cards differ in
	// more than their hosts.
	Drift bool
}

// Get returns an agent, whatever its status.
func (v View) Get(id string) (agent Agent, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) (err error) {
		instances := slices.DeleteFunc(r.catalog.Instances(best.Agent), func(i catalog.Instance) bool { return i.Exclusion == catalog.ForeignLoopback || i.Forgotten })
		refs, pairs := r.referVisible(instances), r.driftPairs(best.Agent)
		if agent.Best, err = v.withCard(r, best); err == nil {
			agent.Instances, err = r.withEndpoints(instances, refs)
		}
		if err == nil {
			agent.Drift, err = v.store.drift(r, pairs, nil)
		}
		return err
	})
	return agent, err
}

// Best returns an agent's best instance, whatever its status.
func (v View) Best(id string) (match Match, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) (err error) {
		match, err = v.withCard(r, best)
		return err
	})
	return match, err
}

// Original returns the author's bytes of an agent's best card.
func (v View) Original(id string) (original []byte, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		r.unlock()
		p, err := r.proof(&best.Instance)
		if err != nil {
			return err
		}
		whole, err := r.verify(p, &best.Instance)
		if err == nil {
			original = whole.Card.Original
		}
		return err
	})
	return original, err
}

// Matches returns an agent once for each different card that meets the query, the
// best first.
func (v View) Matches(id string, q catalog.Query) (matches []Match, err error) {
	f, err := v.Compile(q)
	if err != nil {
		return nil, err
	}
	s := v.store.newAgentSearch(f.For(id), nil)
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		hits, err := s.matches(r, best.Agent, maxMatches)
		if err == nil {
			matches, err = v.withCards(r, hits, &s)
		}
		return err
	})
	return matches, err
}

// Card returns the agent's card with this Ref or Hash, while any instance has it.
func (v View) Card(id, name string) (card *catalog.Card, err error) {
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		hit, ok := r.catalog.WithCardNamed(best.Agent, name)
		if ok {
			match, err := v.withCard(r, hit)
			if card = match.Card; err != nil || card.Ref == name || card.Hash == name {
				return err
			}
		}
		return fault.Errorf(fault.ErrNotFound, "that card of %s is no longer published: look the agent up again", best.Agent)
	})
	return card, err
}

// readAgent runs f if the agent has an eligible instance, and otherwise says why not.
func (v View) readAgent(id string, f func(r *reading, best catalog.Hit) error) error {
	namespace, name, err := record.ParseAgent(id)
	if err != nil {
		return err
	}
	id = namespace + "/" + name
	return v.store.read(func(r *reading) error {
		if best, ok := r.catalog.Best(id); ok {
			return f(r, best)
		}
		if err := r.checkPartner(record.PartnerOf(id), fault.ErrNotFound); err != nil {
			return err
		}
		return notFound(id, r.catalog.Instances(id))
	})
}

func notFound(id string, instances []catalog.Instance) error {
	some := func(exclusion catalog.Exclusion) bool {
		return slices.ContainsFunc(instances, func(i catalog.Instance) bool { return i.Exclusion == exclusion })
	}
	switch {
	case len(instances) == 0:
		return fault.Errorf(fault.ErrNotFound, "this node knows no agent %.200s: `a2a-node why` may say why, and `a2a-node find` lists those that it does", id)
	case some(catalog.Hidden):
		return fault.Errorf(fault.ErrNotFound, "the fleet's policy hides %s: `a2a-node policy show` prints it", id)
	case some(catalog.ForeignLoopback):
		return fault.Errorf(fault.ErrNotFound, "%s has endpoints only on another machine's loopback: its card needs another address, or its --card a --public-url", id)
	}
	return fault.Errorf(fault.ErrNotFound, "%s is left only on dead nodes, which had been passed over for live ones: publish it again", id)
}
