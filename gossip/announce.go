package gossip

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An announcer is when and what the keeper last told the fleet of its links.
type announcer struct {
	announced   *peerv1.Node
	announcedAt time.Time
	// differsSince is when the links began to differ from that, or zero.
	differsSince time.Time
	announceDue  <-chan time.Time
}

// announce signs a node record if one is due, or else sets the time for it.
func (k *keeper) announce() {
	chart, now := k.chart.Load(), time.Now()
	if sameLinks(k.announced, chart.own) {
		k.differsSince, k.announceDue = time.Time{}, nil
		return
	}
	if k.differsSince.IsZero() {
		k.differsSince = now
	}
	due := k.differsSince.Add(announceDelay)
	if chart.isNews(k.announced) {
		due = k.announcedAt.Add(announceInterval)
	}
	if now.Before(due) {
		k.announceDue = time.After(due.Sub(now))
		return
	}
	k.self.Announce(chart.own)
	k.announcer = announcer{announced: chart.own, announcedAt: now}
}

// holds counts the nodes in contact that list p and are listed by it.
func (c *chart) holds(p process) (nodes int) {
	for _, link := range c.record(p).GetLinks() {
		if peer := processOf(link); peer != c.self && c.contact[peer] && c.lists(peer, p) {
			nodes++
		}
	}
	return nodes
}

// isNews reports whether the fleet needs this node's record at once, given the one
// that it last announced. Every node pays for every record, so a change that moves
// nobody's contact waits for others to join it.
func (c *chart) isNews(announced *peerv1.Node) bool {
	if !sameState(announced, c.own) {
		return true
	}
	for _, link := range announced.GetLinks() {
		// The peer may be dead, unless it has said itself that it was leaving.
		if peer := processOf(link); !c.lists(c.self, peer) && !c.record(peer).GetLeft() {
			return true
		}
	}
	for _, link := range c.own.GetLinks() {
		// The peer may depend on this link, and a region counts those that it has.
		if peer := processOf(link); !hasLink(announced, peer) && (c.holds(peer) < fanout || c.record(peer).GetRegion() != c.own.GetRegion()) {
			return true
		}
	}
	return false
}
