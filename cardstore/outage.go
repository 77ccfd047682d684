package cardstore

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Outages describes each region of which no node is in contact. If that is all
// the fleet but this node, and there is no other region, it says that.
func (s *Store) Outages() (outages []string) {
	lastContact, heard := make(map[string]time.Time), make(map[string]bool)
	for _, peer := range s.Nodes() {
		switch {
		case peer.Self || peer.Node.GetLeft():
		case peer.InContact:
			heard[peer.Region] = true
		case peer.LastContact.After(lastContact[peer.Region]):
			lastContact[peer.Region] = peer.LastContact
		}
	}
	for _, region := range slices.Sorted(maps.Keys(lastContact)) {
		switch since := stamp(lastContact[region]); {
		case region != s.region && !heard[region]:
			outages = append(outages, fmt.Sprintf("region %s has been out of contact since %s", region, since))
		case len(heard) == 0:
			outages = append(outages, fmt.Sprintf("every other node of this region, %s, has been out of contact since %s", region, since))
		}
	}
	return outages
}
