package cardstore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// presence is who is in contact now, and what is remembered of who was.
type presence struct {
	self        string
	contact     map[string]string // node id to region
	regions     map[string]uint32 // nodes in contact
	lastContact map[string]int64  // of nodes out of contact
	peaks       map[string]*peerv1.Peak
	passedOver  map[Key]int64 // when; see passedover.go
	synced      bool
	saved       time.Time
}

func restorePresence(stored *peerv1.Presence) presence {
	p := presence{lastContact: make(map[string]int64), peaks: make(map[string]*peerv1.Peak), synced: stored.GetSynced()}
	maps.Copy(p.lastContact, stored.GetLastContact())
	maps.Copy(p.peaks, stored.GetPeaks())
	p.passedOver = make(map[Key]int64)
	for _, instance := range stored.GetPassedOver() {
		p.passedOver[InstanceKey(instance.GetNode(), instance.GetName())] = instance.GetAt()
	}
	return p
}

func (p *presence) snapshot(now time.Time) *peerv1.Presence {
	stored := &peerv1.Presence{LastContact: maps.Clone(p.lastContact), Peaks: maps.Clone(p.peaks), Synced: p.synced}
	for node := range p.contact {
		stored.LastContact[node] = now.UnixMilli()
	}
	for key, at := range p.passedOver {
		stored.PassedOver = append(stored.PassedOver, &peerv1.PassedOver{Node: key.Node, Name: key.Name, At: at})
	}
	return stored
}

func (p *presence) inContact(node string) bool {
	_, ok := p.contact[node]
	return ok
}

// mostlyInContact reports whether over half of the most nodes seen in contact in
// a region are in contact now. If so, one that is missing is dead and not cut off.
func (p *presence) mostlyInContact(region string) bool {
	return 2*p.regions[region] > p.peaks[region].GetNodes()
}

// lastSeen is when the record's node was last in contact, or else when it signed.
func (p *presence) lastSeen(record *Record) time.Time {
	if at, ok := p.lastContact[record.Key.Node]; ok {
		return time.UnixMilli(at)
	}
	return record.Time()
}

func (p *presence) notePeaks(now time.Time) {
	for region, nodes := range p.regions {
		peak := p.peaks[region]
		if nodes >= peak.GetNodes() || now.Sub(time.UnixMilli(peak.GetAt())) >= retention {
			p.peaks[region] = &peerv1.Peak{Nodes: nodes, At: now.UnixMilli()}
		}
	}
}

func (p *presence) prune(t *table, now time.Time) {
	p.notePeaks(now)
	p.prunePassedOver(t, now)
	maps.DeleteFunc(p.lastContact, func(node string, _ int64) bool { return t.byNode[node] == nil })
	maps.DeleteFunc(p.peaks, func(_ string, peak *peerv1.Peak) bool {
		return now.Sub(time.UnixMilli(peak.GetAt())) >= retention
	})
}

// SetContact says which nodes are in contact, this one apart, by id and with
// their region where it is known. The store keeps the map.
func (s *Store) SetContact(self string, contact map[string]string) {
	now := s.now()
	if contact == nil {
		contact = make(map[string]string)
	}
	contact[self] = s.region
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.presence
	if p.self == self && maps.Equal(p.contact, contact) {
		return
	}

	for node := range p.contact {
		if _, still := contact[node]; !still {
			p.lastContact[node] = now.UnixMilli()
			s.touchNode(node)
		}
	}
	regions := make(map[string]uint32)
	for node, region := range contact {
		regions[region]++
		if !p.inContact(node) {
			delete(p.lastContact, node)
			s.touchNode(node)
			for key := range s.table.byNode[node] {
				delete(p.passedOver, key)
			}
		}
	}
	p.self, p.contact, p.regions = self, contact, regions
	p.notePeaks(now)
	s.dirty.presence = true
	s.wakeWriter()
	s.refresh(now)
}

func (s *Store) touchNode(node string) {
	for _, record := range s.table.byNode[node] {
		s.touch(record)
	}
}

// Synced reports whether this data folder has had its first sync.
func (s *Store) Synced() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.presence.synced
}

// SetSynced notes, for good, that the first sync is done.
func (s *Store) SetSynced() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.presence.synced, s.dirty.presence = true, true
	s.wakeWriter()
}

// A Peer is a node of the fleet, as this node knows it.
type Peer struct {
	ID, Name, Region, Address string
	InContact, Self           bool
	// LastContact is set when the node is out of contact.
	LastContact time.Time
	// Node is what it last said of itself.
	Node *peerv1.Node
}

// Peers lists the nodes that have not left, this one included, by region and name.
func (s *Store) Peers() []Peer {
	peers := slices.DeleteFunc(s.Nodes(), func(peer Peer) bool { return peer.Node.GetLeft() })
	slices.SortFunc(peers, func(a, b Peer) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return peers
}

// Nodes lists the nodes that are remembered, in no order.
func (s *Store) Nodes() []Peer {
	s.mu.RLock()
	defer s.mu.RUnlock()
	peers := make([]Peer, 0, len(s.table.byNode))
	for id, records := range s.table.byNode {
		record := records[NodeKey(id)]
		if record == nil || s.leases.isRetired(record) {
			continue
		}
		node := record.GetNode()
		peer := Peer{
			ID: id, Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(),
			InContact: s.presence.inContact(id), Self: id == s.presence.self, Node: node,
		}
		if !peer.InContact {
			peer.LastContact = s.presence.lastSeen(record)
		}
		peers = append(peers, peer)
	}
	return peers
}
