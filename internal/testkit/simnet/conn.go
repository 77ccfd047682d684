package simnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"slices"
	"time"
)

const (
	// window is how much a writer may have unread before it blocks.
	window = 1 << 20
	// packetSize is how much arrives at a time on a path with a rate.
	packetSize = 1400
)

// A pipe is one direction of a connection.
type pipe struct {
	route    route
	segments []segment
	unread   int
	// changed is closed and replaced when anything here changes.
	changed chan struct{}
}

// A segment with no data is the end of the stream.
type segment struct {
	data    []byte
	arrives time.Time
}

func newPipe(r route) *pipe { return &pipe{route: r, changed: make(chan struct{})} }

func (p *pipe) wake() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *pipe) ended() bool { return len(p.segments) > 0 && p.segments[len(p.segments)-1].data == nil }

type conn struct {
	network       *Network
	in, out       *pipe
	local, remote net.Addr

	closed                      bool
	readDeadline, writeDeadline time.Time
}

func (c *conn) Read(buffer []byte) (int, error) {
	n, p := c.network, c.in
	n.mu.Lock()
	defer n.mu.Unlock()
	for {
		if err := c.check(c.readDeadline); err != nil {
			return 0, err
		}
		until := c.readDeadline
		if len(p.segments) > 0 && !n.paths[p.route].Cut {
			head := &p.segments[0]
			if !time.Now().Before(head.arrives) {
				return c.take(head, buffer)
			}
			if until.IsZero() || head.arrives.Before(until) {
				until = head.arrives
			}
		}
		c.wait(p, until)
	}
}

func (c *conn) take(head *segment, buffer []byte) (int, error) {
	if head.data == nil {
		return 0, io.EOF
	}
	p, read := c.in, copy(buffer, head.data)
	if head.data = head.data[read:]; len(head.data) == 0 {
		p.segments[0], p.segments = segment{}, p.segments[1:]
	}
	if p.unread >= window {
		p.wake()
	}
	p.unread -= read
	c.network.bytes[p.route] += int64(read)
	return read, nil
}

func (c *conn) Write(data []byte) (int, error) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	for {
		if err := c.check(c.writeDeadline); err != nil || len(data) == 0 {
			return 0, err
		}
		if c.out.unread < window {
			size := len(data)
			if c.network.paths[c.out.route].Rate > 0 {
				size = packetSize
			}
			for part := range slices.Chunk(bytes.Clone(data), size) {
				c.send(part)
			}
			return len(data), nil
		}
		if c.in.ended() && !c.network.paths[c.in.route].Cut {
			return 0, io.ErrClosedPipe
		}
		c.wait(c.out, c.writeDeadline)
	}
}

func (c *conn) send(data []byte) {
	p := c.out
	p.segments = append(p.segments, segment{data, c.network.departure(p.route, len(data)).Add(c.network.transit(p.route))})
	p.unread += len(data)
	p.wake()
}

func (c *conn) check(deadline time.Time) error {
	switch {
	case c.closed:
		return net.ErrClosed
	case !deadline.IsZero() && !time.Now().Before(deadline):
		return os.ErrDeadlineExceeded
	}
	return nil
}

// wait lets go of the network's lock until the pipe or a path changes, or until
// a time if that is set.
func (c *conn) wait(p *pipe, until time.Time) {
	var timeout <-chan time.Time
	if !until.IsZero() {
		timeout = time.After(time.Until(until))
	}
	changed, rerouted := p.changed, c.network.rerouted
	c.network.mu.Unlock()
	defer c.network.mu.Lock()
	select {
	case <-changed:
	case <-rerouted:
	case <-timeout:
	}
}

func (c *conn) Close() error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	if !c.closed {
		c.closed = true
		c.network.open[c.out.route.from]--
		c.send(nil)
		c.in.wake()
	}
	return nil
}

func (c *conn) SetDeadline(t time.Time) error {
	_ = c.SetReadDeadline(t)
	return c.SetWriteDeadline(t)
}

func (c *conn) SetReadDeadline(t time.Time) error { return c.setDeadline(&c.readDeadline, t, c.in) }

func (c *conn) SetWriteDeadline(t time.Time) error { return c.setDeadline(&c.writeDeadline, t, c.out) }

func (c *conn) setDeadline(deadline *time.Time, t time.Time, p *pipe) error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	*deadline = t
	p.wake()
	return nil
}

func (c *conn) LocalAddr() net.Addr { return c.local }

func (c *conn) RemoteAddr() net.Addr { return c.remote }
