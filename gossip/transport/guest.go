package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"

	"github.com/a2a-node/a2a-node/signing"
)

// An outsideProtocol is one whose callers are not members. Such a caller gets no [Conn], and so reaches
// no other protocol. Given this node's credential, it returns one caller's TLS configuration and handler.
type outsideProtocol func(*signing.Credential) (*tls.Config, outsideHandler)

type outsideHandler func(context.Context, guestConn)

// configForOutsider returns nils unless the caller asks for a protocol of outsiders. The configuration
// allows no other protocol.
func (p *Port) configForOutsider(hello *tls.ClientHelloInfo, own *signing.Credential) (*tls.Config, outsideHandler) {
	for _, name := range hello.SupportedProtos {
		if protocol := p.outside[name]; protocol != nil {
			config, handle := protocol(own)
			config.NextProtos = []string{name}
			return config, handle
		}
	}
	return nil, nil
}

// AdmitGuests opens the port to a protocol that needs no certificate, and must be called before
// [Port.Run]. handle must bound what each guest costs, and return once its context ends. The connection
// is then closed.
func (p *Port) AdmitGuests(protocol string, handle func(context.Context, net.Conn)) {
	p.outside[protocol] = func(own *signing.Credential) (*tls.Config, outsideHandler) {
		config := own.TLSConfig(p.cfg.Now)
		config.ClientAuth, config.VerifyConnection = tls.NoClientCert, nil
		return config, func(ctx context.Context, c guestConn) { handle(ctx, c) }
	}
}

// DialAsGuest connects to the protocol for guests of the node at address. Neither end is authenticated.
func DialAsGuest(ctx context.Context, network Network, address, protocol string) (net.Conn, error) {
	raw, err := connect(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := tls.Client(raw, &tls.Config{MinVersion: tls.VersionTLS13, NextProtos: []string{protocol}, InsecureSkipVerify: true})
	if err = shakeHands(ctx, c); lacksProtocol(err) {
		err = errors.New("that node is of a release that cannot enrol; upgrade it, or join another")
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return guestConn{c, raw}, nil
}

// A guestConn closes as a [Conn] does.
type guestConn struct {
	*tls.Conn
	raw net.Conn
}

func (c guestConn) Close() error { return c.raw.Close() }

func lacksProtocol(err error) bool {
	return err != nil && strings.HasSuffix(err.Error(), "no application protocol")
}
