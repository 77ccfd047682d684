package transport

import (
	"context"
	"net"
)

// A Network reaches other nodes. A simulation supplies its own.
type Network interface {
	Dial(ctx context.Context, address string) (net.Conn, error)
	LookupHost(ctx context.Context, host string) ([]string, error)
}

// TCP is the real network.
type TCP struct{}

// Dial opens a TCP connection.
func (TCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// LookupHost asks the system's resolver.
func (TCP) LookupHost(ctx context.Context, host string) ([]string, error) {
	return net.DefaultResolver.LookupHost(ctx, host)
}
