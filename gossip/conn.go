package gossip

import (
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

// A conn is a connection to a verified member of the fleet.
type conn struct {
	*tls.Conn
	port     *port
	raw      *activityConn
	protocol string
	// peer is who is at the other end, and credential is the one that this node presented.
	peer       *signing.Identity
	credential *signing.Credential
}

// Close skips TLS's close_notify, which would wait for a peer that has stopped reading.
func (c *conn) Close() error {
	c.port.forget(c)
	return c.raw.Close()
}

// An activityConn records when bytes last arrived, so that a large frame on a slow path is
// not taken for silence.
type activityConn struct {
	net.Conn
	lastRead atomicTime
}

func (w *activityConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.lastRead.setNow()
	}
	return n, err
}

// An atomicTime is a reading of the monotonic clock that goroutines share.
type atomicTime struct{ at atomic.Pointer[time.Time] }

func (m *atomicTime) setNow() {
	now := time.Now()
	m.at.Store(&now)
}

func (m *atomicTime) load() time.Time {
	if at := m.at.Load(); at != nil {
		return *at
	}
	return time.Time{}
}
