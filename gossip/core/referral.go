package core

import (
	"cmp"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A seed hands joiners on, so that neither its links nor its record grow with the fleet. Any
// node does the same once it is full, is dialled from a region in which it knows a node, or has
// lately given a large fleet to another new node.
// A dialler whom that does not help dials again and takes no referral, so a site that can
// reach only the seed still links to it. Should that crowd the seed, closeSurplus relieves it.

const (
	// maxHops is how many referrals in a row a dial follows.
	maxHops = 4
	// maxReferrals is how often an address may refer this node without coming into contact,
	// and referralPause how long it has to do so each time.
	maxReferrals  = 2
	referralPause = 5 * time.Second
	// firstSyncRest is how long a node in a large region refers new nodes after it has taken one.
	firstSyncRest = 10 * time.Minute
)

// chooseReferral returns an address that the sender of a hello should dial in place of this
// node's, or "".
func (l *link) chooseReferral(hello *peerv1.Hello) string {
	if l.dial != nil || !hello.GetTakesReferral() {
		return ""
	}
	region, own := hello.GetRegion(), l.core.node.GetRegion()
	isFar := region != own
	isFull := l.core.countLinks(func(other *link) bool { return other.isLasting() && other.isFar() == isFar }) >= l.core.Limits.FullLinks
	// While contact rests on a grace, a link from another region may be the only one.
	if (!isFar || l.core.graph.ReliesOnPresumed()) && !isFull && !l.core.restsFrom(hello) {
		return ""
	}
	if address := l.core.chooseAddress(hello, region, true); address != "" || !isFull {
		return address
	}
	return cmp.Or(l.core.chooseAddress(hello, region, false), l.core.chooseAddress(hello, own, true))
}

// restsFrom reports whether another node should serve the first sync of a hello's sender. A seed
// would otherwise serve every one in its region, for as long as it had room for the link.
func (c *Core) restsFrom(hello *peerv1.Hello) bool {
	return hello.GetUnsynced() && c.now.Uptime < c.restUntil && c.graph.RegionSize() >= c.Limits.LargeRegion
}

// chooseAddress draws that of a node in a region, other than a seed or the sender of a hello. If proven,
// somebody has dialled it. If not, nobody has failed to as far as this node knows.
func (c *Core) chooseAddress(hello *peerv1.Hello, region string, proven bool) string {
	isOther := func(address string) bool { return address != hello.GetAddress() && !c.isJoin(address) }
	if node := c.graph.ChooseIn(region, c.Random, func(n *peerv1.Node) bool { return n.GetReachable() && isOther(n.GetAddress()) }); node != nil {
		return node.GetAddress()
	}
	var addresses []string
	for _, l := range c.links {
		if l.isLasting() && l.peer.GetRegion() == region && isOther(l.peer.GetAddress()) && (l.dialable || !proven && !l.live) {
			addresses = append(addresses, l.peer.GetAddress())
		}
	}
	if len(addresses) == 0 {
		return ""
	}
	return addresses[c.Random.IntN(len(addresses))]
}

func (c *Core) takesReferral(d *dial) bool {
	return d != nil && d.purpose <= toRegain && d.hops < maxHops && d.attempt.referrals < maxReferrals
}

// followReferral goes on with the link's dial at another address.
func (l *link) followReferral(address string) {
	d := l.dial
	if !l.ours.GetTakesReferral() || d.ended || record.CheckAddress(address) != nil {
		l.close(violation("it sent a referral that was not asked for, or is malformed"))
		return
	}
	if d.hops == 0 {
		d.attempt.leadsTo = l.incarnation()
	}
	l.dial = nil
	l.close(errReferred)
	d.hops++
	if l.core.dials[address] != nil || l.core.isLinkedAt(address) {
		l.core.endDial(d, nil, nil)
		return
	}
	d.address, l.core.dials[address] = address, d
	l.core.do(Dial{address})
}
