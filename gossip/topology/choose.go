package topology

import (
	"math/rand/v2"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Each of these draws a node that the caller finds usable, or returns nil. They draw at
// random, since a random graph stays connected through any few failures.

// Usable reports whether a node may be chosen.
type Usable func(*peerv1.Node) bool

// ChooseIn draws a node in contact from a region.
func (g *Graph) ChooseIn(region string, random *rand.Rand, usable Usable) *peerv1.Node {
	number, known := g.index.regions[region]
	if !known || int(number) >= len(g.regions) {
		return nil
	}
	return g.choose(g.regions[number], random, func(m *member) bool { return m.inContact && usable(m.Node) })
}

// ChooseFor draws a node that could mend a shortage, if possible one with no such link yet.
func (g *Graph) ChooseFor(s Shortage, random *rand.Rand, usable Usable) *peerv1.Node {
	fits := func(m *member) bool { return m.component == s.component && usable(m.Node) }
	r := g.regions[s.region]
	if node := g.choose(r, random, func(m *member) bool { return !slices.Contains(s.bridged, m.number) && fits(m) }); node != nil {
		return node
	}
	return g.choose(r, random, fits)
}

// Losses lists, as shortages of one link, this node's region if it has nodes out of contact, and
// each other region that has no other nodes.
func (g *Graph) Losses() (losses []Shortage) {
	for number, r := range g.regions {
		if r.census.Lost > 0 && (r.census.InContact == 0 || r == g.ownRegion()) {
			losses = append(losses, Shortage{Region: r.name, Lacking: 1, region: int32(number)})
		}
	}
	return losses
}

// ChooseLost draws a node out of contact for one of [Graph.Losses]. Half the time
// it is one of those lost last, so that dead pods do not take all the dials.
func (g *Graph) ChooseLost(s Shortage, random *rand.Rand, usable Usable) *peerv1.Node {
	r := g.regions[s.region]
	fits := func(m *member) bool { return m != nil && !m.inContact && !m.forgotten && usable(m.Node) }
	if len(r.recentLosses) > 0 && random.IntN(2) == 0 {
		if m := g.member(r.recentLosses[random.IntN(len(r.recentLosses))]); fits(m) {
			return m.Node
		}
	}
	return g.choose(r, random, fits)
}

func (g *Graph) choose(r *region, random *rand.Rand, fits func(*member) bool) *peerv1.Node {
	// A few fair draws, and then a search that cannot miss.
	const draws = 8
	at := 0
	for i := 0; len(r.members) > 0 && i < draws+len(r.members); i++ {
		if i < draws {
			at = random.IntN(len(r.members))
		} else {
			at = (at + 1) % len(r.members)
		}
		if m := &r.members[at]; m.number != g.self && fits(m) {
			return m.Node
		}
	}
	return nil
}
