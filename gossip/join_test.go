package gossip_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

// A service is a network with one name, which leads to a node or to nothing.
type service struct{ node atomic.Pointer[nodetest.Node] }

func (s *service) join(cfg *node.Config) { cfg.Network, cfg.Join = s, []string{"fleet.test:7420"} }

func (s *service) LookupHost(_ context.Context, host string) ([]string, error) {
	return []string{host}, nil
}

func (s *service) Dial(ctx context.Context, address string) (net.Conn, error) {
	if n := s.node.Load(); n != nil && address == "fleet.test:7420" {
		return transport.TCP{}.Dial(ctx, n.Peer)
	}
	return nil, errors.New("nothing listens there")
}

func TestNodeThatJoinsItselfIsAFleetOfOne(t *testing.T) {
	t.Parallel()
	var s service
	n := nodetest.NewFleet(t).Start("shop", s.join)
	s.node.Store(n)
	nodetest.Eventually(t, "it to find that it is alone", func() bool { return n.Unsynced() == nil })
	status := n.Status()
	if problems := status.GetProblems(); status.GetCounts().GetLinks() > 0 || len(problems) != 1 || !strings.Contains(problems[0], "leads only to this node") {
		t.Errorf("it has links, or does not say that it is alone: %v", status)
	}
}

func TestNodeJoinsASeedThatStartsLateAndAgainWhenItReturns(t *testing.T) {
	t.Parallel()
	var s service
	fleet := nodetest.NewFleet(t)
	n := fleet.Start("bank", s.join)
	nodetest.Eventually(t, "the join to fail", func() bool { return n.Ready() == nil })
	if err := n.Unsynced(); !errors.Is(err, fault.ErrUnavailable) {
		t.Errorf("with no seed it says %v, want unavailable", err)
	}

	// The seed dials nobody, so each link is the other's doing.
	seed := fleet.Start("shop", func(cfg *node.Config) { cfg.Network = new(service) })
	publish(t, seed, nodetest.Card("till"))
	s.node.Store(seed)
	awaitStatus(t, n, "shop/till", catalog.Up)
	nodetest.Eventually(t, "its first sync to end", func() bool { return n.Unsynced() == nil })

	s.node.Store(nil)
	seed.Crash()
	awaitStatus(t, n, "shop/till", catalog.Stale)
	publish(t, n, nodetest.Card("vault"))
	seed = fleet.Start("shop", nodetest.Restarting(seed))
	s.node.Store(seed)
	awaitStatus(t, n, "shop/till", catalog.Up)
	awaitStatus(t, seed, "bank/vault", catalog.Up)
}
