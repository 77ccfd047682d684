package cardstore

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// Outages describes each region of which no node is in contact. If that is all
// the fleet but this node, and there is no other region, it says that.
func (v View) Outages() (outages []string) {
	s := v.store
	lastContact, heard := make(map[string]time.Time), make(map[string]bool)
	for _, peer := range s.Nodes() {
		switch {
		case peer.Self || peer.Node.GetLeft() || peer.Forgotten:
		case peer.InContact:
			heard[peer.Region] = true
		case peer.LastContact.After(lastContact[peer.Region]):
			lastContact[peer.Region] = peer.LastContact
		}
	}
	for _, region := range slices.Sorted(maps.Keys(lastContact)) {
		switch since := record.Stamp(lastContact[region]); {
		case region != s.cfg.Region && !heard[region]:
			outages = append(outages, fmt.Sprintf("region %s has been out of contact since %s", region, since))
		case len(heard) == 0:
			outages = append(outages, fmt.Sprintf("every other node of this region, %s, has been out of contact since %s", region, since))
		}
	}
	return outages
}

// CutOff reports whether most of the nodes that this one was recently in contact
// with are out of contact, leaving out the regions in skip. With no other node in
// contact, a loss of any age counts.
//
// A region has lost no more than it is short of its peak, so that pods which were
// killed and replaced do not add up.
func (s *Store) CutOff(skip []string) bool {
	peers, now := s.Peers(), s.cfg.Now()
	reached := 0
	for _, peer := range peers {
		if peer.InContact && !peer.Self {
			reached++
		}
	}
	lost := make(map[string]int)
	for _, peer := range peers {
		if !peer.InContact && !slices.Contains(skip, peer.Region) && (reached == 0 || now.Sub(peer.LastContact) < recentContact) {
			lost[peer.Region]++
		}
	}
	if reached == 0 {
		return len(lost) > 0
	}

	c := s.rlock()
	defer c.mu.RUnlock()
	missing := 0
	for region, nodes := range lost {
		missing += min(nodes, c.presence.Shortfall(region))
	}
	return missing > reached
}

// Isolated reports whether this node remembers no contact with another, not even one
// that has left or been revoked since.
func (s *Store) Isolated() bool {
	if len(s.Nodes()) > 1 {
		return false
	}
	c := s.rlock()
	defer c.mu.RUnlock()
	var nodes uint32
	for _, peak := range c.presence.Snapshot(c.now()).GetPeaks() {
		nodes += peak.GetNodes()
	}
	return nodes <= 1
}
