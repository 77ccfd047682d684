package gossip

import (
	"context"
	"maps"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// updates is what the core has asked of the store and the publisher. Those may block, and call
// back with what they merge, so one goroutine applies them apart from the steps.
type updates struct {
	pending wake.Signal

	own        *peerv1.Node
	contact    []core.SetContact
	reconciled []core.Reconciled
	roundTrips map[string]uint32
	// state is the core's latest, which lookups may not have yet.
	state core.State
	// hasSynced is set if that has become synced.
	hasSynced bool

	// regions is by id, of the nodes in contact. Only that goroutine uses it.
	regions map[string]string
}

// queueUpdate needs mu.
func (g *Gossip) queueUpdate(action core.Action) {
	switch u := &g.updates; a := action.(type) {
	case core.Announce:
		u.own = a.Node
	case core.SetContact:
		u.contact = append(u.contact, a)
	case core.SetRoundTrips:
		u.roundTrips = a.Millis
	case core.Reconciled:
		u.reconciled = append(u.reconciled, a)
	case core.SetState:
		u.hasSynced = a.Sync == core.Synced && (u.hasSynced || u.state.Sync != core.Synced)
		u.state = a.State
		if a.Sync == core.Partial {
			// Lookups must know before the first of the cards is admitted.
			g.state.Store(&core.State{Sync: core.Partial, Ready: g.state.Load().Ready})
		}
	}
	g.updates.pending.Notify()
}

func (g *Gossip) runUpdates(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.updates.pending:
			g.applyUpdates()
		}
	}
}

func (g *Gossip) applyUpdates() {
	u := &g.updates
	g.mu.Lock()
	own, contact, roundTrips, reconciled, state, hasSynced := u.own, u.contact, u.roundTrips, u.reconciled, u.state, u.hasSynced
	u.own, u.contact, u.roundTrips, u.reconciled, u.hasSynced = nil, nil, nil, nil, false
	g.mu.Unlock()

	if own != nil {
		g.cfg.Self.Announce(own)
	}
	for _, change := range contact {
		u.regions = change.Apply(u.regions)
	}
	if len(contact) > 0 {
		g.cfg.Store.SetContact(contact[len(contact)-1].Self, maps.Clone(u.regions))
	}
	if roundTrips != nil {
		g.cfg.Store.SetRoundTrips(roundTrips)
	}
	for _, r := range reconciled {
		g.cfg.Store.Reconciled(r.Abandoned, r.Skew)
	}
	if hasSynced {
		g.cfg.Store.SetSynced()
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if state != u.state {
		return
	}
	if was := g.state.Swap(&state); state.Ready && !was.Ready {
		g.cfg.OnReady()
	}
}
