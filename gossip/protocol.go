package gossip

import (
	"context"
	"net"

	"github.com/a2a-node/a2a-node/signing"
)

// A Protocol is another part's share of the peer port. Its connections are to
// members of the fleet, and close when either end's credential is revoked or expires.
type Protocol struct {
	net.Listener
	port *port
	name string
}

// Protocol opens the peer port to a protocol, by its ALPN name. It must be called
// before [Gossip.Run], and the caller must accept or close.
func (g *Gossip) Protocol(name string) *Protocol {
	return &Protocol{Listener: g.port.listen(name), port: g.port, name: name}
}

// Dial connects to the node at address.
func (p *Protocol) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := p.port.dial(ctx, address, p.name)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Peer is who is at the other end of a connection from Dial or Accept.
func (p *Protocol) Peer(c net.Conn) *signing.Identity { return c.(*conn).peer }
