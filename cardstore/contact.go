package cardstore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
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
		var changed map[string]bool
		c.turn(func() {
			changed = c.presence.SetContact(self, contact, c.now())
			c.forgetPassedOver(c.now())
		})
		// Each agent once, however many of its replicas have come or gone.
		var agents []replica.AgentID
		for i := range c.table.InstancesBy(func(p *replica.Publisher) bool { return changed[p.Node] }) {
			agents = append(agents, i.AgentID())
		}
		slices.Sort(agents)
		inTurns(c, slices.Compact(agents), c.catalog.Touch)
		c.unbalanced = true
	})
}

func (c *contents) forgetPassedOver(now time.Time) {
	c.presence.ForgetPassedOver(now, func(key record.Key) bool {
		i, held := c.table.InstanceByKey(key)
		return held && record.IsPublished(i.State())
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

// Peers lists the nodes that have not left, this one included, by region and name.
func (s *Store) Peers() []record.Peer {
	peers := slices.DeleteFunc(s.Nodes(), func(peer record.Peer) bool { return peer.Node.GetLeft() })
	slices.SortFunc(peers, func(a, b record.Peer) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return peers
}

// Nodes lists the nodes that are remembered, in no order.
func (s *Store) Nodes() (peers []record.Peer) {
	c := s.rlock()
	defer c.mu.RUnlock()
	for r := range c.table.Residents(peerv1.Kind_KIND_NODE) {
		id, node := r.Key.Node, r.GetNode()
		peer := record.Peer{
			ID: id, Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(),
			InContact: c.presence.InContact(id), Self: id == c.presence.Self(), Node: node,
		}
		if !peer.InContact {
			peer.LastContact = time.UnixMilli(cmp.Or(c.presence.LastContact(id), r.GetSignedAt()))
		}
		peers = append(peers, peer)
	}
	return peers
}

// NodesVersion changes whenever [Store.Nodes] does, other than by the admission of a node
// record or by [Store.SetContact]. It takes constant time.
func (s *Store) NodesVersion() uint64 {
	c := s.rlock()
	defer c.mu.RUnlock()
	return c.nodesVersion()
}

func (c *contents) nodesVersion() uint64 { return c.firstNodesVersion + c.table.NodesRemoved() }
