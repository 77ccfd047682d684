package gossip_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func revocationOf(t *testing.T, fleet *nodetest.Fleet, n *nodetest.Node) *peerv1.SignedRecord {
	t.Helper()
	rec, err := record.SignAsRoot(fleet.Authority, record.RevokeKey(n.Credential().Identity().KeyID, time.Now()))
	if err != nil {
		t.Fatal(err)
	}
	return rec.Signed
}

func startPublishing(t *testing.T, fleet *nodetest.Fleet, namespace string, edits ...func(*node.Config)) *nodetest.Node {
	t.Helper()
	n := fleet.Start(namespace, edits...)
	cards, err := agentcard.ReadAll(nodetest.Card("agent"))
	if err == nil {
		_, err = n.Publish(cards, 0, record.Weight{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func serves(n *nodetest.Node, agent string) bool {
	_, err := n.Store().View(cardstore.Caller{}).Best(agent)
	return err == nil
}

func TestRevokedNodePassesItsRevocationOnAndSaysSo(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	thief := startPublishing(t, fleet, "payments")
	other := fleet.Start("support", nodetest.Joining(thief))
	nodetest.Eventually(t, "the card spreads", func() bool { return serves(other, "payments/agent") })

	if err := thief.Submit(t.Context(), revocationOf(t, fleet, thief)); err != nil {
		t.Fatal(err)
	}
	if serves(other, "payments/agent") || len(other.Store().View(cardstore.Caller{}).Identities("payments")) > 0 {
		t.Error("the revocation was confirmed, and the card or its key is still served")
	}
	nodetest.Eventually(t, "the link closes", func() bool { return other.Status().GetCounts().GetLinks() == 0 })
	nodetest.Eventually(t, "status says so", func() bool {
		return strings.Contains(strings.Join(thief.Status().GetProblems(), "\n"), "was revoked")
	})
}

func TestRevocationThatOnlyTheRevokedNodeHoldsIsNotASuccess(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	alone := fleet.Start("payments")
	if err := alone.Submit(t.Context(), revocationOf(t, fleet, alone)); !errors.Is(err, fault.ErrUnavailable) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestRevokedPeerIsSentItsRevocationAndNothingMore(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	member, thief := startPublishing(t, fleet, "support"), fleet.Start("payments")
	if err := member.Submit(t.Context(), revocationOf(t, fleet, thief)); err != nil {
		t.Fatal(err)
	}
	thief.Crash()
	thief = fleet.Start("payments", nodetest.Restarting(thief), nodetest.Joining(member))

	nodetest.Eventually(t, "it learns", func() bool { return thief.Store().RevocationOf(thief.Credential().Identity()) != nil })
	if held := thief.Store().Records(record.Kinds()...); len(held) != 1 {
		t.Errorf("it holds %d records, want only its revocation", len(held))
	}
}

func TestRevocationByAnotherRootIsRefused(t *testing.T) {
	t.Parallel()
	n := startPublishing(t, nodetest.NewFleet(t), "payments")
	if err := n.Submit(t.Context(), revocationOf(t, nodetest.NewFleet(t), n)); !record.IsHostile(err) || !serves(n, "payments/agent") {
		t.Errorf("got %v, want a refusal that changes nothing", err)
	}
}
