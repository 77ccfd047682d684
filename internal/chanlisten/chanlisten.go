// Package chanlisten is a net.Listener for connections that were accepted elsewhere,
// so that several servers can share one port.
package chanlisten

import (
	"net"
	"sync"
)

// A Listener returns from Accept the connections that are passed to Deliver. It queues
// none, so each is either accepted or closed. It is safe for concurrent use.
type Listener struct {
	addr    net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

// New returns a listener that reports addr as its address.
func New(addr net.Addr) *Listener {
	return &Listener{addr: addr, conns: make(chan net.Conn), closed: make(chan struct{})}
}

// Deliver waits until Accept takes conn. If the listener closes first, it closes conn.
func (l *Listener) Deliver(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		_ = conn.Close()
	}
}

// Accept waits for a delivered connection, or returns [net.ErrClosed].
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close ends all calls of Accept and Deliver. It may be called more than once.
func (l *Listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

// Addr is the address that was given to [New].
func (l *Listener) Addr() net.Addr { return l.addr }
