package gossip

import (
	"net"
	"slices"
	"sync"
)

// A protocolListener yields the port's connections of one protocol.
type protocolListener struct {
	address net.Addr
	conns   chan *conn
	closed  chan struct{}
	closing sync.Once
}

func (l *protocolListener) deliver(c *conn) {
	select {
	case l.conns <- c:
	case <-l.closed:
		_ = c.Close()
	}
}

func (l *protocolListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *protocolListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *protocolListener) Addr() net.Addr { return l.address }

// A lobby holds the connections that have not proved themselves. When it is full
// the oldest goes, so outsiders that connect and stay silent cannot lock members out.
type lobby struct {
	mu    sync.Mutex
	conns []net.Conn
}

func (l *lobby) enter(c net.Conn) {
	var oldest net.Conn
	l.mu.Lock()
	if l.conns = append(l.conns, c); len(l.conns) > maxHandshakes {
		oldest, l.conns = l.conns[0], l.conns[1:]
	}
	l.mu.Unlock()
	if oldest != nil {
		_ = oldest.Close()
	}
}

func (l *lobby) leave(c net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other net.Conn) bool { return other == c })
}
