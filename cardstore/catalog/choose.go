package catalog

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"
)

// An agent's instances fall into tiers, by all that makes one better than another. Within the best
// tier that a caller can use, weighted rendezvous hashing chooses: each instance draws a number from
// the caller's key and its own node, and the best draw wins. So a key keeps its instance while others
// come and go, and keys spread by weight.
//
// The listings are kept in the order that this node's own key gives.

// A candidate is a listing that has yet to be put in order.
type candidate struct {
	*listing
	replica.Instance
	// preference is its region's place among those that this node names.
	preference int
	// roundTrip is zero unless that is what orders its region.
	roundTrip uint32
	// heldBack is set for a pre-release that has no weight of its own.
	heldBack bool
	draw     float64
}

func compareTiers(a, b *candidate) int {
	return cmp.Or(
		cmp.Compare(a.exclusion, b.exclusion),
		cmp.Compare(a.status, b.status),
		falseFirst(!a.inContact, !b.inContact),
		falseFirst(a.Weight().Share() == 0, b.Weight().Share() == 0),
		cmp.Compare(a.preference, b.preference),
		cmp.Compare(a.roundTrip, b.roundTrip),
		falseFirst(a.heldBack, b.heldBack),
		// Of two stale instances, the one heard last is more likely alive.
		cmp.Compare(b.lastContact, a.lastContact),
	)
}

// sort orders an agent's instances, the best first, and marks their tiers.
func (c *Catalog) sort(candidates []candidate) {
	if len(candidates) == 1 {
		return
	}
	key, isPrerelease := keyOf(c.place.Key, candidates[0].Agent()), make(map[docRef]bool)
	for i := range candidates {
		l := &candidates[i]
		if _, known := isPrerelease[l.doc]; !known {
			version := ParseVersion(c.version(l.doc))
			isPrerelease[l.doc] = version != nil && version.Prerelease() != ""
		}
		l.heldBack, l.draw = isPrerelease[l.doc] && !l.Weight().IsOwn(), draw(key, l.Instance)
		l.preference, l.roundTrip = c.distance(l)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(compareTiers(&a, &b), cmp.Compare(a.draw, b.draw), cmp.Compare(a.Publisher().Node, b.Publisher().Node))
	})
	for i := 1; i < len(candidates); i++ {
		candidates[i].tied = compareTiers(&candidates[i-1], &candidates[i]) == 0
	}
}

// distance orders regions: this node's, then those that it prefers, then by round trip.
func (c *Catalog) distance(l *candidate) (preference int, roundTrip uint32) {
	region := l.Publisher().Region
	switch at := slices.Index(c.place.Prefer, region); {
	case !l.far:
		return 0, 0
	case at >= 0:
		return 1 + at, 0
	case !l.inContact:
		return math.MaxInt, 0
	}
	return math.MaxInt, cmp.Or(c.roundTrips[region], math.MaxUint32)
}

// keyOf mixes the agent in, so that one key does not choose one node for every agent.
func keyOf(affinity, agent string) uint64 {
	return xxhash.Sum64String(affinity) ^ xxhash.Sum64String(agent)<<1
}

// draw is exponentially distributed, at a rate of the instance's weight. The lowest of several is
// then each one's with a chance in proportion to its weight. Nodes must agree on it.
func draw(key uint64, i replica.Instance) float64 {
	uniform := float64(rand.NewPCG(key, xxhash.Sum64String(i.Publisher().Node)).Uint64()>>11+1) / (1 << 53)
	return -math.Log(uniform) / float64(rate(i.Weight()))
}

// bestTier counts the first listings of an agent, among which a call with no filter chooses.
func (c *Catalog) bestTier(e entry) (size int) {
	for _, l := range c.eligible(e) {
		if l.status == Down || size > 0 && !l.tied {
			break
		}
		size++
	}
	return size
}

// setShares gives each instance of a tier the chance that its [draw] is the lowest.
func setShares(tier []Instance) {
	total := 0
	for i := range tier {
		total += rate(tier[i].Weight)
	}
	for i := range tier {
		tier[i].Share = float64(rate(tier[i].Weight)) / float64(total)
	}
}

// rate has instances share alike if all of a tier have weight 0.
func rate(w record.Weight) int { return max(1, w.Share()) }

// choose returns the instance of an agent that a filter's affinity picks, among those that the filter
// admits and that pass a test. It is zero if there is none.
func (c *Catalog) choose(e entry, f *Filter, passes func(replica.Slot, *listing) bool) (chosen replica.Slot) {
	var key uint64
	var lowest float64
	for slot, l := range c.eligible(e) {
		if chosen != 0 && !l.tied {
			break
		}
		if !c.admitsListing(f, slot) || !passes(slot, l) {
			continue
		}
		if f.Affinity == "" {
			return slot
		}
		i := c.table.Instance(slot)
		if chosen == 0 {
			key = keyOf(f.Affinity, i.Agent())
		}
		if drawn := draw(key, i); chosen == 0 || drawn < lowest {
			chosen, lowest = slot, drawn
		}
	}
	return chosen
}

func (c *Catalog) admitsListing(f *Filter, slot replica.Slot) bool {
	p := c.table.Instance(slot).Publisher()
	return f.AdmitsStatus(c.listings[slot].status) && f.AdmitsRegion(p.Region) && f.AdmitsNode(p.Node) &&
		(!f.OnlyPublic || !c.table.Instance(slot).Private())
}

// SetRoundTrips says how far other regions are, by name. It writes, and the agents of
// [Catalog.InSeveralFarRegions] must then be touched.
func (c *Catalog) SetRoundTrips(millis map[string]uint32) { c.roundTrips = millis }

// InSeveralFarRegions lists the agents whose order depends on round trips.
func (c *Catalog) InSeveralFarRegions() []string { return c.idsOf(c.farApart) }

// dependOnRoundTrips reports whether sorted candidates are in several regions that only those can order.
func dependOnRoundTrips(candidates []candidate) bool {
	first := slices.IndexFunc(candidates, func(l candidate) bool { return l.roundTrip != 0 })
	return first >= 0 && slices.ContainsFunc(candidates[first+1:], func(l candidate) bool {
		return l.roundTrip != 0 && l.Publisher().Region != candidates[first].Publisher().Region
	})
}
