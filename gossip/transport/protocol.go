package transport

import (
	"context"
	"crypto/tls"
	"net"
	"sync"

	"github.com/a2a-node/a2a-node/internal/chanlisten"
	"github.com/a2a-node/a2a-node/signing"
)

// A Protocol is one part's share of the port. Each connection that it makes or takes is a [*Conn].
type Protocol struct {
	*chanlisten.Listener
	// Curves, if set, is the key exchanges that it offers when it dials.
	Curves []tls.CurveID

	port *Port
	name string
}

// Protocol opens the port to a protocol, by its ALPN name. It must be called before
// [Port.Run], and the caller must accept or close.
func (p *Port) Protocol(name string) *Protocol {
	p.protocols[name] = &Protocol{Listener: chanlisten.New(p.cfg.Listener.Addr()), port: p, name: name}
	return p.protocols[name]
}

// Dial connects to the node at address.
func (p *Protocol) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := p.port.dial(ctx, address, p)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Peer is who is at the other end of a connection from Dial or Accept.
func (p *Protocol) Peer(c net.Conn) *signing.Identity { return c.(*Conn).Peer }

// Serve runs handle for each connection, until the port closes and all have returned.
func (p *Protocol) Serve(handle func(*Conn)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for c, err := p.Accept(); err == nil; c, err = p.Accept() {
		handlers.Go(func() { handle(c.(*Conn)) })
	}
}
