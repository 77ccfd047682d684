package gossip

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An announcer is the last node record that this node announced, and when the next is due.
type announcer struct {
	announced   *peerv1.Node
	announcedAt time.Time
	// differsSince is when the links began to differ from that, or zero.
	differsSince time.Time
	announceDue  <-chan time.Time
}

// announce signs a node record if one is due, or else sets the time for it.
func (m *linkMaintainer) announce() {
	graph, now := m.graph.Load(), time.Now()
	if sameLinks(m.announced, graph.own) {
		m.differsSince, m.announceDue = time.Time{}, nil
		return
	}
	if m.differsSince.IsZero() {
		m.differsSince = now
	}
	due := m.differsSince.Add(announceDelay)
	if graph.needsAnnouncing(m.announced) {
		due = m.announcedAt.Add(announceInterval)
	}
	if now.Before(due) {
		m.announceDue = time.After(due.Sub(now))
		return
	}
	m.self.Announce(graph.own)
	m.announcer = announcer{announced: graph.own, announcedAt: now}
}

// mutualLinks counts the nodes in contact that list p and are listed by it.
func (lg *linkGraph) mutualLinks(p incarnation) (nodes int) {
	for _, link := range lg.record(p).GetLinks() {
		if peer := incarnationOf(link); peer != lg.self && lg.contact[peer] && lg.lists(peer, p) {
			nodes++
		}
	}
	return nodes
}

// needsAnnouncing reports whether this node's record must be signed at once, given the one
// that it last announced. Every record goes to every node, so a change that affects no
// node's contact is delayed and batched.
func (lg *linkGraph) needsAnnouncing(announced *peerv1.Node) bool {
	if !sameState(announced, lg.own) {
		return true
	}
	for _, link := range announced.GetLinks() {
		// The peer may be dead, unless it has said itself that it was leaving.
		if peer := incarnationOf(link); !lg.lists(lg.self, peer) && !lg.record(peer).GetLeft() {
			return true
		}
	}
	for _, link := range lg.own.GetLinks() {
		// The peer may depend on this link, and a region counts those that it has.
		if peer := incarnationOf(link); !hasLink(announced, peer) && (lg.mutualLinks(peer) < fanout || lg.record(peer).GetRegion() != lg.own.GetRegion()) {
			return true
		}
	}
	return false
}
