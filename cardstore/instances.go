package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// An Instance is one of an agent's, with where it is reached.
type Instance struct {
	catalog.Instance
	// URL is its first endpoint, and Ref names its card. Both are empty while the policy hides it.
	URL, Ref string
}

// referVisible is for [reading.withEndpoints], and needs the lock. Instances that are hidden come last.
func (r *reading) referVisible(instances []catalog.Instance) (refs []cardRef) {
	for i := 0; i < len(instances) && instances[i].Exclusion < catalog.Hidden; i++ {
		refs = append(refs, r.refer(&instances[i]))
	}
	return refs
}

// withEndpoints reads the cards of instances, one at a time.
func (r *reading) withEndpoints(instances []catalog.Instance, refs []cardRef) ([]Instance, error) {
	if err := r.verifyFirstUse(refs); err != nil {
		return nil, err
	}
	described := make([]Instance, len(instances))
	for i := range instances {
		described[i].Instance = instances[i]
	}
	var room []byte
	for i, ref := range refs {
		room = slices.Grow(room, int(ref.Size)+rowMargin)
		r.room = room
		card, err := r.card(ref)
		if err != nil {
			return nil, err
		}
		described[i].Ref = card.Ref
		if face := firstInterface(ref.Instance, card, noFilter); face != nil {
			described[i].URL = face.URL
		}
	}
	r.room = nil
	return described, nil
}

// Choose returns the instance of an agent that a filter picks, if it admits any.
func (v View) Choose(id string, f *catalog.Filter) (match Match, found bool, err error) {
	s := v.store.newAgentSearch(f.For(id), nil)
	err = v.readAgent(id, func(r *reading, best catalog.Hit) error {
		hits, err := s.matches(r, best.Agent, 1)
		if err != nil || len(hits) == 0 {
			return err
		}
		matches, err := v.withCards(r, hits, &s)
		if err == nil {
			match, found = matches[0], true
		}
		return err
	})
	return match, found, err
}

// InstanceOf returns an agent as one node publishes it, even if lookups would pass it over.
func (v View) InstanceOf(key record.Key) (match Match, found bool, err error) {
	err = v.store.read(func(r *reading) (err error) {
		i, held := r.table.Published(key)
		if found = held && i.Readable(); found {
			match, err = v.withCard(r, r.catalog.At(i))
		}
		return err
	})
	return match, found && match.Interface != nil, err
}

// Instances returns all of an agent's instances in order of preference, even those that
// no lookup here would return.
func (v View) Instances(id string) []catalog.Instance {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	return c.catalog.Instances(id)
}

// CountDraining counts a node's published instances that are draining and that are not: the one whose record
// has a name or a label, or all if that is empty. agent is the id of that one.
func (v View) CountDraining(node, name string) (draining, serving int, agent string) {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	for i := range c.table.InstancesBy(func(p *replica.Publisher) bool { return p.Node == node }) {
		if !record.IsPublished(i.State()) || name != "" && i.RecordKey().Name != name {
			continue
		}
		if name != "" {
			agent = i.Agent()
		}
		if i.Draining() {
			draining++
		} else {
			serving++
		}
	}
	return draining, serving, agent
}
