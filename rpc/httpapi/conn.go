package httpapi

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// An httpListener makes each connection an httpConn.
type httpListener struct{ net.Listener }

func (l httpListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newHTTPConn(conn.(*limit.Conn)), nil
}

// An httpConn spares a request the timers and system calls that net/http would
// spend on it to no effect.
type httpConn struct {
	*limit.Conn
	loopback bool
	address  string // the node's end

	reads, writes deadline
	// gathered, while set, takes the place of the socket. Only a handler sets it.
	gathered *apijson.Encoder
}

func newHTTPConn(conn *limit.Conn) *httpConn {
	return &httpConn{
		Conn: conn, loopback: auth.OverLoopback(conn.LocalAddr(), conn.RemoteAddr()), address: conn.LocalAddr().String(),
		reads: deadline{arm: conn.SetReadDeadline}, writes: deadline{arm: conn.SetWriteDeadline},
	}
}

type connectionKey struct{}

func withConnection(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, conn)
}

func connectionOf(r *http.Request) *httpConn { return r.Context().Value(connectionKey{}).(*httpConn) }

func (c *httpConn) Read(p []byte) (int, error) {
	c.reads.begin()
	defer c.reads.end()
	return c.Conn.Read(p)
}

func (c *httpConn) Write(p []byte) (int, error) {
	if c.gathered != nil {
		return c.gathered.Write(p)
	}
	c.writes.begin()
	defer c.writes.end()
	return c.Conn.Write(p)
}

// writeWhole sends an answer in one write, where net/http would cut it at the
// end of its buffer.
func (c *httpConn) writeWhole(w http.ResponseWriter, body []byte) {
	whole := apijson.Borrow(0)
	defer whole.Release()
	c.gathered = whole
	writeJSON(w, http.StatusOK, body)
	_ = http.NewResponseController(w).Flush() // into memory
	c.gathered = nil
	if _, err := c.Write(whole.Bytes()); err != nil {
		c.Close() // net/http takes the answer for sent.
	}
}

func (c *httpConn) SetReadDeadline(t time.Time) error  { return c.reads.set(t) }
func (c *httpConn) SetWriteDeadline(t time.Time) error { return c.writes.set(t) }

func (c *httpConn) SetDeadline(t time.Time) error {
	if err := c.reads.set(t); err != nil {
		return err
	}
	return c.writes.set(t)
}

// A deadline reaches its connection only when a read or a write depends on it.
// Of the nine that net/http sets for a request, six are replaced before that.
type deadline struct {
	arm func(time.Time) error

	mu            sync.Mutex
	wanted, armed time.Time
	waiting       int // calls under way
}

func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; d.waiting == 0 {
		return nil
	}
	return d.apply()
}

func (d *deadline) begin() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting++
	_ = d.apply() // It fails on a closed connection, and then so does the call.
}

func (d *deadline) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting--
}

func (d *deadline) apply() error {
	if d.wanted.Equal(d.armed) {
		return nil
	}
	d.armed = d.wanted
	return d.arm(d.wanted)
}
