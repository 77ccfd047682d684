package core

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Every node record goes to every node, so a node signs one only when the records would
// otherwise be wrong about it. One end's listing makes a link (see [record.ListingSuffices]),
// and that end is the dialler. So a node that joins costs one record, and one that leaves
// costs its own, and one for each neighbour that has to dial another.

const (
	// announceInterval merges a burst of changes into one record.
	announceInterval = 20 * time.Millisecond
	// A node's first link waits announceDelay for those that are still opening, and a later one
	// lateAnnounceDelay. The end that was dialled waits twice as long for the other to list it.
	announceDelay     = time.Second
	lateAnnounceDelay = 5 * time.Second
	// maxFirstDelay bounds the first wait however short of CPU a node is. Its cards have gone ahead,
	// and read as up for only ten seconds without its record.
	maxFirstDelay = 3 * time.Second
)

// An announcer is this node's record.
type announcer struct {
	announced   *peerv1.Node
	announcedAt time.Duration
	// announceAt is when the next is due, and stateDiffersSince when the state changed. Each is
	// zero if there is none.
	announceAt, stateDiffersSince time.Duration
	// lostSince is when a link that the records make was found to have ended, or zero.
	lostSince time.Duration

	reachable bool
	// undialable is why the last peer could not dial this node back.
	undialable string
}

// A listing is what decides how a link appears in records.
type listing struct {
	// listsAfter and promised are the versions that the peer and this node have given.
	listsAfter, promised uint32
	// unlistedSince is when the link was found not to count in the records, or zero.
	unlistedSince time.Duration
	peerLeft      bool
	// surplus is set once this node has dropped the link from its record, and is about to close it.
	surplus bool

	// surplusSince is when it was found not to be needed, or zero.
	surplusSince time.Duration

	awaitsDialBack bool
	// dialable is set once this node has reached the peer at its advertised address.
	dialable bool
	// roundTripMillis is zero until it has been measured, and within a region.
	roundTripMillis uint32
}

func (l *link) isListable() bool {
	return l.counts() && !l.surplus && l.ours.GetId() == l.core.node.GetId()
}

// admitsToFleet reports whether this node's record may make the link before it is live. A first sync
// can take long, and the fleet has this node's cards from its start. It has no old ones to serve meanwhile.
// A link that has been made so stays made.
func (l *link) admitsToFleet() bool {
	c := l.core
	return l.isPromised() && l.listsAfter != 0 && (l.isMadeByOwnRecord() || l.peerSynced && !c.synced && !slices.ContainsFunc(c.links, (*link).counts))
}

func (l *link) isMadeByOwnRecord() bool {
	return l.isOpen() && listingOf(l.core.announced, l.incarnation()).GetVersion() != 0
}

// promiseListing lets the peer's record make the link without another from this node.
func (l *link) promiseListing() {
	if l.promised == 0 && !l.isVisit() {
		l.promised = l.core.announced.GetLinksVersion()
		l.send(&peerv1.Frame{Kind: &peerv1.Frame_ListsAfter{ListsAfter: l.promised}})
	}
}

// announce signs a record if one is due, or else sets the time for it.
func (c *Core) announce() {
	c.announceAt = 0
	due := c.announcementDue()
	if c.left || due == math.MaxInt64 {
		return
	}
	if due = max(due, c.announcedAt+announceInterval); !c.waitUntil(due) {
		c.announceAt = due
		return
	}
	c.signRecord()
	c.putNode(c.announced)
	c.changed = true
}

func (c *Core) signRecord() {
	own := c.Self.Node()
	own.Id, own.Reachable, own.Joining, own.LinksVersion = c.node.GetId(), c.reachable, c.joining, c.announced.GetLinksVersion()+1
	for _, l := range c.links {
		// Any other link that is promised and not yet live has no version, so only the peer's record makes it.
		var version uint32
		if l.isListable() || l.admitsToFleet() {
			version = l.listsAfter
		} else if !l.isPromised() {
			continue
		}
		listed := listingOf(own, l.incarnation())
		if listed == nil {
			listed = &peerv1.Neighbour{Id: l.peer.GetId(), Start: l.peer.GetStart()}
			own.Links = append(own.Links, listed)
		}
		listed.Version = max(listed.GetVersion(), version)
		if l.roundTripMillis != 0 {
			listed.RoundTripMs = min(l.roundTripMillis, cmp.Or(listed.GetRoundTripMs(), l.roundTripMillis))
		}
	}
	c.announced, c.announcedAt, c.stateDiffersSince = own, c.now.Uptime, 0
	c.do(Announce{own})
}

func listingOf(node *peerv1.Node, peer topology.Incarnation) *peerv1.Neighbour {
	for _, link := range node.GetLinks() {
		if topology.IncarnationOf(link) == peer {
			return link
		}
	}
	return nil
}

// announcementDue returns when the next record should be signed, or the end of time.
func (c *Core) announcementDue() time.Duration {
	near, far := c.graph.Linked()
	if slices.ContainsFunc(near, c.hasLost) || slices.ContainsFunc(far, c.hasLost) {
		if len(c.admissions) == 0 {
			return 0
		}
		// The store may have the record in which that peer left. If this node's went first, nobody would get a grace.
		return c.since(&c.lostSince) + announceInterval
	}
	c.lostSince = 0
	// Protocol 0 follows every listing, even of a start that has ended.
	isLost := func(link *peerv1.Neighbour) bool { return c.hasLost(topology.IncarnationOf(link)) }
	if c.census.Older > 0 && slices.ContainsFunc(c.announced.GetLinks(), isLost) {
		return 0
	}

	var wait time.Duration
	switch isKnown := len(near)+len(far) > 0 && !record.IsOpening(c.announced); {
	case isKnown && (c.isOpening() || c.isOverloaded()):
		wait = c.lateWait()
	case c.isOpening():
		wait = c.firstWait()
	}
	due := time.Duration(math.MaxInt64)
	differs := record.IsOpening(c.announced) || c.announced.GetReachable() != c.reachable || c.announced.GetJoining() != c.joining
	// A node leaves the making of its first link to the dialler, which would otherwise list none if it died now.
	mayList := func(l *link) bool {
		return l.isListable() && (l.dial != nil || l.listsAfter == 0 || len(near)+len(far) > 0)
	}
	if differs && slices.ContainsFunc(c.links, mayList) {
		due = c.since(&c.stateDiffersSince) + wait
	}
	if slices.ContainsFunc(c.links, (*link).admitsToFleet) && !slices.ContainsFunc(c.links, (*link).isMadeByOwnRecord) {
		due = min(due, c.since(&c.stateDiffersSince)+c.firstWait())
	}
	for _, l := range c.links {
		if l.isListable() && l.isListedTooLong() {
			due = min(due, c.announcedAt+2*c.lateWait())
		}
		if l.isListable() {
			due = min(due, l.listingDue(slices.Contains(near, l.incarnation()) || slices.Contains(far, l.incarnation()), wait))
		}
	}
	return due
}

func (c *Core) firstWait() time.Duration { return min(announceDelay+c.patience(), maxFirstDelay) }

func (c *Core) lateWait() time.Duration { return lateAnnounceDelay + 4*c.patience() }

// since starts a wait, unless it has begun, and returns its start.
func (c *Core) since(began *time.Duration) time.Duration {
	*began = cmp.Or(*began, c.now.Uptime, 1)
	return *began
}

// listingDue returns when this node should sign for the sake of a link, or the end of time. A
// dialler waits for wait.
func (l *link) listingDue(counts bool, wait time.Duration) time.Duration {
	c := l.core
	listed := listingOf(c.announced, l.incarnation())
	switch {
	case listed == nil && (c.census.Older > 0 || l.peer.GetProtocol() == 0):
		return 0
	case counts || listed.GetVersion() >= l.listsAfter:
		l.unlistedSince = 0 // Another record would change nothing.
		return math.MaxInt64
	case l.dial != nil && l.dial.purpose == toFill:
	case l.dial != nil:
		wait = min(wait, c.firstWait()) // It may be the peer's first, or all that joins two groups.
	case len(l.groups) > 0 || c.graph.Node(l.incarnation()) != nil && !record.IsOpening(c.graph.Node(l.incarnation())):
		wait = 2 * c.lateWait() // The dialler's record is on its way, or is not urgent.
	default:
		wait = 2 * (announceDelay + c.patience())
	}
	return c.since(&l.unlistedSince) + wait
}

func (l *link) isPromised() bool { return l.promised != 0 && !l.live && l.isOpen() }

// hasLost reports whether this node has no link to a peer that it lists, or has promised to.
func (c *Core) hasLost(peer topology.Incarnation) bool {
	return !slices.ContainsFunc(c.links, func(l *link) bool {
		return l.peer != nil && l.incarnation() == peer && (l.isListable() || l.isPromised())
	})
}

// isOpening reports whether more is about to change in this node's record.
func (c *Core) isOpening() bool {
	return c.dialling[toJoin]+c.dialling[toFill] > 0 || slices.ContainsFunc(c.links, func(l *link) bool {
		return l.isLasting() && (l.awaitsDialBack || l.dial != nil && l.listsAfter == 0 && l.peer.GetProtocol() > 0)
	})
}
