package topology

import (
	"iter"
	"slices"
)

// A neighbourhood is this node's links, as the records have them. Each half is worked out
// when it is first needed after a walk.
type neighbourhood struct {
	grown bool
	// near is the links within the region, and tree those of them that its tree has.
	near, tree []Incarnation
	// mostLinks is the most that any of near has within the region.
	mostLinks int

	bridged bool
	far     []Incarnation
}

// Linked returns the peers that the records link this node to.
func (g *Graph) Linked() (near, far []Incarnation) {
	g.growTree()
	if !g.own.bridged {
		g.own.bridged, g.own.far = true, nil
		for _, b := range g.bridges {
			for side := range b {
				if b[side].number == g.self {
					g.own.far = append(g.own.far, b[1-side].incarnation())
				}
			}
		}
	}
	return g.own.near, g.own.far
}

// Tree returns this node's neighbours in the tree that spans its component: that of shortest
// paths from the member with the lowest start. Of several parents, the lowest start wins.
func (g *Graph) Tree() []Incarnation {
	g.growTree()
	return g.own.tree
}

func (g *Graph) growTree() {
	if g.own.grown {
		return
	}
	members, self := g.ownRegion().members, g.places[g.self].at-1
	root := self
	for at, m := range members {
		if m.component == members[self].component && m.start < members[root].start {
			root = int32(at)
		}
	}
	links := g.adjacency(members)

	parents, depths := slices.Repeat([]int32{-1}, len(members)), make([]int32, len(members))
	parents[root] = root
	for queue := append(make([]int32, 0, len(members)), root); len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for to := range links.of(from) {
			switch {
			case parents[to] < 0:
				parents[to], depths[to], queue = from, depths[from]+1, append(queue, to)
			case depths[to] > depths[from] && members[from].start < members[parents[to]].start:
				parents[to] = from
			}
		}
	}

	g.own.grown, g.own.near, g.own.tree, g.own.mostLinks = true, nil, nil, 0
	for peer := range links.of(self) {
		g.own.near, g.own.mostLinks = append(g.own.near, members[peer].incarnation()), max(g.own.mostLinks, links.degree(peer))
		if parents[peer] == self || parents[self] == peer {
			g.own.tree = append(g.own.tree, members[peer].incarnation())
		}
	}
}

// An adjacency is, for each member of a region, a linked list of its links. Edge zero ends one.
type adjacency struct {
	first []int32
	edges []edge
}

type edge struct{ to, next int32 }

// of yields the members that one is linked to.
func (a *adjacency) of(member int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for e := a.first[member]; e != 0 && yield(a.edges[e].to); {
			e = a.edges[e].next
		}
	}
}

func (a *adjacency) degree(member int32) (links int) {
	for range a.of(member) {
		links++
	}
	return links
}

func (g *Graph) adjacency(members []member) *adjacency {
	a := &g.index.adjacency
	a.first, a.edges = append(a.first[:0], make([]int32, len(members))...), append(a.edges[:0], edge{})
	add := func(from, to int32) {
		a.edges = append(a.edges, edge{to, a.first[from]})
		a.first[from] = int32(len(a.edges) - 1)
	}
	for at, from := range members {
		for _, link := range from.links {
			if to := g.member(link.to); to != nil && to.region == from.region && counts(from.vertex, link, to.vertex) {
				add(int32(at), g.places[link.to].at-1)
				add(g.places[link.to].at-1, int32(at))
			}
		}
	}
	return a
}
