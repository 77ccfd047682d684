package gossip

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// A plan says, from a link graph alone, which links this node could use and which it can
// do without.
type plan struct {
	// surplus is the peers whose links are not needed.
	surplus []incarnation
	// near is the addresses of this region's nodes to dial, the best first, and
	// wanted how many of them.
	near   []string
	wanted int
	// far is, for each region that this one has too few links to, its addresses.
	far map[string][]string
	// farFirst marks the regions of far that this node dials at once. farShare is the chance
	// in each tick that it dials a region that still lacks links after farDialDelay.
	farFirst map[string]bool
	farShare float64
	// lost is, for each region, the addresses of its nodes that are out of
	// contact, the most recently lost first.
	lost map[string][]string
	// lostShare is the chance in each tick that this node dials a lost address. The fleet as
	// a whole tries each about once a tick, and a node that is nearly alone tries on every
	// tick.
	lostShare float64
	// taken is the addresses of the nodes in contact.
	taken map[string]bool
}

// newPlan makes a plan. dialled is the peers of this region that this node dialled.
func newPlan(lg *linkGraph, dialled []incarnation) *plan {
	p := &plan{taken: lg.addresses()}
	p.planNear(lg, dialled)
	p.planFar(lg)
	p.planLost(lg)
	return p
}

// planNear keeps fanout links of this node's choosing in its region. A random
// graph of that degree stays connected through any few failures.
func (p *plan) planNear(lg *linkGraph, dialled []incarnation) {
	var overloaded []incarnation
	for _, peer := range dialled {
		if lg.degree(peer) > maxDegree {
			overloaded = append(overloaded, peer)
		}
	}
	p.wanted = fanout - (len(dialled) - len(overloaded))

	var proven, unproven []string
	for peer := range lg.contact {
		node := lg.record(peer)
		if peer == lg.self || node.GetRegion() != lg.own.GetRegion() || node.GetLeft() || lg.lists(lg.self, peer) || lg.degree(peer) >= maxDegree {
			continue
		}
		if node.GetReachable() {
			proven = append(proven, node.GetAddress())
		} else {
			unproven = append(unproven, node.GetAddress())
		}
	}
	p.near = append(shuffled(proven), shuffled(unproven)...)

	// One at a time, and only if the peer stays within reach in this region.
	if len(dialled) > fanout {
		slices.SortFunc(dialled, func(a, b incarnation) int { return cmp.Compare(lg.degree(b), lg.degree(a)) })
		if peer := dialled[0]; p.wanted <= 0 && lg.degree(peer) > fanout+1 && lg.reachesAround(peer) {
			p.surplus = append(p.surplus, peer)
		}
	}
}

// reachesAround reports whether this node reaches a neighbour by other links of
// its region.
func (lg *linkGraph) reachesAround(peer incarnation) bool {
	return lg.walk(lg.self, 0, func(from, to incarnation) bool {
		return (from != lg.self || to != peer) && lg.record(to).GetRegion() == lg.own.GetRegion()
	})[peer]
}

func (p *plan) planLost(lg *linkGraph) {
	var lost []record.Peer
	for _, peer := range lg.nodes {
		// One that left or is forgotten is worth a try only to a node that has nobody else.
		if !p.taken[peer.Address] && peer.ID != lg.self.id && (!peer.Node.GetLeft() && !peer.Forgotten || len(lg.contact) == 1) {
			lost = append(lost, peer)
		}
	}
	slices.SortFunc(lost, func(a, b record.Peer) int { return cmp.Compare(lostAt(b), lostAt(a)) })
	p.lost = make(map[string][]string)
	seen := make(map[string]bool)
	for _, peer := range lost {
		if !seen[peer.Address] {
			seen[peer.Address] = true
			p.lost[peer.Region] = append(p.lost[peer.Region], peer.Address)
		}
	}
	p.lostShare = float64(len(seen)) / float64(len(lg.contact))
}

// lostAt orders losses. The store has no time yet for one that this link graph found.
func lostAt(peer record.Peer) int64 {
	if peer.InContact {
		return math.MaxInt64
	}
	return peer.LastContact.UnixMilli()
}

// formerNeighbours is the addresses of a few nodes of this region that a node which
// has just started remembers, those that were in contact last first.
func (lg *linkGraph) formerNeighbours() (addresses []string) {
	peers := slices.DeleteFunc(shuffled(slices.Collect(maps.Values(lg.nodes))), func(peer record.Peer) bool {
		return peer.Region != lg.own.GetRegion() || peer.Address == lg.own.GetAddress() || !peer.Node.GetReachable()
	})
	slices.SortStableFunc(peers, func(a, b record.Peer) int { return cmp.Compare(lostAt(b), lostAt(a)) })
	for _, peer := range peers[:min(len(peers), fanout)] {
		addresses = append(addresses, peer.Address)
	}
	return addresses
}

// pickLost chooses a lost node to dial on this tick, if it is this node's turn. Each
// region is as likely as another, so that one dead for good, or full of dead pods, does
// not take all the dials from one that is only cut off.
func (p *plan) pickLost() (address string, ok bool) {
	if len(p.lost) == 0 || rand.Float64() >= p.lostShare {
		return "", false
	}
	addresses := pick(slices.Collect(maps.Values(p.lost)))
	if rand.N(2) == 0 {
		addresses = addresses[:min(len(addresses), recentLosses)]
	}
	return pick(addresses), true
}

func pick[T any](items []T) T { return items[rand.N(len(items))] }

func shuffled[T any](items []T) []T {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
