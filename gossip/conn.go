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
	wire     *wire
	protocol string
	// peer is who is at the other end, and credential how we proved ourselves.
	peer       *signing.Identity
	credential *signing.Credential
}

// Close skips TLS's farewell, which would wait for a peer that has stopped reading.
func (c *conn) Close() error {
	c.port.forget(c)
	return c.wire.Close()
}

// A wire notes when bytes last arrived, so that a large frame on a slow path is
// not taken for silence.
type wire struct {
	net.Conn
	heard moment
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.heard.mark()
	}
	return n, err
}

// A moment is a reading of the monotonic clock that goroutines share.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) mark() {
	now := time.Now()
	m.at.Store(&now)
}

func (m *moment) time() time.Time {
	if at := m.at.Load(); at != nil {
		return *at
	}
	return time.Time{}
}
