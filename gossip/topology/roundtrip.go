package topology

import (
	"cmp"
	"time"
)

// Round trips are listed in steps, so that regions which are about as far count as equally near,
// and a new link between two regions seldom changes their order.
const (
	firstRoundTripStep = 10 * time.Millisecond
	maxRoundTrip       = time.Minute
)

// RoundTripMillis rounds a measured round trip up to its step. Each is half as long again as the last.
func RoundTripMillis(measured time.Duration) uint32 {
	step := firstRoundTripStep
	for step < min(measured, maxRoundTrip) {
		step += step / 2
	}
	return uint32(step.Milliseconds())
}

// RoundTrips returns, by region, the shortest round trip in milliseconds that the records list for a
// link from this node's region. So all its nodes agree, though few have such a link.
func (g *Graph) RoundTrips() map[string]uint32 {
	own, trips := g.places[g.self].region, make(map[string]uint32)
	for _, b := range g.bridges {
		if b[1].region == own {
			b[0], b[1] = b[1], b[0]
		}
		if b[0].region != own {
			continue
		}
		far := b[1].GetRegion()
		for side := range b {
			for i, link := range b[side].links {
				if listed := b[side].GetLinks()[i].GetRoundTripMs(); link.to == b[1-side].number && listed != 0 {
					trips[far] = min(listed, cmp.Or(trips[far], listed))
				}
			}
		}
	}
	return trips
}
