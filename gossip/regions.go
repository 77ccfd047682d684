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
// The rule holds between connected components of regions, not names: sites that share a
// region's name but cannot reach each other each keep links of their own.
func (p *plan) planFar(lg *linkGraph) {
	if !lg.stays(lg.self) {
		return
	}
	component := lg.regionComponent(lg.self)
	p.farShare = 1 / float64(len(component))

	var outgoing []interRegionLink
	linked := make(map[string]int) // by region
	for from := range component {
		for _, link := range lg.record(from).GetLinks() {
			if to := incarnationOf(link); !component[to] && lg.stays(to) && lg.lists(to, from) {
				outgoing = append(outgoing, newInterRegionLink(from, to))
				linked[lg.record(to).GetRegion()]++
			}
		}
	}
	slices.SortFunc(outgoing, func(a, b interRegionLink) int { return bytes.Compare(a.hash[:], b.hash[:]) })

	own := 0
	for i, x := range outgoing {
		if x.from != lg.self {
			continue
		}
		own++
		if linked[lg.record(x.to).GetRegion()] > regionLinks && countInto(outgoing[:i], lg.regionComponent(x.to)) >= regionLinks {
			p.surplus = append(p.surplus, x.to)
		}
	}
	if own >= maxFarLinks {
		return
	}

	p.far = make(map[string][]string)
	for peer := range lg.contact {
		node := lg.record(peer)
		region := node.GetRegion()
		if node.GetReachable() && lg.stays(peer) && region != lg.own.GetRegion() && linked[region] < regionLinks && !lg.lists(lg.self, peer) {
			p.far[region] = append(p.far[region], node.GetAddress())
		}
	}
	p.farFirst = make(map[string]bool)
	for region := range p.far {
		p.farFirst[region] = lg.dialsFirst(component, region, regionLinks-linked[region])
	}
}

// dialsFirst reports whether this node is among those of its region component that should
// dial the missing links to a region. A far link takes seconds to open and be heard of, so
// if all tried, most of their links would be closed again as surplus.
//
// Of two regions the one whose name sorts first dials, or else one that cannot be
// dialled. Its nodes rank themselves by hash, those without such a link first.
func (lg *linkGraph) dialsFirst(component map[incarnation]bool, region string, lacking int) bool {
	if lg.own.GetReachable() && region < lg.own.GetRegion() {
		return false
	}
	rank := func(p incarnation) []byte {
		hash := sha256.Sum256([]byte(p.id + " " + region))
		if slices.ContainsFunc(lg.record(p).GetLinks(), func(l *peerv1.Neighbour) bool { return lg.nodes[l.GetId()].Region == region }) {
			return append([]byte{1}, hash[:]...)
		}
		return append([]byte{0}, hash[:]...)
	}
	own, ahead := rank(lg.self), 0
	for p := range component {
		if bytes.Compare(rank(p), own) < 0 {
			ahead++
		}
	}
	return ahead < lacking
}

// An interRegionLink is a link that leaves this node's region component.
type interRegionLink struct {
	from, to incarnation
	hash     [sha256.Size]byte
}

func newInterRegionLink(from, to incarnation) interRegionLink {
	return interRegionLink{from, to, sha256.Sum256([]byte(min(from.id, to.id) + " " + max(from.id, to.id)))}
}

func countInto(outgoing []interRegionLink, component map[incarnation]bool) (n int) {
	for _, x := range outgoing {
		if component[x.to] {
			n++
		}
	}
	return n
}
