package demo

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/a2a-node/a2a-node/gossip"
)

// edge is the region that only dials out, and that the tour cuts off.
const edge = "edge"

// A wan stands between the regions' nodes, which are all on loopback. A cut
// breaks connections at once, which spares the tour the wait for a heartbeat.
type wan struct {
	mu        sync.Mutex
	regions   map[string]string // by peer address
	isCut     bool
	edgeConns []net.Conn // all that left the edge since the last cut
}

// attach puts a node in a region, and returns its way to the others.
func (w *wan) attach(address, region string) gossip.Network {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.regions == nil {
		w.regions = make(map[string]string)
	}
	w.regions[address] = region
	return uplink{wan: w, region: region}
}

// cutEdge cuts the edge off, or restores it.
func (w *wan) cutEdge(cut bool) {
	w.mu.Lock()
	conns := w.edgeConns
	w.isCut, w.edgeConns = cut, nil
	w.mu.Unlock()
	for _, conn := range conns {
		conn.Close()
	}
}

// admit reports whether a new connection may stay.
func (w *wan) admit(conn net.Conn, from, address string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	to := w.regions[address]
	if from == to || from != edge && to != edge {
		return true
	}
	if to == edge || w.isCut {
		return false
	}
	w.edgeConns = append(w.edgeConns, conn)
	return true
}

type uplink struct {
	gossip.TCP
	wan    *wan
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
