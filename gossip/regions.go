package gossip

import (
	"bytes"
	"crypto/sha256"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// planFar keeps regionLinks links between this region and each other. Any node
// may dial one. Of the links that both ends list, those with the lowest hash stay,
// and since every node ranks them alike, no two nodes each drop the link that the
// other relies on.
//
// The rule holds between islands, not names: sites that share a region's name but
// cannot reach each other each keep links of their own.
func (p *plan) planFar(c *chart) {
	if !c.stays(c.self) {
		return
	}
	home := c.island(c.self)
	p.farShare = 1 / float64(len(home))

	var crossings []crossing
	linked := make(map[string]int) // by region
	for from := range home {
		for _, link := range c.record(from).GetLinks() {
			if to := processOf(link); !home[to] && c.stays(to) && c.lists(to, from) {
				crossings = append(crossings, newCrossing(from, to))
				linked[c.record(to).GetRegion()]++
			}
		}
	}
	slices.SortFunc(crossings, func(a, b crossing) int { return bytes.Compare(a.hash[:], b.hash[:]) })

	own := 0
	for i, x := range crossings {
		if x.from != c.self {
			continue
		}
		own++
		if linked[c.record(x.to).GetRegion()] > regionLinks && countInto(crossings[:i], c.island(x.to)) >= regionLinks {
			p.surplus = append(p.surplus, x.to)
		}
	}
	if own >= maxFarLinks {
		return
	}

	p.far = make(map[string][]string)
	for peer := range c.contact {
		node := c.record(peer)
		region := node.GetRegion()
		if node.GetReachable() && c.stays(peer) && region != c.own.GetRegion() && linked[region] < regionLinks && !c.lists(c.self, peer) {
			p.far[region] = append(p.far[region], node.GetAddress())
		}
	}
	p.farFirst = make(map[string]bool)
	for region := range p.far {
		p.farFirst[region] = c.dialsFirst(home, region, regionLinks-linked[region])
	}
}

// dialsFirst reports whether this node is one of those at home that are to make the
// links that it lacks to a region. A far link takes seconds to open and be heard of,
// so if all tried, most of their links would be shed again.
//
// Of two regions the one whose name sorts first dials, or else one that cannot be
// dialled. Its nodes rank themselves by hash, those without such a link first.
func (c *chart) dialsFirst(home map[process]bool, region string, lacking int) bool {
	if c.own.GetReachable() && region < c.own.GetRegion() {
		return false
	}
	rank := func(p process) []byte {
		hash := sha256.Sum256([]byte(p.id + " " + region))
		if slices.ContainsFunc(c.record(p).GetLinks(), func(l *peerv1.Neighbour) bool { return c.nodes[l.GetId()].Region == region }) {
			return append([]byte{1}, hash[:]...)
		}
		return append([]byte{0}, hash[:]...)
	}
	own, ahead := rank(c.self), 0
	for p := range home {
		if bytes.Compare(rank(p), own) < 0 {
			ahead++
		}
	}
	return ahead < lacking
}

// A crossing is a link that leaves this node's island.
type crossing struct {
	from, to process
	hash     [sha256.Size]byte
}

func newCrossing(from, to process) crossing {
	return crossing{from, to, sha256.Sum256([]byte(min(from.id, to.id) + " " + max(from.id, to.id)))}
}

func countInto(crossings []crossing, island map[process]bool) (n int) {
	for _, x := range crossings {
		if island[x.to] {
			n++
		}
	}
	return n
}
