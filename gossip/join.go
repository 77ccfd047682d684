package gossip

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/sleep"
)

// A join is one --join target and the addresses that it stands for.
type join struct {
	target string

	mu        sync.Mutex
	resolved  bool
	addresses []string
	err       error // of the last lookup

	failure lasterror.Value // for logging
}

// resolve follows a target's addresses until ctx ends. A failed lookup keeps the
// last ones, since DNS is often what an outage takes away.
func (g *Gossip) resolve(ctx context.Context, j *join) {
	host, port, _ := net.SplitHostPort(j.target)
	for ctx.Err() == nil {
		lookup, cancel := context.WithTimeout(ctx, handshakeTimeout)
		hosts, err := g.port.network.LookupHost(lookup, host)
		cancel()
		addresses := make([]string, len(hosts))
		for i, host := range hosts {
			addresses[i] = net.JoinHostPort(host, port)
		}

		j.mu.Lock()
		first := !j.resolved
		j.resolved, j.err = true, err
		if err == nil {
			j.addresses = shuffled(addresses)
		}
		j.mu.Unlock()
		if first {
			g.wake()
		}
		if err == nil && net.ParseIP(host) != nil {
			return
		}
		sleep.For(ctx, resolveInterval)
	}
}

// A joinState is how far a target has got.
type joinState struct {
	// joined: an address leads to another node that is in contact.
	// alone: every address leads to this node.
	// reached: every address leads to this node or to one in contact.
	// tried: every address has had an answer or failed.
	joined, alone, reached, tried bool
	// open is the addresses that lead to no node in contact.
	open []string
	err  error
}

// stateOf takes an address that a node in contact advertises to lead to that node.
func (g *Gossip) stateOf(j *join, graph *linkGraph) joinState {
	j.mu.Lock()
	addresses := j.addresses
	state := joinState{tried: j.resolved, alone: len(addresses) > 0, err: j.err}
	j.mu.Unlock()

	state.reached = len(addresses) > 0
	for _, address := range addresses {
		a := g.addresses.lookup(address)
		if graph.contact[a.leadsTo] || graph.addresses()[address] && address != graph.own.GetAddress() {
			state.joined, state.alone = true, false
			continue
		}
		state.open = append(state.open, address)
		state.alone, state.reached = state.alone && a.isSelf(), state.reached && a.isSelf()
		state.tried = state.tried && !a.at.IsZero()
		if a.err != nil && !a.isSelf() {
			state.err = a.err
		}
	}
	if state.reached || state.err == nil || state.joined && g.synced.Load() {
		state.err = nil
	} else {
		state.err = fmt.Errorf("cannot join %s: %w", j.target, state.err)
	}
	return state
}

// dialFormerNeighbours has a node that restarts come back through its own region. Through
// --join, a rollout would give one node many links that are soon closed as surplus.
func (m *linkMaintainer) dialFormerNeighbours(ctx context.Context) {
	former := m.graph.Load().formerNeighbours()
	for _, address := range former {
		m.dial(ctx, address, slowRetry)
	}
	m.addresses.noteFormer(former)
}

func (m *linkMaintainer) dialJoins(ctx context.Context) {
	if m.addresses.awaitsFormer() {
		return
	}
	var open []string
	for _, j := range m.joins {
		state := m.stateOf(j, m.graph.Load())
		open = append(open, state.open...)
		if state.err == nil && !state.joined {
			continue // No dial has had a result yet.
		}
		switch j.failure.Set(state.err) {
		case lasterror.Failed:
			m.log.Warn("cannot join; will keep trying", "join", j.target, "error", state.err)
		case lasterror.Recovered:
			m.log.Info("joined", "join", j.target)
		}
	}
	dials := 0
	for _, address := range shuffled(open) {
		if dials < maxJoinDials && m.redial(ctx, address) {
			dials++
		}
	}
}
