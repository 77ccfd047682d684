package limit

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
)

// A Conn is a connection that counts toward a limit until it is closed.
type Conn struct {
	net.Conn
	// OverLimit, if the connection came past the limit, is the answer to all but probes.
	OverLimit error

	open    context.Context
	release func()
	unread  []byte
	// stalled is set during a write, and stays set if the write fails.
	stalled atomic.Bool
}

func newConn(conn net.Conn, overLimitErr error, release func()) *Conn {
	open, cancel := context.WithCancel(context.Background())
	return &Conn{Conn: conn, OverLimit: overLimitErr, open: open, release: sync.OnceFunc(func() {
		cancel()
		release()
	})}
}

// AfterClose calls f once the connection is closed, as [context.AfterFunc] would.
func (c *Conn) AfterClose(f func()) (stop func() bool) { return context.AfterFunc(c.open, f) }

// Unread puts back the bytes that were read to tell the connection's protocol.
func (c *Conn) Unread(head []byte) { c.unread = head }

func (c *Conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *Conn) Write(p []byte) (int, error) {
	c.stalled.Store(true)
	n, err := c.Conn.Write(p)
	c.stalled.Store(err != nil)
	return n, err
}

// Close resets a connection whose client has stopped reading. The kernel would
// otherwise keep the unsent bytes, outside every limit.
func (c *Conn) Close() error {
	defer c.release()
	if c.stalled.Load() {
		c.ResetOnClose(true)
	}
	return c.Conn.Close()
}

// ResetOnClose chooses whether closing the connection, or the death of the
// process, drops what is unsent and gives the client an error.
func (c *Conn) ResetOnClose(reset bool) {
	linger := -1
	if reset {
		linger = 0
	}
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(linger) // It fails only once the connection is closed.
	}
}

// CloseWrite lets net/http get a refusal to a client that is still sending.
func (c *Conn) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return errors.ErrUnsupported
}
