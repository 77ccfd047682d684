// Package wan stands between regions whose nodes are all on loopback, so that one
// of them can be cut off. A cut breaks connections at once, which spares a demo or
// a test the wait for a heartbeat.
package wan

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/a2a-node/a2a-node/gossip/transport"
)

// A WAN joins regions. Its zero value has no edge.
type WAN struct {
	// Edge is the region that only dials out, and that Cut cuts off.
	Edge string

	mu        sync.Mutex
	regions   map[string]string // by peer address
	isCut     bool
	edgeConns []net.Conn // all that left the edge since the last cut
}

// Attach puts a node in a region, and returns its way to the others.
func (w *WAN) Attach(address, region string) transport.Network {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.regions == nil {
		w.regions = make(map[string]string)
	}
	w.regions[address] = region
	return uplink{wan: w, region: region}
}

// Cut cuts the edge off, or restores it.
func (w *WAN) Cut(cut bool) {
	w.mu.Lock()
	conns := w.edgeConns
	w.isCut, w.edgeConns = cut, nil
	w.mu.Unlock()
	for _, conn := range conns {
		conn.Close()
	}
}

// admit reports whether a new connection may stay.
func (w *WAN) admit(conn net.Conn, from, address string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	to := w.regions[address]
	if from == to || from != w.Edge && to != w.Edge {
		return true
	}
	if to == w.Edge || w.isCut {
		return false
	}
	w.edgeConns = append(w.edgeConns, conn)
	return true
}

type uplink struct {
	transport.TCP
	wan    *WAN
	region string
}

func (u uplink) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := u.TCP.Dial(ctx, address)
	if err == nil && !u.wan.admit(conn, u.region, address) {
		conn.Close()
		return nil, fmt.Errorf("no route from %s to %s", u.region, address)
	}
	return conn, err
}
