package gossip

import (
	"context"
	"math/bits"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// redial is dial for an address that leads to no node in contact.
//
// While a partition lasts, every node has such dials waiting, and when it ends they
// all connect at once. One link is enough to restore contact, and each further one
// costs a handshake, a reconcile and two node records. So a connection stays silent
// until its turn, and is dropped if contact has returned by then.
func (g *Gossip) redial(ctx context.Context, address string) (started bool) {
	if !g.addresses.begin(address, fastRetry) {
		return false
	}
	g.tasks.Go(func() {
		raw, err := g.port.dialTCP(ctx, address)
		if err != nil {
			g.noteDial(ctx, address, nil, err)
			return
		}
		endTurn := g.awaitTurn(ctx)
		opened := func(peer *peerv1.Hello, err error) {
			g.noteDial(ctx, address, peer, err)
			endTurn()
		}
		if graph := g.graph.Load(); graph.addresses()[address] && address != graph.own.GetAddress() {
			_ = raw.Close()
			opened(nil, nil)
			return
		}
		g.openLink(ctx, raw, address, false, opened)
	})
	return true
}

// awaitTurn waits for the nodes ahead of this one, and then for this node's other
// redials. A peer that stalls delays the rest by maxTurnWait at most.
func (g *Gossip) awaitTurn(ctx context.Context) (end func()) {
	ctx, cancel := context.WithTimeout(ctx, maxTurnWait)
	defer cancel()
	sleep.For(ctx, time.Duration(g.graph.Load().round())*turnInterval)
	select {
	case g.turn <- struct{}{}:
		// The linkMaintainer needs time to add the new link to the graph.
		return func() { time.AfterFunc(announceInterval, func() { <-g.turn }) }
	case <-ctx.Done():
		return func() {}
	}
}

// round is how many rounds of redialling go before this node's. The nodes in contact
// compute the same order without messages: the one with the lowest id goes first, and each
// round doubles the number that have gone, in case those cannot get through.
func (lg *linkGraph) round() int {
	var ahead uint
	for p := range lg.contact {
		if p.id < lg.self.id {
			ahead++
		}
	}
	return bits.Len(ahead)
}
