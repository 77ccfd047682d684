package presence

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// CountInContact counts the nodes in contact, this one included.
func (p *State) CountInContact() int { return len(p.contact) }

// Isolated reports whether this node remembers no contact with another, not even one
// that has left or been revoked since.
func (p *State) Isolated() bool {
	var peaks uint32
	for _, peak := range p.peaks {
		peaks += peak.GetNodes()
	}
	known := len(p.contact)
	for node := range p.lastContact {
		if record.PartnerOf(node) == "" {
			known++
		}
	}
	return peaks <= 1 && known <= 1
}

// RecentLosses returns the lost nodes that count toward this one being cut off. With no
// other node in contact, a loss of any age counts.
func (p *State) RecentLosses(lost []Lost, now time.Time) []Lost {
	return slices.DeleteFunc(slices.Clone(lost), func(l Lost) bool {
		return !p.mayBeRunning(l) || len(p.contact) > 1 && p.OutOfContactFor(l, now) >= recentContact
	})
}

// CutOff reports whether these losses are most of the nodes that this one was in contact with.
func (p *State) CutOff(losses []Lost) bool {
	if len(p.contact) <= 1 {
		return len(losses) > 0
	}
	seen, _ := p.countMissing(losses)
	return seen >= len(p.contact)
}

// CountMissing estimates how many of the lost nodes could be running on the other side of
// a partition. Pods that were killed and replaced do not add up:
//
//   - Of those that this node has seen, a region misses no more than its shortfall.
//   - Of the rest, it takes the largest group that their records link. Nodes that
//     die in turn make none, since each survivor drops its link.
func (p *State) CountMissing(lost []Lost) int {
	seen, unseen := p.countMissing(lost)
	return seen + unseen
}

func (p *State) countMissing(lost []Lost) (seen, unseen int) {
	byRegion := make(map[string]int)
	var strangers []record.Peer
	for _, l := range lost {
		switch {
		case !p.mayBeRunning(l):
		case p.lastContact[l.ID] != 0:
			byRegion[l.Node.GetRegion()]++
		default:
			strangers = append(strangers, record.Peer{ID: l.ID, Node: l.Node})
		}
	}
	for region, nodes := range byRegion {
		// The region's peak, less those that have gone for good and those in contact.
		shortfall := int(sizeOf(p.peaks[region])) - int(p.regions[region])
		seen += max(0, min(nodes, shortfall))
	}
	return seen, largestLinkedGroup(strangers)
}

func (p *State) mayBeRunning(l Lost) bool {
	return l.Node != nil && !l.Node.GetLeft() && !p.forgotten[l.ID]
}

// largestLinkedGroup returns the most nodes that their own records link together.
func largestLinkedGroup(nodes []record.Peer) (largest int) {
	links := record.Links(nodes)
	for _, first := range nodes {
		size := 0
		for group := []string{first.ID}; len(group) > 0; group = group[1:] {
			if next, unvisited := links[group[0]]; unvisited || size == 0 {
				size, group = size+1, append(group, next...)
				delete(links, group[0])
			}
		}
		largest = max(largest, size)
	}
	return largest
}
