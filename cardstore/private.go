package cardstore

import (
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A private instance is stored, and handed to listeners and peers, only as it was sealed. What a node of its
// audience reads of it is in the index alone.

// Keys is the audiences' keys that this node holds, which the store saves. [Store.UnsealAwaiting] must follow an addition.
func (s *Store) Keys() *audience.Ring { return &s.keys }

// AwaitedKeys lists, in no order, the keys of the private instances that are held and have not been read, by their namespace.
// Those that the policy's handles need are under "".
func (s *Store) AwaitedKeys() map[string][]audience.Ref {
	c := s.rlock()
	defer c.mu.RUnlock()
	keys := c.table.AwaitedKeys()
	for _, key := range handleKeys(record.RulesIn(c.table.Resident(record.PolicyKey()))) {
		if s.keys.Find(key) == nil {
			keys[""] = append(keys[""], key)
		}
	}
	return keys
}

// Privacy describes the private instances that are held.
func (v View) Privacy() catalog.Privacy {
	c := v.store.rlock()
	defer c.mu.RUnlock()
	return c.catalog.Privacy()
}

// HasPublic reports whether a record that all nodes can read names an agent, if only to withdraw it.
func (s *Store) HasPublic(agent string) bool {
	c := s.rlock()
	defer c.mu.RUnlock()
	for i := range c.table.InstancesOf(c.table.Agent(agent)) {
		if !i.Private() {
			return true
		}
	}
	return false
}

// AudienceOf returns that of an agent which is private on some node, whether or not it is served, or was when it
// was last heard of and has not been withdrawn.
func (s *Store) AudienceOf(agent string) (members audience.Audience) {
	c := s.rlock()
	defer c.mu.RUnlock()
	var latest int64
	for i := range c.table.InstancesOf(c.table.Agent(agent)) {
		switch {
		case i.Private() && i.Standing() && !i.NodeLeft(c.presence):
			return i.KeyRef().Audience
		case i.SignedAt() < latest:
		case i.State() == peerv1.Instance_STATE_WITHDRAWN:
			latest, members = i.SignedAt(), audience.Public
		default:
			latest, members = i.SignedAt(), i.KeyRef().Audience
		}
	}
	return members
}

// UnsealAwaiting passes the instances whose keys have arrived through the gate again.
func (s *Store) UnsealAwaiting() {
	arrived := make(map[audience.Ref]bool)
	for _, key := range slices.Concat(slices.Collect(maps.Values(s.AwaitedKeys()))...) {
		if s.keys.Find(key) != nil {
			arrived[key] = true
		}
	}
	if len(arrived) == 0 {
		return
	}
	var ids []record.ID
	c := s.rlock()
	for i := range c.table.Awaiting(arrived) {
		ids = append(ids, i.ID())
	}
	c.mu.RUnlock()

	for some := range slices.Chunk(ids, chunkSize) {
		var records []*record.Unverified
		for _, id := range some {
			if r := s.RecordByID(id); r != nil {
				records = append(records, &r.Unverified)
			}
		}
		for chunk := range chunks(records) {
			s.readmit(chunk)
		}
	}
}

func (s *Store) readmit(records []*record.Unverified) {
	entrants := s.verifyAll(s.contents.Load(), records, nil)
	s.change(func(c *contents) {
		s.merge(c, slices.DeleteFunc(entrants, func(e *entrant) bool { return e.err != nil || !c.table.Has(e.ID) }), nil, asAccepted)
		c.mergePartsSoon(len(records))
	})
}

// unseal reads a private entrant, if its key is held. Nobody is blamed for one that cannot be read,
// which stays sealed as it is on the nodes that passed it on.
func (e *entrant) unseal(keys *audience.Ring) {
	key := keys.Find(e.Seal.Ref)
	if e.keyTried = key != nil; e.keyTried {
		if open, err := e.Unseal(key); err == nil {
			e.Verified = open
		}
	}
}

// unseals reports whether an entrant is the record of an instance that awaits its key, and has had that.
func (c *contents) unseals(e *entrant) bool {
	i, held := c.table.InstanceByID(e.ID)
	return held && i.AwaitsKey() && e.keyTried
}

// Unsealed returns a record as this node reads it. r may be nil.
func (s *Store) Unsealed(r *record.Verified) *record.Verified { return unsealed(r, &s.keys) }

func unsealed(r *record.Verified, keys *audience.Ring) *record.Verified {
	if r == nil || !r.IsSealed() {
		return r
	}
	e := entrant{Verified: r}
	e.unseal(keys)
	return e.Verified
}

// putKeys adds the keys to a batch unless the file has them, and returns their version. It needs diskMu.
func (s *Store) putKeys(b *boltstore.Batch) (version uint64) {
	if version = s.keys.Version(); version != s.savedKeys {
		b.Put(metaBucket, []byte(keysKey), withChecksum(s.keys.Encode()))
	}
	return version
}

func (s *Store) readKeys(db *boltstore.DB) error {
	return db.View(func(rows *boltstore.Reader) error {
		row := rows.Get(metaBucket, []byte(keysKey))
		if row == nil {
			return nil
		}
		if data, err := withoutChecksum(row); err != nil || s.keys.Load(data) != nil {
			return damaged("its keys of private cards have changed on disk")
		}
		s.savedKeys = s.keys.Version()
		return nil
	})
}
