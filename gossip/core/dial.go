package core

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A purpose is why an address is dialled.
type purpose int

const (
	toJoin   purpose = iota // a --join address that leads to no node in contact
	toFill                  // a node of this region, for want of links
	toRegain                // a node that is out of contact
	// The rest need that very node, and take no referral.
	toBridge // a node of a region that this one has too few links to
	toRenew  // a peer whose link was made under an old credential or id
	toVisit  // any node, for one reconcile
	purposeCount
)

func (p purpose) restoresContact() bool { return p == toJoin || p == toRegain }

const (
	// Retries of an address that would restore contact stay fastRetry apart for ever, so that
	// a partition of any length heals within seconds. Others back off to slowRetry.
	firstRetry = 250 * time.Millisecond
	fastRetry  = 900 * time.Millisecond
	slowRetry  = time.Minute
	// selfRetry is for an address that led to this node. Behind a load balancer the next
	// attempt may reach another.
	selfRetry = 3 * time.Second
)

// A dialler is the dials under way, and how each address has fared.
type dialler struct {
	dials    map[string]*dial // those that have yet to connect, by address
	dialling [purposeCount]int
	attempts map[string]*attempt
	joins    []*join
	// shortages is by the name of each region that has too few links to this one.
	shortages map[string]*shortage
	// regaining is by the name of each region that has nodes out of contact.
	regaining map[string]*loss
	// choseAmong is the size of the region when this node last chose a peer in it, or loaded its graph.
	choseAmong int
	nextPrune  time.Duration
	// hasDialled is set once the nodes that this one remembers have had their first chance.
	hasDialled bool
}

// A dial lasts until its link is live, or has failed.
type dial struct {
	purpose purpose
	// address is where it has got to, after hops referrals, and attempt is of where it began.
	address string
	hops    int
	attempt *attempt
	began   time.Duration
	ended   bool
	// goesFirst is set on one side of a partition, whose hello does not wait.
	goesFirst bool
}

// An attempt is how dialling an address last went.
type attempt struct {
	busy, tried bool
	err         error
	leadsTo     topology.Incarnation
	// failures and referrals count those in a row.
	failures, referrals int
	// retryAt is for any dial, and restoreAt, which is no later, for one that would restore contact.
	retryAt, restoreAt time.Duration
}

func (a *attempt) isSelf() bool { return errors.Is(a.err, errSelf) }

func (c *Core) initDialler() {
	c.dials, c.attempts = make(map[string]*dial), make(map[string]*attempt)
	for _, target := range c.Join {
		c.joins = append(c.joins, &join{target: target})
	}
}

// mayDial reports whether an address is neither being dialled nor backing off.
func (c *Core) mayDial(address string, why purpose) bool {
	a := c.attempts[address]
	return c.dials[address] == nil && (a == nil || !a.busy && (a.retryAt <= c.now.Uptime || why.restoresContact() && a.restoreAt <= c.now.Uptime))
}

func (c *Core) dialAddress(address string, why purpose) (started bool) {
	if !c.mayDial(address, why) {
		return false
	}
	if c.attempts[address] == nil {
		c.attempts[address] = new(attempt)
	}
	d := &dial{purpose: why, address: address, attempt: c.attempts[address], began: c.now.Uptime}
	d.attempt.busy, c.dials[address] = true, d
	c.dialling[why]++
	c.do(Dial{address})
	return true
}

// dialNode takes nil for no node.
func (c *Core) dialNode(node *peerv1.Node, why purpose) (started bool) {
	return node != nil && c.dialAddress(node.GetAddress(), why)
}

func (c *Core) dialFailed(e DialFailed) {
	d := c.dials[e.Address]
	delete(c.dials, e.Address)
	c.endDial(d, nil, e.Err)
}

// endDial notes the result of a dial, unless d is nil or has one.
func (c *Core) endDial(d *dial, peer *peerv1.Hello, err error) {
	if d == nil || d.ended {
		return
	}
	a, wait, backOff := d.attempt, firstRetry, time.Duration(0)
	switch {
	case errors.Is(err, errNotNeeded):
	case d.hops > 0 && err != nil:
		a.referrals, wait = maxReferrals, 0
	case d.hops > 0:
		*a = attempt{tried: true, leadsTo: a.leadsTo, referrals: a.referrals + 1}
		wait = referralPause + 4*c.patience()
	case err == nil:
		*a = attempt{tried: true, leadsTo: topology.IncarnationOf(peer)}
	case errors.Is(err, errSelf):
		*a, wait = attempt{tried: true, err: err}, selfRetry
	default:
		*a = attempt{tried: true, err: err, failures: a.failures + 1, referrals: a.referrals}
		backOff = min(firstRetry<<min(a.failures, 10), slowRetry)
		if wait = min(backOff, fastRetry); d.purpose.restoresContact() {
			backOff = wait
		}
	}
	a.busy, a.restoreAt, a.retryAt, d.ended = false, c.now.Uptime+wait, c.now.Uptime+max(wait, backOff), true
	c.dialling[d.purpose]--
	c.changed = c.changed || d.purpose != toRegain || !c.ready
}

// restoresContact reports whether a dial, which may be nil, is to a node that was out of contact.
func (d *dial) restoresContact() bool {
	return d != nil && d.hops == 0 && d.purpose.restoresContact()
}

// isNeedless reports whether contact returned by another way while a dial was connecting. A grace
// is no such way: it runs out unless somebody dials.
func (c *Core) isNeedless(d *dial) bool {
	if !d.restoresContact() || c.graph.ReliesOnPresumed() {
		return false
	}
	_, inContact := c.graph.Advertiser(d.address)
	return inContact && d.address != c.node.GetAddress()
}

// isLinkedAt reports whether an address is this node's, or leads to one that it has a link to.
// Sites behind NAT often use the same private addresses.
func (c *Core) isLinkedAt(address string) bool {
	a := c.attempts[address]
	return address == c.node.GetAddress() || slices.ContainsFunc(c.links, func(l *link) bool {
		switch {
		case l.closed || l.ending != nil || l.peerLeft:
			return false
		case l.dial != nil && l.dial.address == address:
			return true
		}
		return l.peer != nil && (l.peer.GetAddress() == address || a != nil && a.leadsTo == l.incarnation())
	})
}

// pruneAttempts forgets the addresses that have not been dialled for a while, but those of --join.
func (c *Core) pruneAttempts() {
	if c.now.Uptime < c.nextPrune {
		return
	}
	c.nextPrune = c.now.Uptime + slowRetry
	maps.DeleteFunc(c.attempts, func(address string, a *attempt) bool {
		return !a.busy && !c.isJoin(address) && c.now.Uptime-a.retryAt > 2*slowRetry
	})
}
