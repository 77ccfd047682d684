package core

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// duplicateFetchDelay is how long a link waits for another to fetch a record before it fetches
// it too. The other may be slow, dead or withholding.
const duplicateFetchDelay = 2 * time.Second

// An offer is a record that a peer has, on its way in. Of several offers of one record one has
// the claim, and the others wait for it, so that a card crosses the network once.
type offer struct {
	link  *link
	group *group
	id    record.ID
	// record is nil while only the id has come, and card is set if it was pushed too.
	record *record.Unverified
	card   []byte
	// missing is the blobs that the store lacks for it.
	missing []record.Hash
	weight  int // in the inbox

	pushed, reconciled bool
	// isRule is set for what a reconcile fetches first: a revocation or a policy.
	isRule bool
	// isHeld is set while it waits for its group, and wasHeld from then on.
	isHeld, wasHeld bool
	admitting       bool
	retried         bool
	finished        bool

	// awaits is the offer that it waits for, until waitEnds, and waiters those that wait for it.
	awaits   *offer
	waitEnds time.Duration
	waiters  []*offer
}

// pop takes the first offer off a queue. It clears the place, or the queue's array would keep the
// records of a whole sync alive for as long as the link lasts.
func pop(queue *[]*offer) *offer {
	o := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return o
}

// A group is offers that came one after another on a link, and what is to follow them.
//
// A record of a node or a gateway that would bring a node into contact is held until all that was offered before
// it has been admitted. Every node does so, and names records in the order of their admission,
// so contact never returns ahead of the cards that changed meanwhile. All other news may
// overtake cards.
type group struct {
	open int // offers that are neither finished nor held
	held []*offer
	then func()
}

// tail returns the group that new offers join.
func (l *link) tail() *group {
	if last := len(l.groups) - 1; last < 0 || l.groups[last].then != nil || len(l.groups[last].held) > 0 {
		return l.newGroup()
	}
	return l.groups[len(l.groups)-1]
}

func (l *link) newGroup() *group {
	l.groups = append(l.groups, new(group))
	return l.groups[len(l.groups)-1]
}

// advanceGroups reports whether it released any offer.
func (l *link) advanceGroups() (released bool) {
	for len(l.groups) > 0 && l.groups[0].open == 0 {
		g := l.groups[0]
		if held := g.held; len(held) > 0 {
			g.held, g.open = nil, len(held)
			for _, o := range held {
				o.isHeld = false
				o.route()
			}
			return true
		}
		if l.groups = slices.Delete(l.groups, 0, 1); g.then != nil {
			g.then()
		}
	}
	return false
}

// take starts an offer on its way.
func (l *link) take(o *offer) {
	const overhead = 128
	o.link, o.weight = l, overhead+len(o.card)
	if o.record != nil {
		o.weight += signedSize(o.record.Signed)
	}
	o.group.open++
	l.load += o.weight
	o.route()
}

// route puts an offer where its next step is taken.
func (o *offer) route() {
	l := o.link
	l.touch()
	switch {
	case !l.isOpen() || l.core.Replica.Has(o.id):
		o.finish()
	case o.record == nil && o.isRule:
		l.ruleIDs = append(l.ruleIDs, o)
	case o.record == nil && o.reconciled:
		l.foundIDs = append(l.foundIDs, o)
	case o.record == nil:
		l.newsIDs = append(l.newsIDs, o)
	case o.isRule && !o.record.FleetWide():
		o.finish() // It would wait for the rules, and they for it.
	case !o.claim():
	case !o.wasHeld && (l.core.bringsContact(o.record.GetNode()) || len(o.record.GetGateway().GetInContact()) > 0):
		o.hold()
	default:
		l.enqueue(o)
	}
}

// claim reports whether the offer is the one to bring its record. If not, it waits.
func (o *offer) claim() bool {
	l := o.link
	switch other := l.core.claims[o.id]; {
	case other == nil || other == o:
	case other.isHeld && !o.wasHeld:
		o.hold() // To wait for it could have two links wait for each other.
		return false
	case other.admitting || !o.outranks(other):
		o.awaits, o.waitEnds = other, l.core.now.Uptime+duplicateFetchDelay+l.core.patience()
		other.waiters, l.waiting = append(other.waiters, o), append(l.waiting, o)
		return false
	}
	l.core.claims[o.id] = o
	return true
}

func (o *offer) outranks(other *offer) bool {
	isOverdue := o.waitEnds != 0 && o.waitEnds <= o.link.core.now.Uptime
	return isOverdue || other.isHeld || o.record != nil && other.record == nil || o.card != nil && other.card == nil
}

// isOfferedBy reports whether a link's peer is known to have the record. o may be nil.
func (o *offer) isOfferedBy(l *link) bool {
	return o != nil && (o.link == l || slices.ContainsFunc(o.waiters, func(waiter *offer) bool { return waiter.link == l }))
}

func (o *offer) hold() {
	o.isHeld, o.wasHeld = true, true
	o.group.open--
	o.group.held = append(o.group.held, o)
	o.link.touch()
	o.wakeWaiters()
}

// finish ends an offer that is not held, whether or not its record was taken.
func (o *offer) finish() {
	if o.finished {
		return
	}
	l := o.link
	o.finished = true
	o.group.open--
	l.load -= o.weight
	if l.core.claims[o.id] == o {
		delete(l.core.claims, o.id)
	}
	o.wakeWaiters()
	l.touch()
}

func (o *offer) wakeWaiters() {
	waiters := o.waiters
	o.waiters = nil
	for _, waiter := range waiters {
		if waiter.awaits != o {
			continue
		}
		waiter.awaits = nil
		if o.finished && waiter.link == o.link {
			waiter.finish() // Its link has had its try.
		} else {
			waiter.route()
		}
	}
}

// endWaits routes the offers that have waited long enough.
func (l *link) endWaits() {
	for len(l.waiting) > 0 {
		o := l.waiting[0]
		if o.awaits != nil && !l.core.waitUntil(o.waitEnds) {
			return
		}
		if pop(&l.waiting); o.awaits != nil {
			o.awaits = nil
			o.route()
		}
	}
}
