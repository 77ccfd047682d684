package core

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// One node dials at most maxRedials lost nodes at once, and as many --join addresses in a tick.
	maxRedials = 4
	// regainRound is how long one node has the turn to dial a lost region.
	regainRound = 6 * time.Second
	// The nodes in contact together dial a lost --join address once in joinRarity ticks.
	joinRarity = 3
	// They dial a node that they have forgotten once in forgottenRarity.
	forgottenRarity = 60
	// minJoinChance is for a --join address that few other nodes have.
	minJoinChance = 1.0 / 30
	// firstRound is how long a missing link between regions is left to the nodes whose turn it
	// is. Later rounds last twice as long each, up to slowRetry.
	firstRound = 2 * time.Second
	// shortageDelay comes before the first round where nodes have just joined, and may have links
	// that are not yet heard of.
	shortageDelay = 2 * time.Second
	// outdatedLinkLife is how long a link made with an old credential or id is kept, for a new
	// one to take its place.
	outdatedLinkLife = 5 * time.Second
	// surplusDelay is how long the links that take another's place have to be heard of everywhere.
	surplusDelay = 5 * time.Second
	// surplusLinkLife is how long a link stays open after this node's record has dropped it.
	surplusLinkLife = 4 * time.Second
)

// dialPromptly opens the links that cannot wait for a tick.
func (c *Core) dialPromptly() {
	if !c.ready {
		c.dialJoins(1)
	}
	c.fillRegion()
	if c.ready {
		c.bridgeRegions()
	}
}

func (c *Core) dialPeriodically() {
	if c.graph.Dirty() {
		c.update()
	} else {
		c.dialPromptly()
	}
	chance := 1 / float64(max(1, c.census.InContact))
	if c.synced && chance < 1 {
		c.dialJoins(max(chance/joinRarity, minJoinChance))
	} else {
		c.dialJoins(1)
	}
	if c.synced || !c.isFetchingFleet() { // Until all records have come, most nodes look lost.
		c.regainLost(chance)
	}
	c.hasDialled = true
	c.pruneAttempts()
}

// isNewPeer reports whether a node is worth dialling for one more link.
func (c *Core) isNewPeer(node *peerv1.Node) bool {
	return !node.GetLeaving() && c.mayDial(node.GetAddress(), toFill) && !c.isLinkedAt(node.GetAddress())
}

func (c *Core) isProvenNewPeer(node *peerv1.Node) bool {
	return node.GetReachable() && c.isNewPeer(node)
}

// fillRegion keeps MinLinks in this node's region.
func (c *Core) fillRegion() {
	region := c.node.GetRegion()
	links := c.dialling[toFill] + c.countLinks(func(l *link) bool {
		return l.isLasting() && !l.isFar() && (l.live || l.dial == nil || l.dial.purpose != toFill)
	})
	wanted := c.Limits.MinLinks
	if c.isOverloaded() {
		wanted /= 2
	}
	for ; links < wanted; links++ {
		if !c.dialNode(c.graph.ChooseIn(region, c.Random, c.isProvenNewPeer), toFill) &&
			!c.dialNode(c.graph.ChooseIn(region, c.Random, c.isNewPeer), toFill) {
			return
		}
		c.choseAmong = c.graph.RegionSize()
	}
}

// widenLinks dials one more node once the region has doubled since this one last chose. Nodes that
// start together choose among the few that they know, and one node may be all that joins two such groups.
func (c *Core) widenLinks() {
	size := c.graph.RegionSize()
	if size < 2*max(c.choseAmong, c.Limits.MinLinks+1) || c.now.Uptime < c.readyAt+shortageDelay {
		return
	}
	c.choseAmong = size
	if c.countLinks(func(l *link) bool { return l.isLasting() && !l.isFar() }) < c.Limits.FullLinks {
		c.dialNode(c.graph.ChooseIn(c.node.GetRegion(), c.Random, c.isProvenNewPeer), toFill)
	}
}

// A shortage is when a region was found to lack so many links, and the first round in which this
// node has not dialled it.
type shortage struct {
	lacking int
	since   time.Duration
	round   int
}

// bridgeRegions dials each region that has too few links to this one, if it is this node's turn.
func (c *Core) bridgeRegions() {
	if c.announceAt != 0 || record.IsOpening(c.announced) {
		return // The records do not yet show which component this node is of.
	}
	before := c.shortages
	c.shortages = nil
	for _, s := range c.graph.Shortages(c.Limits.Bridges) {
		if c.shortages == nil {
			c.shortages = make(map[string]*shortage)
		}
		known := cmp.Or(c.shortages[s.Region], before[s.Region])
		if known == nil || known.lacking < s.Lacking {
			known = &shortage{lacking: s.Lacking, since: c.now.Uptime}
			if s.Minor || c.now.Uptime < c.readyAt+shortageDelay {
				known.since += shortageDelay + c.patience()
			}
		}
		c.shortages[s.Region] = known
		if c.now.Uptime < known.since {
			continue
		}
		round := roundAfter(max(0, c.now.Uptime-known.since-c.patience()))
		bridges := c.dialling[toBridge] + c.countLinks(func(l *link) bool { return l.isLasting() && l.isFar() })
		if round >= known.round && bridges < c.Limits.FullBridges && c.graph.HasTurn(s, round) &&
			c.dialNode(c.graph.ChooseFor(s, c.Random, c.isProvenNewPeer), toBridge) {
			known.round = round + 1
		}
	}
}

func roundAfter(elapsed time.Duration) int {
	return bits.Len64(uint64(min(elapsed, slowRetry)/firstRound)) + int(elapsed/slowRetry)
}

// A loss is when a region was found to have nodes out of contact, and this node's last dial to one.
type loss struct {
	since time.Duration
	dial  *dial
}

// regainLost dials nodes that are out of contact. For each lost region the nodes of this one take
// turns, so that a region which is dead for good takes no dials from one that is only cut off.
func (c *Core) regainLost(chance float64) {
	isLost := func(address string) bool {
		_, isTaken := c.graph.Advertiser(address)
		return !isTaken && c.mayDial(address, toRegain) && !c.isLinkedAt(address)
	}
	losses, before := c.graph.Losses(), c.regaining
	c.Random.Shuffle(len(losses), func(i, j int) { losses[i], losses[j] = losses[j], losses[i] })
	c.regaining = nil
	for _, s := range losses {
		if c.regaining == nil {
			c.regaining = make(map[string]*loss)
		}
		known := cmp.Or(before[s.Region], &loss{since: c.now.Uptime})
		c.regaining[s.Region] = known
		// One dial at a time, but for a node that is alone.
		isFree := known.dial == nil || known.dial.ended || c.census.InContact == 1
		if !isFree || c.dialling[toRegain] >= maxRedials || !c.graph.HasTurn(s, int((c.now.Uptime-known.since)/regainRound)) {
			continue
		}
		if node := c.graph.ChooseLost(s, c.Random, func(n *peerv1.Node) bool { return isLost(n.GetAddress()) }); c.dialNode(node, toRegain) {
			known.dial = c.dials[node.GetAddress()]
			known.dial.goesFirst = c.node.GetRegion() < s.Region
		}
	}

	// Those that have gone are worth a try to a node that has nobody else. One that is forgotten may
	// also have been cut off all along, and be unable to dial.
	var gone []string
	if c.census.InContact == 1 {
		gone = slices.Concat(c.departed, c.forgotten)
	} else if len(c.forgotten) > 0 && c.Random.Float64() < chance/forgottenRarity {
		gone = c.forgotten
	}
	if len(gone) > 0 {
		if address := gone[c.Random.IntN(len(gone))]; isLost(address) {
			c.dialAddress(address, toRegain)
		}
	}
}

func (l *link) isOutdated() bool {
	return !l.ownIdentity.SameButForDates(l.core.identity) || l.ours.GetId() != l.core.node.GetId()
}

// replaceOutdated renews the links made under another credential or id. The new link opens before
// the old one closes, so nobody sees this node go stale. One to a peer that cannot be dialled stays
// for as long as the old credential holds.
func (c *Core) replaceOutdated() {
	for _, l := range c.links {
		if !l.isOpen() || l.closeAt != 0 || !l.isOutdated() {
			continue
		}
		if !l.renewing {
			address := l.peer.GetAddress()
			if l.dial != nil {
				address = l.dial.address
			}
			l.renewing = c.dialAddress(address, toRenew)
		}
		isReplaced := slices.ContainsFunc(c.links, func(other *link) bool { return other.isSound() && other.incarnation() == l.incarnation() })
		if isReplaced || l.ours.GetId() != c.node.GetId() {
			l.closeAfter(outdatedLinkLife)
		}
	}
}

// closeSurplus closes second links to one peer, and links that are not needed between regions or to a
// crowded peer. Only a link's dialler does, so the other end has no need to sign a record.
func (c *Core) closeSurplus() {
	var surplus []topology.Incarnation
	if slices.ContainsFunc(c.links, func(l *link) bool { return l.isLasting() && l.isFar() }) {
		surplus = c.graph.Surplus(c.Limits.Bridges)
	}
	// This node keeps MinLinks, or it would dial again, and perhaps reach only the same peer.
	if extra := c.countLinks(func(l *link) bool { return l.isLasting() && l.live && !l.isFar() }) - c.Limits.MinLinks; extra > 0 {
		crowded := c.graph.SurplusToCrowded(2*c.Limits.FullLinks, c.Limits.FullLinks)
		surplus = append(surplus, crowded[:min(extra, len(crowded))]...)
	}
	for i, l := range c.links {
		if !l.isLasting() || !l.live || l.dial == nil {
			continue
		}
		if !slices.Contains(surplus, l.incarnation()) {
			l.surplusSince = 0
		} else if c.now.Uptime >= c.since(&l.surplusSince)+surplusDelay+2*c.patience() {
			l.surplus, c.changed = true, true
			l.closeAfter(surplusLinkLife + c.patience())
		}
		for j, other := range c.links {
			// Of two diallers the one with the higher start yields, so one link always stays.
			yields := other.dial != nil && j > i || other.dial == nil && c.node.GetStart() > l.peer.GetStart()
			if yields && other.isSound() && other.incarnation() == l.incarnation() {
				l.close(errors.New("another link leads to that peer"))
			}
		}
	}
}

// isSound reports whether the link can take over from another: it has had time to go live at
// the other end too, and no ping is open.
func (l *link) isSound() bool {
	return l.isLasting() && l.live && l.core.now.Uptime-l.liveAt >= tickInterval && !l.isOutdated() && l.answerBy == 0
}
