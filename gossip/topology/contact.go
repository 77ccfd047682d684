package topology

import (
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// recentLosses is how many of a region's lost nodes are favoured in redialling.
const recentLosses = 8

// A Peer is a node in contact.
type Peer struct {
	Incarnation
	Region string
}

// A Change is how one walk differs from the last. Gone applies before Came, which may name
// a node that was in contact already.
type Change struct {
	Gone []string
	Came []Peer
	// Work counts the records and links that the walk read.
	Work int
}

// A Census counts the nodes of a graph.
type Census struct {
	InContact int
	// Lost leaves out those that are forgotten.
	Lost int
	// Joining and Older count nodes in contact: those that say that they are joining, and
	// those that count only the links that a record lists.
	Joining, Older int
}

// Walk works out who is in contact: those to whom a chain of links leads from this node,
// from the peers of its open links, or from those that are presumed to be.
//
// It needs no clock and no heartbeat. Nothing leads to a dead node once its neighbours have
// dropped it from their records; and those do arrive, because they are in contact. Only
// the regions whose records have changed are read again.
func (g *Graph) Walk(linked []Peer, presumed []Incarnation) (change Change) {
	var components int32
	for _, r := range g.regions {
		if r.dirty {
			g.findComponents(r)
			change.Work += len(r.members)
		}
		r.first, components = components, components+int32(len(r.components))
		change.Work += len(r.outward)
	}
	fleet := g.findBridges(components)

	reached := g.scratch.reached[:0]
	reach := func(m *member) {
		if m != nil && !slices.Contains(reached, fleet.find(g.componentOf(m))) {
			reached = append(reached, fleet.find(g.componentOf(m)))
		}
	}
	reach(g.member(g.self))
	var unlisted []Peer
	for _, p := range linked {
		m := g.find(p.Incarnation)
		if reach(m); m == nil {
			unlisted = append(unlisted, p)
		}
	}
	linkedSets := len(reached)
	for _, p := range presumed {
		reach(g.find(p))
	}
	g.presuming = len(reached) > linkedSets

	change.Gone, g.removed = g.removed, nil
	for _, r := range g.regions {
		for i := range r.components {
			if is := slices.Contains(reached, fleet.find(r.first+int32(i))); is != r.components[i].reached {
				r.components[i].reached, r.dirty = is, true
			}
		}
		if r.dirty {
			r.takeCensus(&change)
			r.dirty = false
		}
	}
	g.replaceUnlisted(unlisted, &change)
	g.scratch.reached, g.dirty, g.own.bridged = reached, false, false
	return change
}

func (g *Graph) findComponents(r *region) {
	sets := g.scratch.sets.reset(int32(len(r.members)))
	r.outward = r.outward[:0]
	for at := range r.members {
		from := r.members[at].vertex
		for _, link := range from.links {
			if int(link.to) >= len(g.places) || g.places[link.to].at == 0 || g.places[link.to].region != from.region {
				r.outward = append(r.outward, outwardListing{listing: link, bridge: bridge{{from, int32(at)}}})
			} else if to := g.places[link.to].at - 1; sets.find(to) != sets.find(int32(at)) && counts(from, link, r.members[to].vertex) {
				sets.join(int32(at), to)
			}
		}
	}
	r.components = r.components[:0]
	for at := range r.members {
		if root := sets.find(int32(at)); root == int32(at) {
			r.members[at].component, r.components = int32(len(r.components)), append(r.components, component{})
		} else {
			r.members[at].component = r.members[root].component
		}
		r.components[r.members[at].component].size++
	}
	for i := range r.outward {
		near := &r.outward[i].bridge[0]
		near.component = r.members[near.component].component
	}
	if r == g.ownRegion() {
		g.own.grown = false
	}
}

// findBridges lists the links between regions, and returns the components that they join.
func (g *Graph) findBridges(components int32) disjointSets {
	sets := g.scratch.sets.reset(components)
	g.bridges = g.bridges[:0]
	for _, r := range g.regions {
		for i := range r.outward {
			out := &r.outward[i]
			if out.bridge[1].vertex == nil || g.regions[out.farRegion].dirty {
				g.findFarEnd(out)
			}
			if b := out.bridge; out.makesLink {
				b[0].component, b[1].component = r.first+b[0].component, g.regions[out.farRegion].first+b[1].component
				sets.join(b[0].component, b[1].component)
				g.bridges = append(g.bridges, b)
			}
		}
	}
	return sets
}

func (g *Graph) findFarEnd(out *outwardListing) {
	out.bridge[1], out.makesLink = end{}, false
	if to := g.member(out.to); to != nil {
		out.bridge[1], out.farRegion, out.makesLink = end{to.vertex, to.component}, to.region, counts(out.bridge[0].vertex, out.listing, to.vertex)
	}
}

func (g *Graph) componentOf(m *member) int32 { return g.regions[m.region].first + m.component }

func (g *Graph) ownRegion() *region { return g.regions[g.places[g.self].region] }

func (r *region) takeCensus(change *Change) {
	r.census = Census{}
	for at := range r.members {
		m := &r.members[at]
		switch reached := r.components[m.component].reached; {
		case reached && !m.inContact:
			m.inContact, m.forgotten = true, false
			change.Came = append(change.Came, Peer{m.incarnation(), r.name})
		case !reached && m.inContact:
			m.inContact = false
			change.Gone = append(change.Gone, m.GetId())
			r.noteLoss(m.number)
		}
		r.census.count(m)
	}
}

func (r *region) noteLoss(number int32) {
	r.recentLosses = append(r.recentLosses[max(0, len(r.recentLosses)+1-recentLosses):], number)
}

func (c *Census) count(m *member) {
	switch {
	case m.inContact:
		c.InContact++
		if m.joining {
			c.Joining++
		}
		if m.older {
			c.Older++
		}
	case !m.forgotten:
		c.Lost++
	}
}

func (g *Graph) replaceUnlisted(unlisted []Peer, change *Change) {
	for _, p := range g.unlisted {
		if m := g.memberByID(p.ID); (m == nil || !m.inContact) && !slices.Contains(unlisted, p) {
			change.Gone = append(change.Gone, p.ID)
		}
	}
	for _, p := range unlisted {
		if len(change.Gone) > 0 || !slices.Contains(g.unlisted, p) {
			change.Came = append(change.Came, p)
		}
	}
	g.unlisted = unlisted
}

// Remember says how a node that is out of contact came to be so. Those lost longest come first.
func (g *Graph) Remember(id string, forgotten bool) {
	if m := g.memberByID(id); m != nil {
		m.forgotten = forgotten
		g.regions[m.region].noteLoss(m.number)
	}
}

// ReliesOnPresumed reports whether some node is in contact only by the last walk's presumption.
func (g *Graph) ReliesOnPresumed() bool { return g.presuming }

// Census counts the nodes, this one included.
func (g *Graph) Census() (sum Census) {
	for _, r := range g.regions {
		sum.InContact, sum.Lost = sum.InContact+r.census.InContact, sum.Lost+r.census.Lost
		sum.Joining, sum.Older = sum.Joining+r.census.Joining, sum.Older+r.census.Older
	}
	sum.InContact += len(g.unlisted)
	return sum
}

// RegionSize counts the nodes in contact in this node's region.
func (g *Graph) RegionSize() int { return g.ownRegion().census.InContact }

// InContact reports whether an incarnation is in contact. It needs no walk.
func (g *Graph) InContact(p Incarnation) bool {
	if m := g.find(p); m != nil && m.inContact {
		return true
	}
	return slices.ContainsFunc(g.unlisted, func(other Peer) bool { return other.Incarnation == p })
}

// NodeInContact is [Graph.InContact] for any start of a node.
func (g *Graph) NodeInContact(id string) bool {
	m := g.memberByID(id)
	return m != nil && m.inContact
}

// Contacts yields the record of each node in contact, or only its id and start if none is held.
func (g *Graph) Contacts(yield func(*peerv1.Node) bool) {
	for _, r := range g.regions {
		for _, m := range r.members {
			if m.inContact && !yield(m.Node) {
				return
			}
		}
	}
	for _, p := range g.unlisted {
		if !yield(&peerv1.Node{Id: p.ID, Start: p.Start}) {
			return
		}
	}
}

// Advertiser returns a node in contact, other than this one, that asks to be dialled at an address.
func (g *Graph) Advertiser(address string) (_ Incarnation, found bool) {
	for _, number := range g.index.advertisers[address] {
		if m := g.member(number); m != nil && m.inContact && number != g.self && m.GetAddress() == address {
			return m.incarnation(), true
		}
	}
	return Incarnation{}, false
}

// scratch is memory that a walk uses again.
type scratch struct {
	sets    disjointSets
	reached []int32
}

// disjointSets is union-find. The lowest number of a set stands for it.
type disjointSets []int32

func (s *disjointSets) reset(size int32) disjointSets {
	*s = slices.Grow((*s)[:0], int(size))[:size]
	for i := range *s {
		(*s)[i] = int32(i)
	}
	return *s
}

func (s disjointSets) find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) join(a, b int32) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}
