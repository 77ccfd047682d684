package gossip

import (
	"context"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
)

// HandOver is for a node that is about to stop. If it holds the last link between
// two regions, it says that it is leaving and waits a moment for another to open,
// so that a rolling restart cuts no region off.
func (g *Gossip) HandOver(ctx context.Context) {
	for deadline := time.Now().Add(handoverWait); ctx.Err() == nil && time.Now().Before(deadline); sleep.For(ctx, handoverPoll) {
		if !g.chart.Load().bridgesRegions() {
			return
		}
		if !g.leaving.Swap(true) {
			g.wake()
		}
	}
}

// stays reports whether p's links can be counted on.
func (c *chart) stays(p process) bool {
	node := c.record(p)
	return !node.GetLeaving() && !node.GetLeft()
}

// awaitsHandover reports whether a node in contact is leaving.
func (c *chart) awaitsHandover() bool {
	for p := range c.contact {
		if c.record(p).GetLeaving() {
			return true
		}
	}
	return false
}

// bridgesRegions reports whether this node has a link to another region, and a
// neighbour that stays would lose another without it.
func (c *chart) bridgesRegions() bool {
	var neighbours []process
	far := false
	for _, link := range c.own.GetLinks() {
		if peer := processOf(link); c.record(peer) != nil && c.stays(peer) {
			neighbours = append(neighbours, peer)
			far = far || c.record(peer).GetRegion() != c.own.GetRegion()
		}
	}
	if !far {
		return false
	}
	// Only links that both ends list, which both then know to be reconciled.
	reached := c.walk(neighbours[0], len(c.contact), func(from, to process) bool {
		return to != c.self && c.stays(to) && c.lists(to, from)
	})
	for _, peer := range neighbours {
		if !reached[peer] {
			return true
		}
	}
	return false
}
