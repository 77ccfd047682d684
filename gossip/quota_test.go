package gossip_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

// oneAddress is a network on which only one address can be dialled.
type oneAddress struct {
	transport.TCP
	address string
}

func (n oneAddress) Dial(ctx context.Context, address string) (net.Conn, error) {
	if address != n.address {
		return nil, errors.New("no route to that address")
	}
	return n.TCP.Dial(ctx, address)
}

func paddedCard(name string, padding int) []byte {
	return bytes.Replace(nodetest.Card(name), []byte("A test agent."), bytes.Repeat([]byte("long "), padding/5), 1)
}

func TestCardPassesANodeThatWasOverItsQuotaOnceThatHasRoom(t *testing.T) {
	t.Parallel()
	// The filler fits beside a small card, and not beside another of its own size.
	const padding, quota = 20 << 10, 60 << 10
	fleet := nodetest.NewFleet(t)
	middle := fleet.Start("relay", func(cfg *node.Config) { cfg.NamespaceQuota = quota })
	onlyToMiddle := func(cfg *node.Config) { cfg.Network = oneAddress{address: middle.Peer} }
	first := fleet.Start("shop", nodetest.Joining(middle), onlyToMiddle)
	last := fleet.Start("bank", nodetest.Joining(middle), onlyToMiddle)
	publish(t, first, paddedCard("filler", padding), nodetest.Card("till"))
	awaitStatus(t, last, "shop/filler", catalog.Up)
	awaitStatus(t, last, "shop/till", catalog.Up)

	larger := paddedCard("till", padding)
	publish(t, first, larger)
	id := first.Store().Record(record.InstanceKey(first.ID(), "till")).ID
	for _, n := range []*nodetest.Node{middle, last} {
		nodetest.Eventually(t, n.Config.Name+" to hold the new record", func() bool { return n.Store().RecordByID(id) != nil })
		if !n.Store().RecordByID(id).HeaderOnly {
			t.Fatalf("%s has a card that does not fit the middle node's quota", n.Config.Name)
		}
		if match, err := n.Store().View(cardstore.Caller{}).Best("shop/till"); err == nil {
			t.Fatalf("%s serves the superseded card as %s", n.Config.Name, match.Status)
		}
	}

	must(t, first.Withdraw("shop/filler", ""))
	for _, n := range []*nodetest.Node{middle, last} {
		awaitStatus(t, n, "shop/till", catalog.Up)
		original, err := n.Store().View(cardstore.Caller{}).Original("shop/till")
		must(t, err)
		if !bytes.Equal(original, larger) {
			t.Errorf("%s serves the superseded card as up", n.Config.Name)
		}
	}
	for _, n := range []*nodetest.Node{first, middle, last} {
		if dropped := n.Status().GetCounts().GetDroppedPeers(); dropped != 0 {
			t.Errorf("%s banned %d peers", n.Config.Name, dropped)
		}
	}
}
