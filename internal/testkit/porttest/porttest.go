// Package porttest opens peer ports on loopback, with real credentials, for tests.
package porttest

import (
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A Fleet issues credentials under one root.
type Fleet struct {
	tb        testing.TB
	authority *ca.Authority
}

// NewFleet makes a fleet named acme.
func NewFleet(tb testing.TB) Fleet {
	tb.Helper()
	authority, err := ca.NewAuthority("acme", time.Now())
	if err != nil {
		tb.Fatal(err)
	}
	return Fleet{tb, authority}
}

// Config is that of a port with a new credential of namespace shop, which takes any member.
func (f Fleet) Config() transport.Config {
	f.tb.Helper()
	credential, err := f.authority.Issue(ca.Request{Namespace: "shop"}, time.Now())
	if err != nil {
		f.tb.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		f.tb.Fatal(err)
	}
	return transport.Config{
		Listener: listener, Network: transport.TCP{}, Credential: func() *signing.Credential { return credential },
		Check: func(*transport.Conn) error { return nil }, Limits: transport.DefaultLimits(), Now: time.Now, Log: slog.New(slog.DiscardHandler),
	}
}

// Run runs a port until the test ends.
func Run(tb testing.TB, port *transport.Port) {
	var running sync.WaitGroup
	running.Go(func() { port.Run(tb.Context()) })
	tb.Cleanup(running.Wait)
}
