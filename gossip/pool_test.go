package gossip

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// startMember runs gossip with only the parts that it needs, so that its pool
// can be seen.
func startMember(t *testing.T, credential *signing.Credential, join ...string) (g *Gossip, stop func()) {
	t.Helper()
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	store, err := cardstore.Open(cardstore.Config{Dir: dir, Fleet: credential.Fleet(), Region: "home", Now: time.Now, Log: log})
	Must(t, err)
	self, err := publisher.New(publisher.Config{
		Store: store, Credential: credential, Dir: dir, Name: "member", Region: "home", Address: listener.Addr().String(), Now: time.Now, Log: log,
	})
	Must(t, err)
	Must(t, self.Reconcile())
	g = New(Config{Store: store, Self: self, Listener: listener, Network: TCP{}, Join: join, Now: time.Now, Log: log})

	ctx, cancel := context.WithCancel(t.Context())
	var parts sync.WaitGroup
	parts.Go(func() { _ = self.Run(ctx) })
	parts.Go(func() { _ = g.Run(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		parts.Wait()
		Must(t, store.Close())
	})
	t.Cleanup(stop)
	return g, stop
}

// Must is shared with the external tests.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func awaitPools(t *testing.T, members ...*Gossip) {
	t.Helper()
	poll, timeout := time.Tick(10*time.Millisecond), time.After(time.Minute)
	for _, g := range members {
		for len(g.pool.addresses()) != len(members) {
			select {
			case <-poll:
			case <-timeout:
				t.Fatalf("a pool holds %v, want %d members", g.pool.addresses(), len(members))
			}
		}
	}
}

func TestPoolGathersItsRegionAndNoticesADeath(t *testing.T) {
	t.Parallel()
	authority, err := ca.NewAuthority("acme", time.Now())
	Must(t, err)
	credential, err := authority.Issue(ca.Request{Namespace: "shop"}, time.Now())
	Must(t, err)
	a, _ := startMember(t, credential)
	b, _ := startMember(t, credential, a.self.Node().GetAddress())
	c, kill := startMember(t, credential, b.self.Node().GetAddress())
	awaitPools(t, a, b, c)
	kill()
	awaitPools(t, a, b)
}

func FuzzMemberName(f *testing.F) {
	for _, name := range []string{memberName(1, "node.example:7420"), memberName(1<<63, "[fe80::1%eth0]:1"), "@", "1@a b:1", "1@a/b:1"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		bootID, address, err := parseMemberName(name)
		if err != nil {
			return
		}
		// A space would split the opening message, and a slash memberlist's address.
		if strings.ContainsAny(name, "/ \t\r\n") {
			t.Fatalf("%q was accepted", name)
		}
		if s, a, err := parseMemberName(memberName(bootID, address)); s != bootID || a != address || err != nil {
			t.Fatalf("%q came back as %x, %q, %v", name, s, a, err)
		}
	})
}
