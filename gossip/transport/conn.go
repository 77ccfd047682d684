package transport

import (
	"crypto/tls"
	"net"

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
}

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
