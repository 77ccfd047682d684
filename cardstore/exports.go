package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// A PublicInstance is what a gateway needs to know of an instance of this fleet that is not private.
type PublicInstance struct {
	ID  record.ID
	Key record.Key
	// Hidden is set if it is published, and the policy hides it.
	Published, Hidden bool
}

// PublicInstances lists, in no order, those of some agents whose leases run.
func (s *Store) PublicInstances(chosen func(agent string) bool) (instances []PublicInstance) {
	c := s.rlock()
	defer c.mu.RUnlock()
	now := c.now().UnixMilli()
	for i := range c.table.Instances {
		if isPassedOn(i, now) && chosen(i.Agent()) {
			instances = append(instances, c.publicInstance(i))
		}
	}
	return instances
}

// PublicInstance is one of [Store.PublicInstances], by its record's id.
func (s *Store) PublicInstance(id record.ID) (_ PublicInstance, held bool) {
	c := s.rlock()
	defer c.mu.RUnlock()
	if i, held := c.table.InstanceByID(id); held && isPassedOn(i, c.now().UnixMilli()) {
		return c.publicInstance(i), true
	}
	return PublicInstance{}, false
}

func isPassedOn(i replica.Instance, now int64) bool {
	return !i.Private() && i.Publisher().Signer.Imported == nil && !i.Retired() && i.Version().ExpiresAt > now
}

func (c *contents) publicInstance(i replica.Instance) PublicInstance {
	published := record.IsPublished(i.State())
	return PublicInstance{ID: i.ID(), Key: i.Key(), Published: published, Hidden: published && c.catalog.IsHidden(i)}
}

// InContact returns those of some nodes that are in contact.
func (s *Store) InContact(nodes []string) []string {
	c := s.rlock()
	defer c.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !c.presence.InContact(node) })
}

// PublishedBy returns the keys of a partner's instances that are published, by id, all as the partner names them.
func (s *Store) PublishedBy(p *record.Partner) map[record.ID]record.Key {
	c := s.rlock()
	defer c.mu.RUnlock()
	keys := make(map[record.ID]record.Key)
	for i := range c.table.InstancesBy(func(by *replica.Publisher) bool { return p.Owns(by.Signer) }) {
		if key := i.Key(); i.Standing() {
			keys[p.SwapID(i.ID())] = record.InstanceKey(record.OriginalID(key.Node), key.Name)
		}
	}
	return keys
}
