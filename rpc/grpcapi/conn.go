package grpcapi

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A countingConn is a gRPC connection that counts its unfinished requests toward a
// quota. gRPC gathers a message whole before any code of ours sees it, and has
// one limit of size for all methods, so its bytes can be counted only here.
//
// A request is unfinished from its headers until its client ends it or either
// side resets it. gRPC resets one that it answers early.
type countingConn struct {
	net.Conn
	quota *limit.Quota
	// unsent counts the bytes of small messages that gRPC has yet to write.
	unsent atomic.Int64

	mu         sync.Mutex
	in, out    frameScanner
	unfinished map[uint32]int64 // bytes, by stream
	total      int64            // of unfinished
	held       int64            // of the quota
	overdue    *time.Timer      // runs while any is held
	goAway     bool             // a GOAWAY frame is due
	closed     bool
}

// limited returns the connection as its listener made it.
func (c *countingConn) limited() *limit.Conn { return c.Conn.(*limit.Conn) }

func newCountingConn(conn net.Conn, q *limit.Quota) *countingConn {
	return &countingConn{Conn: conn, quota: q, in: frameScanner{seen: -len(Preface)}, unfinished: make(map[uint32]int64)}
}

// Read fails if what it read does not fit, and gRPC then closes the connection.
// Nothing less makes it drop a part of a message.
func (c *countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.in.scan(p[:n], c.received)
	if err := c.updateQuota(); err != nil {
		return 0, err
	}
	return n, err
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	goAway := c.goAway && c.out.betweenFrames()
	c.goAway = c.goAway && !goAway
	c.out.scan(p, c.sent)
	err := c.updateQuota()
	c.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if goAway {
		n, err := c.Conn.Write(slices.Concat([]byte(gracefulGoAway), p))
		return max(0, n-len(gracefulGoAway)), err
	}
	return c.Conn.Write(p)
}

// askToClose has the client close the connection once its calls on it have ended,
// and dial again for new ones. gRPC offers that only for a whole server.
func (c *countingConn) askToClose() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.goAway = true
}

func (c *countingConn) Close() error {
	c.mu.Lock()
	c.closed = true
	_ = c.updateQuota() // It only gives back.
	c.mu.Unlock()
	return c.Conn.Close()
}

func (c *countingConn) received(f *frame) {
	switch kind := f.kind(); {
	case kind == resetFrame, kind == dataFrame && f.endsStream():
		c.finish(f.stream())
	case kind == headersFrame && !f.endsStream():
		c.count(f, callOverhead)
	case kind == dataFrame, kind == continuationFrame:
		// gRPC drops what was already on its way when it reset the stream.
		if _, open := c.unfinished[f.stream()]; open {
			c.count(f, 0)
		}
	}
}

func (c *countingConn) sent(f *frame) {
	if f.kind() == resetFrame {
		c.finish(f.stream())
	}
}

func (c *countingConn) count(f *frame, overhead int) {
	size := int64(frameHeaderSize + f.length() + overhead)
	c.unfinished[f.stream()] += size
	c.total += size
}

func (c *countingConn) finish(stream uint32) {
	c.total -= c.unfinished[stream]
	delete(c.unfinished, stream)
}

// updateQuota makes the connection's share of the quota match its unfinished requests.
func (c *countingConn) updateQuota() error {
	needed := limit.Charge(c.total)
	if c.closed {
		needed = 0
	}
	if err := c.quota.Take(max(0, needed-c.held)); err != nil {
		return err
	}
	c.quota.Release(max(0, c.held-needed))
	switch {
	case c.held == 0 && needed > 0:
		c.overdue = time.AfterFunc(unfinishedTimeout, func() { c.Close() })
	case c.held > 0 && needed == 0:
		c.overdue.Stop()
	}
	c.held = needed
	return nil
}
