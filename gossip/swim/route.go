package swim

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/a2a-node/a2a-node/internal/sleep"
)

// packetQueue is how many packets wait while a member is being dialled.
const packetQueue = 32

// A route is the connection that carries packets to one member. The pool's mutex guards it.
type route struct {
	// conn is nil while the member is being dialled, and until then packets wait.
	conn    net.Conn
	waiting [][]byte
}

// send sends a packet or drops it.
func (p *Pool) send(name string, packet []byte) {
	var c net.Conn
	p.mu.Lock()
	if m := p.members[name]; m != nil {
		if m.route == nil {
			m.route = new(route)
			p.tasks.Go(func() { p.dialRoute(m) })
		}
		if c = m.route.conn; c == nil && len(m.route.waiting) < packetQueue {
			m.route.waiting = append(m.route.waiting, packet)
		}
	}
	p.mu.Unlock()
	if c != nil {
		writePacket(c, packet)
	}
}

func (p *Pool) dialRoute(m *member) {
	defer p.dropRoute(m)
	if c, err := p.open(m.ctx, m, packetPurpose); err == nil {
		p.runRoute(m, c)
	}
	// memberlist sends in bursts, and each would be another dial.
	sleep.For(m.ctx, probeTimeout)
}

// acceptRoute receives on a connection that a member dialled. Answers go back the same way if they
// have no other, which halves the connections.
func (p *Pool) acceptRoute(m *member, c net.Conn) {
	p.mu.Lock()
	hasRoute := m.route != nil
	if !hasRoute {
		m.route = new(route)
	}
	p.mu.Unlock()
	if hasRoute {
		p.receive(m, c)
		return
	}
	p.runRoute(m, c)
	p.dropRoute(m)
}

func (p *Pool) dropRoute(m *member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.route = nil
}

// runRoute makes c the member's route, until either ends.
func (p *Pool) runRoute(m *member, c net.Conn) {
	p.mu.Lock()
	waiting := m.route.waiting
	m.route.conn, m.route.waiting = c, nil
	p.mu.Unlock()
	for _, packet := range waiting {
		writePacket(c, packet)
	}
	p.receive(m, c)
}

// writePacket waits only if the member has left a socket's worth of packets unread, and then only
// once, since it closes the connection.
func writePacket(c net.Conn, packet []byte) {
	_ = c.SetWriteDeadline(time.Now().Add(probeTimeout))
	if writeMessage(c, packet) != nil {
		_ = c.Close()
	}
	_ = c.SetWriteDeadline(time.Time{}) // It would otherwise wake the process.
}

func (p *Pool) receive(m *member, c net.Conn) {
	defer c.Close()
	defer context.AfterFunc(m.ctx, func() { _ = c.Close() })()
	from := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(placeholderAddress))
	for {
		packet, err := readMessage(c)
		if err != nil {
			return
		}
		select {
		case p.packets <- &memberlist.Packet{Buf: packet, From: from, Timestamp: time.Now()}:
		case <-m.ctx.Done():
			return
		}
	}
}
