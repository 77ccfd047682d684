package partner_test

import (
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func TestWithdrawalGoesOnlyToAPartnerThatKnowsTheAgent(t *testing.T) {
	t.Parallel()
	west, east := newSide(t, "edge", "east"), nodetest.NewFleet(t)
	west.add("east", east, "payments/*")
	payments := west.member("payments", "first", "scorer", "unseen", "guessed")
	for _, agent := range []string{"payments/unseen", "payments/guessed"} {
		must(t, payments.Withdraw(agent, ""))
		awaitStatus(t, west.gateway, agent, "")
	}

	c := call(t, west.gateway, issue(t, east, "edge"))
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Summary{Summary: make([]byte, 4096)}})
	c.request(west.gateway.Store().Inventory(record.Kinds(), time.Now())...)
	c.awaitText(`"scorer"`)
	// It has been given the first half of each hash, and knows one name.
	unseen, guessed := sha256.Sum256([]byte(payments.ID()+" unseen")), sha256.Sum256([]byte(payments.ID()+" guessed"))
	c.awaitText(string(unseen[:8]))
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Doubts{Doubts: append(unseen[:8:8], guessed[8:16]...)}})
	c.awaitText("guessed")
	publish(t, payments, "latest")
	c.awaitText("latest")
	if strings.Contains(c.text(), "unseen") {
		t.Error("it was told of an agent that it never had")
	}
}

func TestWithdrawalCrossesAfterTheGatewayHasRestartedAndTheListHasChanged(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "payments/*")
	alone, other := west.member("payments", "first", "scorer"), west.member("payments", "second", "quoter", "biller")
	for _, agent := range []string{"scorer", "quoter", "biller"} {
		awaitStatus(t, east.gateway, "payments.west/"+agent, "up")
	}
	east.gateway.Stop()
	must(t, alone.Withdraw("payments/scorer", ""))
	must(t, other.Withdraw("payments/quoter", ""))
	awaitStatus(t, west.gateway, "payments/scorer", "")
	awaitStatus(t, west.gateway, "payments/quoter", "")
	west.add("east", east.Fleet, "payments/*", "support/*")
	west.gateway.Stop()
	moved := west.Start("edge", nodetest.Restarting(west.gateway), nodetest.Joining(other))

	again := east.Start("edge", nodetest.Restarting(east.gateway), gatewayTo(t, "west="+moved.Peer))
	awaitStatus(t, again, "payments.west/biller", "up")
	awaitStatus(t, again, "payments.west/scorer", "")
	awaitStatus(t, again, "payments.west/quoter", "")
}
