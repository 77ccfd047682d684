package metrics

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/a2a-node/a2a-node/gossip/transport"
)

// Traffic counts the bytes to and from peers, TLS included.
type Traffic struct{ sent, received atomic.Int64 }

// Listener counts the connections that a listener accepts.
func (t *Traffic) Listener(listener net.Listener) net.Listener { return countedListener{listener, t} }

// Network counts the connections that a network dials.
func (t *Traffic) Network(network transport.Network) transport.Network {
	return countedNetwork{network, t}
}

func (t *Traffic) count(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return &countedConn{conn, t}, nil
}

type countedListener struct {
	net.Listener
	traffic *Traffic
}

func (l countedListener) Accept() (net.Conn, error) { return l.traffic.count(l.Listener.Accept()) }

type countedNetwork struct {
	transport.Network
	traffic *Traffic
}

func (n countedNetwork) Dial(ctx context.Context, address string) (net.Conn, error) {
	return n.traffic.count(n.Network.Dial(ctx, address))
}

type countedConn struct {
	net.Conn
	traffic *Traffic
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.traffic.received.Add(int64(n))
	return n, err
}

func (c *countedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.traffic.sent.Add(int64(n))
	return n, err
}
