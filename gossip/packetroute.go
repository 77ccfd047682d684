package gossip

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/a2a-node/a2a-node/internal/sleep"
)

// A packetRoute is the connection that carries packets to one member. A pool has one for
// every member, so it costs only a connection and the goroutine that reads it.
type packetRoute struct {
	cancel context.CancelFunc
	// conn is nil while the member is being dialled, and until then packets wait.
	// The transport's mutex guards both.
	conn    net.Conn
	waiting [][]byte
}

// WriteToAddress sends a packet or drops it. It never fails: on an error
// memberlist abandons the probe, and a dead member would stay alive.
func (t *poolTransport) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	var c net.Conn
	t.mu.Lock()
	t.addRoute(to.Name, func(ctx context.Context, r *packetRoute) { t.dial(ctx, to.Name, r) })
	if r := t.routes[to.Name]; r != nil {
		c = r.conn
		if c == nil && len(r.waiting) < packetQueue {
			r.waiting = append(r.waiting, packet)
		}
	}
	t.mu.Unlock()
	if c != nil {
		writePacket(c, packet)
	}
	return time.Now(), nil
}

// addRoute makes a route that lasts while run does, unless the member has one or
// there is no room. The caller holds the mutex.
func (t *poolTransport) addRoute(name string, run func(context.Context, *packetRoute)) (added bool) {
	if t.routes[name] != nil || t.routes == nil || len(t.routes) >= 2*maxPoolSize {
		return false
	}
	ctx, cancel := context.WithCancel(t.ctx)
	r := &packetRoute{cancel: cancel}
	t.routes[name] = r
	t.tasks.Go(func() {
		defer cancel()
		run(ctx, r)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.routes, name)
	})
	return true
}

func (t *poolTransport) dial(ctx context.Context, name string, r *packetRoute) {
	c, err := t.open(ctx, name, packetPurpose)
	if err != nil {
		// memberlist sends in bursts, and each would be another dial.
		sleep.For(ctx, probeInterval)
		return
	}
	t.runRoute(ctx, r, c)
}

// acceptRoute receives on a connection that a member dialled. Answers go back the same
// way if they have no other, which halves the connections.
func (t *poolTransport) acceptRoute(name string, c net.Conn) {
	t.mu.Lock()
	added := t.addRoute(name, func(ctx context.Context, r *packetRoute) { t.runRoute(ctx, r, c) })
	t.mu.Unlock()
	if !added {
		t.receive(c)
	}
}

// runRoute makes c the route's connection, until either ends.
func (t *poolTransport) runRoute(ctx context.Context, r *packetRoute, c net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	t.mu.Lock()
	waiting := r.waiting
	r.conn, r.waiting = c, nil
	t.mu.Unlock()
	for _, packet := range waiting {
		writePacket(c, packet)
	}
	t.receive(c)
}

// writePacket waits only if the member has left a socket's worth of packets
// unread, and then only once, since it closes the connection.
func writePacket(c net.Conn, packet []byte) {
	_ = c.SetWriteDeadline(time.Now().Add(probeTimeout))
	if writeMessage(c, packet) != nil {
		_ = c.Close()
	}
	// The write's deadline would otherwise wake the process, and a connection that
	// only sends is not idle.
	_ = c.SetWriteDeadline(time.Time{})
	_ = c.SetReadDeadline(time.Now().Add(poolIdleLife))
}

func (t *poolTransport) receive(c net.Conn) {
	defer c.Close()
	from := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(placeholderAddress))
	for {
		_ = c.SetReadDeadline(time.Now().Add(poolIdleLife))
		packet, err := readMessage(c)
		if err != nil {
			return
		}
		select {
		case t.packets <- &memberlist.Packet{Buf: packet, From: from, Timestamp: time.Now()}:
		case <-t.ctx.Done():
			return
		}
	}
}

// closeRoute drops the route to a dead member. After a partition its connection could
// take minutes to retransmit, where a new one works at once.
func (t *poolTransport) closeRoute(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.routes[name]; r != nil {
		r.cancel()
	}
}
