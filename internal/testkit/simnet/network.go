// Package simnet is an in-memory network that behaves like TCP on paths with
// delay, loss, a limited rate and cuts.
//
// It waits only on channels and timers, so under testing/synctest its time is
// fake. Bytes arrive whole and in order, or not at all.
package simnet

import (
	"math/rand/v2"
	"sync"
	"time"
)

// retransmission is what a lost segment costs.
const retransmission = 200 * time.Millisecond

// A Path is one direction between two hosts.
type Path struct {
	Delay time.Duration
	// Loss is the share of segments that must be sent again.
	Loss float64
	// Rate is the bytes in a second that all its connections share, or zero for no limit.
	Rate int
	// Cut drops everything without a word. What was waiting flows when it ends.
	Cut bool
}

type route struct{ from, to string }

// A Network is a set of hosts and the paths between them.
type Network struct {
	// mu guards the network and every host and connection on it.
	mu       sync.Mutex
	random   *rand.Rand
	paths    map[route]Path
	bytes    map[route]int64
	busy     map[route]time.Time // until when a route with a rate is sending
	open     map[string]int      // connections, by address
	names    map[string][]string
	hosts    map[string]*Host
	firewall func(from, to string) bool
	rerouted chan struct{} // closed and replaced when a path changes
}

// New makes a network on which all paths are perfect.
func New(seed uint64) *Network {
	return &Network{
		random: rand.New(rand.NewPCG(seed, 0)),
		paths:  make(map[route]Path), bytes: make(map[route]int64), names: make(map[string][]string), hosts: make(map[string]*Host),
		busy: make(map[route]time.Time), open: make(map[string]int),
		firewall: func(_, _ string) bool { return true }, rerouted: make(chan struct{}),
	}
}

// Path returns the path between two IP addresses.
func (n *Network) Path(from, to string) Path {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.paths[route{from, to}]
}

// SetPath sets one direction between two IP addresses.
func (n *Network) SetPath(from, to string, path Path) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.paths[route{from, to}] = path
	close(n.rerouted)
	n.rerouted = make(chan struct{})
}

// SetName has a DNS name resolve to these addresses.
func (n *Network) SetName(name string, ips ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = ips
}

// SetFirewall says who may open a connection to whom. Others get no answer.
func (n *Network) SetFirewall(allows func(from, to string) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.firewall = allows
}

// Bytes counts what one address has read from another.
func (n *Network) Bytes(from, to string) int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.bytes[route{from, to}]
}

// Connections counts those that an address has not closed.
func (n *Network) Connections(ip string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.open[ip]
}

// departure is when a segment will have left, behind all that was sent on its route before.
func (n *Network) departure(r route, size int) time.Time {
	at, rate := time.Now(), n.paths[r].Rate
	if rate == 0 {
		return at
	}
	if n.busy[r].After(at) {
		at = n.busy[r]
	}
	n.busy[r] = at.Add(time.Duration(size) * time.Second / time.Duration(rate))
	return n.busy[r]
}

// transit is how long a segment takes on a route.
func (n *Network) transit(r route) time.Duration {
	path := n.paths[r]
	delay := path.Delay
	for path.Loss > 0 && n.random.Float64() < min(path.Loss, 0.9) {
		delay += retransmission
	}
	return delay
}
