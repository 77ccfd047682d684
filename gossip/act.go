package gossip

import (
	"context"
	"net"
	"time"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/sleep"
)

// resolveInterval is how often a --join name is looked up.
const resolveInterval = 3 * time.Second

// act carries out one of the core's actions. It needs mu.
func (g *Gossip) act(action core.Action) {
	switch a := action.(type) {
	case core.Send:
		g.links[a.Link].queue(a.Frames)
	case core.Close:
		g.links[a.Link].finish(a.Cause)
		delete(g.links, a.Link)
	case core.Dial:
		g.spawn(func(ctx context.Context) { g.dial(ctx, a.Address) })
	case core.DialBack:
		g.spawn(func(ctx context.Context) { g.step(core.DialledBack{Link: a.Link, Err: g.pool.DialBack(ctx, a.Peer)}) })
	case core.Admit:
		g.spawn(func(context.Context) {
			incomplete, refusal := g.cfg.Store.Admit(a.Records, a.Blobs, a.Origin)
			g.step(core.Admitted{Number: a.Number, Incomplete: incomplete, Refusal: refusal})
		})
	case core.SetPool:
		g.pool.Set(a.Members)
	case core.Log:
		g.spawn(func(ctx context.Context) { g.cfg.Log.LogAttrs(ctx, a.Level, a.Message, a.Attrs...) })
	case core.Flushed, core.RevocationConfirmed, core.Answered:
		g.waiters.deliver(a)
	case core.Announce, core.SetContact, core.SetRoundTrips, core.Reconciled, core.SetState:
		g.queueUpdate(a)
	}
}

func (g *Gossip) dial(ctx context.Context, address string) {
	c, err := g.protocol.Dial(ctx, address)
	if err != nil {
		g.cfg.Log.Debug("cannot link", "address", address, "error", err)
		g.step(core.DialFailed{Address: address, Err: err})
		return
	}
	g.runLink(c.(*transport.Conn), address)
}

// resolve follows a target's addresses until ctx ends.
func (g *Gossip) resolve(ctx context.Context, target string) {
	host, port, _ := net.SplitHostPort(target)
	for ; ctx.Err() == nil; sleep.For(ctx, resolveInterval) {
		lookup, cancel := context.WithTimeout(ctx, transport.HandshakeTimeout)
		hosts, err := g.cfg.Network.LookupHost(lookup, host)
		cancel()
		addresses := make([]string, len(hosts))
		for i, host := range hosts {
			addresses[i] = net.JoinHostPort(host, port)
		}
		g.step(core.Resolved{Target: target, Addresses: addresses, Err: err})
		if err == nil && net.ParseIP(host) != nil {
			return
		}
	}
}
