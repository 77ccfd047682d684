package transport

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/a2a-node/a2a-node/signing"
)

// ErrNoGateway is the answer of a node that does not speak the partners' protocol.
var ErrNoGateway = errors.New("that node is not a gateway")

// Partners is the port's protocol for members of other fleets.
type Partners struct {
	port *Port
	name string
}

// A PartnerConn is a connection to a verified member of another fleet. It stays open whatever
// becomes of the credentials, so its user must check them.
type PartnerConn struct {
	guestConn
	// Peer and Own are the identities that the two ends presented.
	Peer, Own *signing.Identity
	// Fleet is Peer's.
	Fleet *signing.Fleet
}

// An Identifier says who is at the other end of a handshake. Its error ends that.
type Identifier func(tls.ConnectionState) (*signing.Fleet, *signing.Identity, error)

// Partners names the protocol, by its ALPN name. It takes no caller before [Partners.Admit].
func (p *Port) Partners(protocol string) *Partners { return &Partners{p, protocol} }

// Admit opens the port to the callers that identify accepts, and must be called before [Port.Run].
// handle is as for [Port.AdmitGuests].
func (p *Partners) Admit(identify Identifier, handle func(context.Context, *PartnerConn)) {
	p.port.outside[p.name] = func(own *signing.Credential) (*tls.Config, outsideHandler) {
		c := new(PartnerConn)
		return p.config(c, own, identify), func(ctx context.Context, conn guestConn) {
			c.guestConn = conn
			handle(ctx, c)
		}
	}
}

// Dial connects to the node at address, if identify accepts it. That node's own refusal comes
// as the error of the first read.
func (p *Partners) Dial(ctx context.Context, address string, identify Identifier) (*PartnerConn, error) {
	raw, err := connect(ctx, p.port.cfg.Network, address)
	if err != nil {
		return nil, err
	}
	c := new(PartnerConn)
	conn := tls.Client(raw, p.config(c, p.port.cfg.Credential(), identify))
	if err = shakeHands(ctx, conn); lacksProtocol(err) || err == nil && conn.ConnectionState().NegotiatedProtocol != p.name {
		err = ErrNoGateway
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	c.guestConn = guestConn{conn, raw}
	return c, nil
}

// config is for either end, and notes the identities in c.
func (p *Partners) config(c *PartnerConn, own *signing.Credential, identify Identifier) *tls.Config {
	c.Own = own.Identity()
	config := own.TLSConfig(p.port.cfg.Now)
	config.NextProtos = []string{p.name}
	config.VerifyConnection = func(state tls.ConnectionState) (err error) {
		c.Fleet, c.Peer, err = identify(state)
		return err
	}
	return config
}
