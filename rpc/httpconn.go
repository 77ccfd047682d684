package rpc

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// An httpListener makes each connection an httpConn.
type httpListener struct{ net.Listener }

func (l httpListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newHTTPConn(conn), nil
}

// An httpConn spares a request the timers and system calls that net/http would
// spend on it to no effect.
type httpConn struct {
	net.Conn
	reads, writes deadline
	// gathered, while set, takes the place of the socket. Only a handler sets it.
	gathered *encoder
}

func newHTTPConn(conn net.Conn) *httpConn {
	return &httpConn{Conn: conn, reads: deadline{arm: conn.SetReadDeadline}, writes: deadline{arm: conn.SetWriteDeadline}}
}

func (c *httpConn) Read(p []byte) (int, error) {
	c.reads.begin()
	defer c.reads.end()
	return c.Conn.Read(p)
}

func (c *httpConn) Write(p []byte) (int, error) {
	if c.gathered != nil {
		c.gathered.buf = append(c.gathered.buf, p...)
		return len(p), nil
	}
	c.writes.begin()
	defer c.writes.end()
	return c.Conn.Write(p)
}

// writeWhole sends an answer in one write, where net/http would cut it at the
// end of its buffer.
func (c *httpConn) writeWhole(w http.ResponseWriter, body []byte) {
	whole := borrowEncoder()
	defer whole.release()
	c.gathered = whole
	writeJSON(w, http.StatusOK, body)
	_ = http.NewResponseController(w).Flush() // into memory
	c.gathered = nil
	if _, err := c.Write(whole.buf); err != nil {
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

func (c *httpConn) CloseWrite() error { return guestOf(c.Conn).CloseWrite() }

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
