package topology

import (
	"math/rand/v2"
	"slices"
)

// The rules for links between regions hold between components, not names: sites that share
// a region's name but cannot reach each other each keep links of their own, and a region
// that has split is joined again.

// A bridge is a link between regions.
type bridge [2]end

type end struct {
	*vertex
	component int32
}

func (b bridge) rank() uint64 { return linkRank(b[0].vertex, b[1].vertex) }

// linkRank is the same at every node, so no two each close the link that the other relies on.
func linkRank(a, b *vertex) uint64 { return mix(a.start ^ b.start) }

// mix spreads the bits of x. It orders nodes, and guards nothing.
func mix(x uint64) uint64 { return rand.NewPCG(x, x).Uint64() }

// ownBridges returns the bridges of this node's component, each with that end first.
// Those of a node that is about to stop are left out. The list is valid until the next call.
func (g *Graph) ownBridges() []bridge {
	own, bridges := g.componentOf(g.member(g.self)), g.index.bridges[:0]
	for _, b := range g.bridges {
		if b[1].component == own {
			b[0], b[1] = b[1], b[0]
		}
		if b[0].component == own && !b[0].GetLeaving() && !b[1].GetLeaving() {
			bridges = append(bridges, b)
		}
	}
	g.index.bridges = bridges
	return bridges
}

// Surplus returns the peers in other regions whose links to this node are not among the
// keep lowest in rank between their two components.
func (g *Graph) Surplus(keep int) (peers []Incarnation) {
	bridges := g.ownBridges()
	for _, b := range bridges {
		if b[0].number != g.self {
			continue
		}
		ahead := 0
		for _, other := range bridges {
			if other[1].component == b[1].component && other.rank() < b.rank() {
				ahead++
			}
		}
		if ahead >= keep {
			peers = append(peers, b[1].incarnation())
		}
	}
	return peers
}

// A Shortage is a component in contact that has too few links to this node's.
type Shortage struct {
	Region string
	// Lacking is how many more links there should be.
	Lacking int
	// Minor is set if either component is no more than half of its region.
	Minor bool

	region, component int32
	// bridged is the nodes at either end of the links that there are.
	bridged []int32
}

// Shortages lists the components that have fewer than want links to this node's.
func (g *Graph) Shortages(want int) (shortages []Shortage) {
	own, bridges := g.componentOf(g.member(g.self)), g.ownBridges()
	for number, r := range g.regions {
		for i, c := range r.components {
			if !c.reached || r.first+int32(i) == own {
				continue
			}
			links := 0
			for _, b := range bridges {
				if b[1].component == r.first+int32(i) {
					links++
				}
			}
			if links >= want {
				continue
			}
			s := Shortage{Region: r.name, Lacking: want - links, Minor: r.isMinor(int32(i)) || g.ownRegion().isMinor(g.member(g.self).component), region: int32(number), component: int32(i)}
			for _, b := range bridges {
				if b[1].component == r.first+int32(i) {
					s.bridged = append(s.bridged, b[0].number, b[1].number)
				}
			}
			shortages = append(shortages, s)
		}
	}
	return shortages
}

func (r *region) isMinor(component int32) bool {
	return 2*r.components[component].size <= r.census.InContact
}

// HasTurn reports whether this node is among those of its component that dial in one round
// of mending a shortage. A link takes a while to open and be heard of, so if all tried, most
// would be closed again. Each round ranks the nodes anew, those with no such link first.
//
// While a link is left, only one side dials in round zero: the region whose name sorts first,
// or one that cannot be dialled.
func (g *Graph) HasTurn(s Shortage, round int) bool {
	self := g.member(g.self)
	if round == 0 && len(s.bridged) > 0 && self.GetReachable() && s.Region < self.GetRegion() {
		return false
	}
	salt := uint64(round)
	for _, c := range []byte(s.Region) {
		salt = mix(salt + uint64(c))
	}
	rank := func(m *member) uint64 {
		if slices.Contains(s.bridged, m.number) {
			return 1<<63 | mix(m.start^salt)
		}
		return mix(m.start^salt) >> 1
	}
	own, ahead, members := rank(self), 0, g.ownRegion().members
	for at := 0; at < len(members) && ahead < s.Lacking; at++ {
		if m := &members[at]; m.component == self.component && !m.GetLeaving() && rank(m) < own {
			ahead++
		}
	}
	return ahead < s.Lacking
}
