// Package topology is the fleet's links as node records list them, and what follows from
// those: who is in contact (contact.go), the tree that carries a region's changes
// (tree.go), which links to open and close (choose.go, bridge.go, crowd.go), and who shares
// a pool (pool.go).
//
// It does no I/O and reads no clock. Nodes that hold the same records agree on all of it.
package topology

import (
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An Incarnation is one run of one node: its id, and the random number of that start.
type Incarnation struct {
	ID    string
	Start uint64
}

// A Named is a message that names an incarnation.
type Named interface {
	GetId() string
	GetStart() uint64
}

// IncarnationOf returns the incarnation that a message names.
func IncarnationOf(n Named) Incarnation { return Incarnation{n.GetId(), n.GetStart()} }

// A Graph holds the latest record of each node that has not left. Contact, components and
// links are as of the last [Graph.Walk].
type Graph struct {
	index *Index
	// places and regions are by number.
	places  []place
	regions []*region
	self    int32
	dirty   bool

	// removed is the nodes that were in contact when their records went.
	removed []string
	bridges []bridge
	// unlisted is the peers that are in contact only by this node's own link.
	unlisted  []Peer
	presuming bool
	own       neighbourhood
	scratch   scratch
}

// A place says where a node is. at counts from 1, so the zero value is nowhere.
type place struct{ region, at int32 }

type region struct {
	name    string
	members []member
	// dirty is set when a record has changed since the components were found.
	dirty bool
	// A component is the members that links within the region join. Components are
	// numbered from zero, and across the fleet from first.
	components []component
	first      int32
	// outward is the listings of nodes that are not members.
	outward []outwardListing
	census  Census
	// recentLosses is the members that went out of contact last, the latest last.
	recentLosses []int32
}

type member struct {
	*vertex
	component int32
	inContact bool
	forgotten bool
}

type component struct {
	size    int
	reached bool
}

type outwardListing struct {
	listing
	// bridge has components as their regions number them. Its second end is as last found in farRegion,
	// and is zero if that node has no record.
	bridge    bridge
	farRegion int32
	makesLink bool
}

// New returns the graph of one node, with its own record.
func New(index *Index, own *peerv1.Node) *Graph {
	g := &Graph{index: index, self: index.number(own.GetId())}
	g.Put(own)
	return g
}

// Put replaces a node's record. One that says that the node has left removes it.
func (g *Graph) Put(node *peerv1.Node) {
	v := g.index.read(node)
	if missing := int(v.number) + 1 - len(g.places); missing > 0 {
		g.places = append(g.places, make([]place, missing)...)
	}
	if m := g.member(v.number); m != nil && (node.GetLeft() || m.region != v.region) {
		g.remove(m)
	}
	if node.GetLeft() {
		return
	}
	for int(v.region) >= len(g.regions) {
		g.regions = append(g.regions, new(region))
	}
	r := g.regions[v.region]
	if m := g.member(v.number); m != nil {
		m.vertex, m.forgotten = v, false
	} else {
		r.name, r.members = node.GetRegion(), append(r.members, member{vertex: v})
		g.places[v.number] = place{v.region, int32(len(r.members))}
	}
	r.dirty, g.dirty = true, true
}

func (g *Graph) remove(m *member) {
	if m.inContact {
		g.removed = append(g.removed, m.GetId())
	}
	r, number := g.regions[m.region], m.number
	last := r.members[len(r.members)-1]
	g.places[last.number] = g.places[number]
	*m, g.places[number] = last, place{}
	r.members[len(r.members)-1] = member{}
	r.members, r.dirty, g.dirty = r.members[:len(r.members)-1], true, true
}

// Dirty reports whether a record has changed since the last walk.
func (g *Graph) Dirty() bool { return g.dirty }

func (g *Graph) member(number int32) *member {
	if int(number) >= len(g.places) || g.places[number].at == 0 {
		return nil
	}
	p := g.places[number]
	return &g.regions[p.region].members[p.at-1]
}

func (g *Graph) memberByID(id string) *member {
	if number, known := g.index.nodes[id]; known {
		return g.member(number)
	}
	return nil
}

// find ignores the record of another start, since links do not survive a restart.
func (g *Graph) find(p Incarnation) *member {
	if m := g.memberByID(p.ID); m != nil && m.start == p.Start {
		return m
	}
	return nil
}

// Node returns the record of an incarnation, or nil.
func (g *Graph) Node(p Incarnation) *peerv1.Node {
	if m := g.find(p); m != nil {
		return m.Node
	}
	return nil
}

// counts reports whether from's listing of to makes a link. One that both list counts only
// from the end with the lower start, so that a pass over all records meets it once.
func counts(from *vertex, link listing, to *vertex) bool {
	switch {
	case link.start != to.start || to == from:
		return false
	case to.lists(from):
		return from.start <= to.start
	}
	return record.ListingSuffices(link.version, to.version)
}

// AreLinked reports whether the records link two nodes. It needs no walk.
func (g *Graph) AreLinked(a, b Incarnation) bool {
	first, second := g.find(a), g.find(b)
	makesLink := func(from, to *vertex) bool {
		return slices.ContainsFunc(from.links, func(link listing) bool { return link.to == to.number && counts(from, link, to) })
	}
	return first != nil && second != nil && (makesLink(first.vertex, second.vertex) || makesLink(second.vertex, first.vertex))
}

// Neighbours returns the nodes that one has a link to. It needs no walk, and reads every
// record of the node's region.
func (g *Graph) Neighbours(p Incarnation) (neighbours []Incarnation) {
	m := g.find(p)
	if m == nil {
		return nil
	}
	for _, link := range m.links {
		if to := g.member(link.to); to != nil && counts(m.vertex, link, to.vertex) {
			neighbours = append(neighbours, to.incarnation())
		}
	}
	consider := func(from *vertex, link listing) {
		if link.to == m.number && counts(from, link, m.vertex) {
			neighbours = append(neighbours, from.incarnation())
		}
	}
	for number, r := range g.regions {
		if int32(number) != m.region {
			for _, out := range r.outward {
				consider(out.bridge[0].vertex, out.listing)
			}
			continue
		}
		for _, other := range r.members {
			for _, link := range other.links {
				consider(other.vertex, link)
			}
		}
	}
	return neighbours
}
