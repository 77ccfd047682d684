package transport

import (
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

// A Conn is a connection to a verified member of the fleet.
type Conn struct {
	*tls.Conn
	// Protocol is its ALPN name.
	Protocol string
	// Peer and Own are the identities that the two ends presented.
	Peer, Own *signing.Identity

	port *Port
	raw  *watchedConn
	// outside is set, during the handshake, for a caller that is no member.
	outside outsideHandler
	// validUntil is in Unix nanoseconds; see [Conn.ValidUntil].
	validUntil atomic.Int64
}

// ValidUntil is the time that [Conn.SetValidUntil] last took: until when both ends are known to have a
// valid credential. It outlasts Peer and Own once they have been renewed.
func (c *Conn) ValidUntil() time.Time { return time.Unix(0, c.validUntil.Load()) }

// SetValidUntil is for [Config.Check].
func (c *Conn) SetValidUntil(t time.Time) { c.validUntil.Store(t.UnixNano()) }

// Close skips TLS's close_notify, which would wait for a peer that has stopped reading.
func (c *Conn) Close() error {
	c.port.forget(c)
	return c.raw.Close()
}

// A watchedConn tells its reader when bytes arrive, which TLS shows only once a record is whole.
type watchedConn struct {
	net.Conn
	onBytes func()
}

func (w *watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 && w.onBytes != nil {
		w.onBytes()
	}
	return n, err
}
