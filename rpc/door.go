package rpc

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A door bounds a listener's connections. Past the limit it lets a few more in
// for a moment, so that a probe is answered and anyone else is told why not.
type door struct {
	net.Listener
	places *quota
	spares chan struct{}
}

func newDoor(listener net.Listener, places *quota, files fileLimit) *door {
	return &door{Listener: listener, places: places, spares: make(chan struct{}, files.scale(maxSpareConnections))}
}

func (d *door) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = limitSendQueue(tcp) // It fails on a broken connection, and then so does a read.
	}
	if d.places.take(1) == nil {
		return newGuest(conn, nil, func() { d.places.give(1) }), nil
	}
	d.spares <- struct{}{} // One is free within spareLife.
	g := newGuest(conn, d.places.full, func() { <-d.spares })
	time.AfterFunc(spareLife, func() { g.Close() })
	return g, nil
}

// A guest is a connection that came through a door.
type guest struct {
	net.Conn
	// unwelcome is the answer to all but probes, if it came past the limit.
	unwelcome error
	// open ends when the connection is closed.
	open  context.Context
	leave func()
	// stalled is set during a write, and stays set if the write fails.
	stalled atomic.Bool
}

func newGuest(conn net.Conn, unwelcome error, leave func()) *guest {
	open, cancel := context.WithCancel(context.Background())
	return &guest{Conn: conn, unwelcome: unwelcome, open: open, leave: sync.OnceFunc(func() {
		cancel()
		leave()
	})}
}

// guestOf takes a connection as the splitter or a door hands it out.
func guestOf(conn net.Conn) *guest {
	if sniffed, ok := conn.(*sniffedConn); ok {
		conn = sniffed.Conn
	}
	return conn.(*guest)
}

func (g *guest) Write(p []byte) (int, error) {
	g.stalled.Store(true)
	n, err := g.Conn.Write(p)
	g.stalled.Store(err != nil)
	return n, err
}

// Close resets a connection whose client has stopped reading. The kernel would
// otherwise keep the unsent bytes, outside every limit.
func (g *guest) Close() error {
	defer g.leave()
	if g.stalled.Load() {
		g.resetOnClose(true)
	}
	return g.Conn.Close()
}

// resetOnClose chooses whether closing the connection, or the death of the
// process, drops what is unsent and gives the client an error.
func (g *guest) resetOnClose(reset bool) {
	linger := -1
	if reset {
		linger = 0
	}
	if tcp, ok := g.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(linger) // It fails only once the connection is closed.
	}
}

// CloseWrite lets net/http get a refusal to a client that is still sending.
func (g *guest) CloseWrite() error {
	if conn, ok := g.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return errors.ErrUnsupported
}
