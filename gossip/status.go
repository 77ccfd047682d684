package gossip

import (
	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// Ready reports whether the first sync has finished, failed or taken too long. Once it has, it
// stays so.
func (g *Gossip) Ready() bool { return g.state.Load().Ready }

// hasLost reports whether the store has lost records since the first sync.
func (g *Gossip) hasLost() bool { return g.state.Load().Sync == core.Synced && !g.cfg.Store.Synced() }

// Unsynced is nil once "no match" is an answer. While the first sync is under way not even a match
// is, and the error is a [fault.ErrPartial].
func (g *Gossip) Unsynced() error {
	state, class := g.state.Load(), fault.ErrUnavailable
	switch {
	case g.hasLost():
		return fault.Errorf(fault.ErrPartial, "this node's cache was damaged, and it has yet to sync with its fleet again")
	case state.Sync.IsWhole():
		return nil
	case state.Sync == core.Partial:
		return fault.Errorf(fault.ErrPartial, "this node has not yet synced with its fleet: it holds only part of it so far")
	case !state.Ready:
		class = fault.ErrPartial
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return fault.Errorf(class, "this node has not yet synced with its fleet: %w", g.core.WhyUnsynced())
}

// Stats counts links and refusals.
func (g *Gossip) Stats() core.Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.core.Stats()
}

// Problems says in sentences what is wrong, and what to do.
func (g *Gossip) Problems() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.core.Problems()
}
