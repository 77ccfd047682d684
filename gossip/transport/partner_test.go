package transport_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/testkit/porttest"
	"github.com/a2a-node/a2a-node/signing"
)

func membersOf(cfg transport.Config) transport.Identifier {
	fleet := cfg.Credential().Fleet()
	return func(state tls.ConnectionState) (*signing.Fleet, *signing.Identity, error) {
		identity, err := fleet.Peer(state, time.Now())
		return fleet, identity, err
	}
}

// startGateway runs a port that says whom it takes each caller for.
func startGateway(t *testing.T, cfg, partner transport.Config) {
	port := transport.New(cfg)
	go port.Protocol("members/1").Serve(func(c *transport.Conn) {
		defer c.Close()
		_, _ = io.WriteString(c, "member")
	})
	port.Partners("partners/1").Admit(membersOf(partner), func(_ context.Context, c *transport.PartnerConn) { _, _ = io.WriteString(c, "partner") })
	porttest.Run(t, port)
}

func TestPartnersCertificateReachesOnlyThePartnersProtocol(t *testing.T) {
	t.Parallel()
	ours, theirs, third := porttest.NewFleet(t).Config(), porttest.NewFleet(t).Config(), porttest.NewFleet(t).Config()
	startGateway(t, ours, theirs)
	for name, c := range map[string]struct {
		caller    *signing.Credential
		protocols []string
		want      string
	}{
		"partner":                    {theirs.Credential(), []string{"partners/1"}, "partner"},
		"partner that asks for both": {theirs.Credential(), []string{"members/1", "partners/1"}, "partner"},
		"partner as a member":        {theirs.Credential(), []string{"members/1"}, ""},
		"member":                     {ours.Credential(), []string{"members/1"}, "member"},
		"member as a partner":        {ours.Credential(), []string{"partners/1"}, ""},
		"third fleet":                {third.Credential(), []string{"partners/1"}, ""},
		"no certificate":             {nil, []string{"partners/1"}, ""},
	} {
		config := &tls.Config{NextProtos: c.protocols, InsecureSkipVerify: true}
		if c.caller != nil {
			config.Certificates = c.caller.TLSConfig(time.Now).Certificates
		}
		var got []byte
		if conn, err := tls.Dial("tcp", ours.Listener.Addr().String(), config); err == nil {
			got, _ = io.ReadAll(conn)
			conn.Close()
		}
		if string(got) != c.want {
			t.Errorf("%s is taken for %q, want %q", name, got, c.want)
		}
	}
}

func TestDialReachesOnlyAGatewayOfTheFleetThatItExpects(t *testing.T) {
	t.Parallel()
	ours, theirs, third := porttest.NewFleet(t).Config(), porttest.NewFleet(t).Config(), porttest.NewFleet(t).Config()
	startGateway(t, theirs, ours)
	plain := startEcho(t, third)
	partners, gateway := transport.New(ours).Partners("partners/1"), theirs.Listener.Addr().String()

	c, err := partners.Dial(t.Context(), gateway, membersOf(theirs))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if want := theirs.Credential().Identity().KeyID; c.Peer.KeyID != want {
		t.Errorf("the peer's key is %s, want %s", c.Peer.KeyID, want)
	}
	if _, err := partners.Dial(t.Context(), gateway, membersOf(third)); !errors.As(err, new(*signing.ForeignError)) {
		t.Errorf("a gateway of another fleet gives %v", err)
	}
	if _, err := partners.Dial(t.Context(), plain.address, membersOf(third)); !errors.Is(err, transport.ErrNoGateway) {
		t.Errorf("a node that is no gateway gives %v", err)
	}
}
