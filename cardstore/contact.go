package cardstore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// SetContact says which nodes are in contact, this one apart, by id and with
// their region where it is known. The store keeps the map.
func (s *Store) SetContact(self string, contact map[string]string) {
	if contact == nil {
		contact = make(map[string]string)
	}
	contact[self] = s.cfg.Region
	c := s.rlock()
	same := c.presence.Has(self, contact)
	if c.mu.RUnlock(); same {
		return
	}
	s.change(func(c *contents) {
		c.turn(func() {
			for node := range c.presence.SetContact(self, contact, c.now()) {
				c.noteNodeChanged(node)
			}
			c.forgetPassedOver(c.now())
		})
		c.unbalanced = true
	})
}

// SetRoundTrips says how far other regions are, in milliseconds by name. The store keeps the map.
func (s *Store) SetRoundTrips(millis map[string]uint32) {
	s.change(func(c *contents) {
		s.roundTrips = millis
		c.turn(func() { c.catalog.SetRoundTrips(millis) })
		c.touch(c.catalog.InSeveralFarRegions())
	})
}

// noteNodeChanged has a node's agents worked out again before this change ends.
func (c *contents) noteNodeChanged(node string) {
	if c.changedNodes == nil {
		c.changedNodes = make(map[string]bool)
	}
	c.changedNodes[node] = true
}

// touchChangedNodes works out the agents of the nodes that have come, gone, left or been forgotten.
func (c *contents) touchChangedNodes() {
	for node := range c.table.TakeLeftChanged() {
		c.noteNodeChanged(node)
	}
	changed, now := c.changedNodes, c.now()
	if c.changedNodes = nil; changed == nil {
		return
	}
	// By agent, so that each is listed once, however many of its replicas have changed.
	instances := slices.SortedFunc(c.table.InstancesBy(func(p *replica.Publisher) bool { return changed[p.Node] }),
		func(a, b replica.Instance) int { return cmp.Compare(a.AgentID(), b.AgentID()) })
	inTurns(c, instances, func(i replica.Instance) { c.catalog.TouchForNode(i, now) })
}

// noteSignOfLife follows the admission of news from a peer. It is part of a turn.
func (s *Store) noteSignOfLife(c *contents, r *record.Verified, now time.Time) {
	if (r.Published() || r.GetNode() != nil) && c.presence.Remember(r.Key.Node) {
		c.noteNodeChanged(r.Key.Node)
	}
	// A first sync brings the cards of nodes that have just died too, and their records with them.
	switch isFirstSync := !s.Synced(); {
	case r.Imported != nil: // Only a gateway's word puts it in contact.
	case r.Published() && (!isFirstSync || c.isJoining(r.Key.Node)):
		c.presence.NoteArrival(r.Key.Node, r.ID, r.Time(), now)
	case r.GetNode() != nil && isFirstSync && !c.isJoining(r.Key.Node):
		c.presence.DropFreshOf(r.Key.Node)
		c.noteNodeChanged(r.Key.Node)
	}
}

// isJoining reports whether no record says that a node has had a link since its start. The lack of
// one says nothing in a store that does not gossip, which lacks its own too.
func (c *contents) isJoining(node string) bool {
	if held := c.table.Resident(record.NodeKey(node)); held != nil {
		return record.IsOpening(held.GetNode())
	}
	return c.table.Resident(record.NodeKey(c.presence.Self())) != nil
}

// expireFresh has the instances that were just signed follow their nodes' contact again.
func (c *contents) expireFresh(now time.Time) {
	inTurns(c, c.presence.ExpiredFresh(now), func(fresh presence.FreshInstance) {
		c.presence.DropFresh(fresh)
		if i, held := c.table.InstanceByID(fresh.ID); held {
			c.catalog.Touch(i.AgentID())
		}
	})
}

func (c *contents) forgetPassedOver(now time.Time) {
	c.presence.ForgetPassedOver(now, func(key record.Key) bool {
		_, published := c.table.Published(key)
		return published
	})
}

// PassedOver lists the nodes whose instances of an agent are passed over in this
// node's region, for a withdrawal to name.
func (s *Store) PassedOver(id string) (nodes []string) {
	for _, i := range s.View(Caller{}).Instances(id) {
		if i.Exclusion == catalog.PassedOver && !i.Far && len(nodes) < maxPassedOver {
			nodes = append(nodes, i.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// SetFailing has lookups here call these instances down, whatever their records say.
// It is for a node that cannot sign. The store keeps the set.
func (s *Store) SetFailing(failing map[record.Key]bool) {
	c := s.rlock()
	same := maps.Equal(c.catalog.Failing(), failing)
	if c.mu.RUnlock(); same {
		return
	}
	s.change(func(c *contents) {
		var ids []string
		for _, keys := range []map[record.Key]bool{c.catalog.Failing(), failing} {
			for key := range keys {
				ids = append(ids, record.NamespaceOf(key.Node)+"/"+key.Name)
			}
		}
		c.turn(func() { c.catalog.SetFailing(failing) })
		c.touch(ids)
	})
}

// Synced reports whether this data folder has had its first sync, and has lost nothing since.
func (s *Store) Synced() bool { return s.synced.Load() }

// SetSynced notes that the first sync is done.
func (s *Store) SetSynced() {
	s.change(func(c *contents) {
		s.synced.Store(true)
		c.presence.MarkUnsaved()
	})
}

// Peers lists the nodes that have not left and are not forgotten, this one included, by region and name.
func (s *Store) Peers() []record.Peer {
	peers := slices.DeleteFunc(s.Nodes(), func(peer record.Peer) bool { return peer.Node.GetLeft() || peer.Forgotten })
	slices.SortFunc(peers, func(a, b record.Peer) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return peers
}

// Nodes lists the nodes whose records are held and not retired, in no order.
func (s *Store) Nodes() []record.Peer {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.table.Nodes(c.presence)
}

// NodesVersion changes whenever [Store.Nodes] does, other than by the admission of a node
// record or by [Store.SetContact]. It takes constant time.
func (s *Store) NodesVersion() uint64 {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.nodesVersion()
}

func (c *contents) nodesVersion() uint64 {
	return c.firstNodesVersion + c.table.NodesRemoved() + c.presence.Forgettings()
}
