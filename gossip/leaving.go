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
		if !g.graph.Load().bridgesRegions() {
			return
		}
		wasLeaving := g.leaving.Swap(true)
		if !wasLeaving {
			g.wake()
		}
	}
}

// stays reports whether p's record is marked neither Leaving nor Left.
func (lg *linkGraph) stays(p incarnation) bool {
	node := lg.record(p)
	return !node.GetLeaving() && !node.GetLeft()
}

// awaitsHandover reports whether a node in contact is leaving.
func (lg *linkGraph) awaitsHandover() bool {
	for p := range lg.contact {
		if lg.record(p).GetLeaving() {
			return true
		}
	}
	return false
}

// bridgesRegions reports whether this node has a link to another region, and a
// neighbour that stays would lose another without it.
func (lg *linkGraph) bridgesRegions() bool {
	var neighbours []incarnation
	far := false
	for _, link := range lg.own.GetLinks() {
		if peer := incarnationOf(link); lg.record(peer) != nil && lg.stays(peer) {
			neighbours = append(neighbours, peer)
			far = far || lg.record(peer).GetRegion() != lg.own.GetRegion()
		}
	}
	if !far {
		return false
	}
	// Only links that both ends list, which both then know to be reconciled.
	reached := lg.walk(neighbours[0], len(lg.contact), func(from, to incarnation) bool {
		return to != lg.self && lg.stays(to) && lg.lists(to, from)
	})
	for _, peer := range neighbours {
		if !reached[peer] {
			return true
		}
	}
	return false
}
