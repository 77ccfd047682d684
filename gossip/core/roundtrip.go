package core

import (
	"cmp"
	"maps"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
)

// A link between regions is timed by the requests of its reconciles, and its listing gives the
// shortest time. So measuring costs no frame, and a record only when a link proves shorter than listed.

// noteRoundTrip takes the time from a request to the first byte of its reply.
func (l *link) noteRoundTrip(took time.Duration) {
	if millis := topology.RoundTripMillis(took); l.isFar() && (l.roundTripMillis == 0 || millis < l.roundTripMillis) {
		l.roundTripMillis = millis
		l.core.changed = l.core.changed || l.live
	}
}

// isListedTooLong reports whether this node dialled a link that is shorter than its record says.
func (l *link) isListedTooLong() bool {
	listed := listingOf(l.core.announced, l.incarnation())
	return l.dial != nil && listed != nil && l.roundTripMillis != 0 && l.roundTripMillis < cmp.Or(listed.GetRoundTripMs(), l.roundTripMillis+1)
}

// updateRoundTrips tells the store of any change since the last walk that it looked at.
func (c *Core) updateRoundTrips() {
	if !c.hasWalked {
		return
	}
	c.hasWalked = false
	if trips := c.graph.RoundTrips(); !maps.Equal(trips, c.roundTrips) {
		c.roundTrips = trips
		c.do(SetRoundTrips{trips})
	}
}
