package signing

import (
	"crypto/tls"
	"time"
)

// TLSConfig returns a new configuration for either end of a connection between
// nodes: TLS 1.3, in which each end must pass [Fleet.Peer] at the time that now
// gives. The caller sets NextProtos.
func (c *Credential) TLSConfig(now func() time.Time) *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: c.identity.certs, PrivateKey: c.key}},
		// Every connection proves its key afresh.
		SessionTicketsDisabled: true,
		// A peer is known by its fleet and not by a host name, so
		// VerifyConnection takes the place of the standard check at both ends.
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			_, err := c.fleet.Peer(state, now())
			return err
		},
	}
}

// Peer returns the identity at the other end of a connection, if it is of this
// fleet and valid at now. A node of another fleet gets a [*ForeignError].
func (f *Fleet) Peer(state tls.ConnectionState, now time.Time) (*Identity, error) {
	id, err := f.identify(state.PeerCertificates)
	if err != nil {
		return nil, err
	}
	if err := id.ValidAt(now); err != nil {
		return nil, err
	}
	return id, nil
}
