package sim

import (
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// memberlist starts its own goroutines, so only its effects are here: its traffic, and its verdicts.

const (
	// probeBytes is what a member receives in a second, as measured between real processes.
	probeBytes = 330
	// A verdict takes a probe to come round and fail, and then the time for suspicion.
	minVerdictTime = 3 * time.Second
	maxVerdictTime = 5 * time.Second
)

type pool struct {
	members []*peerv1.Node
	alive   []uint64 // by start
	// countedUntil is the time up to which its probes have been counted.
	countedUntil time.Duration
}

func (p *process) setPool(members []*peerv1.Node) {
	p.countProbes()
	if len(p.pool.alive) == 0 && len(members) > 0 {
		p.received += 2 * handshakeSize // One join is made, and on average one is taken.
	}
	for _, member := range members {
		if !slices.ContainsFunc(p.pool.members, func(old *peerv1.Node) bool { return old.GetStart() == member.GetStart() }) {
			p.received += handshakeSize
		}
	}
	p.pool.members = members
	p.reviewPool()
}

func (p *process) countProbes() {
	if len(p.pool.members) > 0 {
		p.received += int(probeBytes * (p.now - p.pool.countedUntil) / time.Second)
	}
	p.pool.countedUntil = p.now
}

func (w *world) reviewPools() {
	for _, p := range w.running() {
		p.reviewPool()
	}
}

// reviewPool follows a change in the network or in the members.
func (p *process) reviewPool() {
	if len(p.pool.members)+len(p.pool.alive) == 0 {
		return
	}
	p.after(p.between(minVerdictTime, maxVerdictTime), func() {
		var alive []uint64
		var dead []*peerv1.Node
		for _, member := range p.pool.members {
			m := p.byAddress[member.GetAddress()]
			if m != nil && m.process != nil && m.process.start == member.GetStart() && !m.process.isFrozen() && p.connects(p.machine, m) {
				alive = append(alive, member.GetStart())
			} else if slices.Contains(p.pool.alive, member.GetStart()) {
				dead = append(dead, member)
			}
		}
		p.pool.alive = alive
		p.step(core.PoolChanged{Alive: len(alive)})
		for _, member := range dead {
			p.step(core.Suspected{Node: topology.IncarnationOf(member)})
		}
	})
}
