package node_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

const scorerID = "payments/fraud-scorer"

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scorerCard(version string) string {
	return strings.Replace(string(nodetest.Card("Fraud Scorer", "fraud")), "1.0.0", version, 1)
}

func post(t *testing.T, n *nodetest.Node, card string, ttl time.Duration) {
	t.Helper()
	cards, err := agentcard.ReadAll([]byte(card))
	succeed(t, err)
	_, err = n.Publish(cards, ttl, record.Weight{})
	succeed(t, err)
}

// awaitText waits until what read returns holds every phrase.
func awaitText(t *testing.T, phrases []string, read func() string) {
	t.Helper()
	var text string
	defer func() { t.Logf("it says: %s", text) }()
	nodetest.Eventually(t, fmt.Sprintf("%q", phrases), func() bool {
		text = read()
		return !slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(text, p) })
	})
}

// awaitWhy waits until the node's API gives this reason, with these phrases.
func awaitWhy(t *testing.T, n *nodetest.Node, id string, query *a2anodev1.Query, reason string, phrases ...string) {
	t.Helper()
	c, err := client.New(client.Config{Address: n.API})
	succeed(t, err)
	defer c.Close()
	awaitText(t, append(phrases, "["+reason+"]"), func() string {
		answer, err := c.Why(t.Context(), id, query)
		succeed(t, err)
		return "[" + answer.GetReason() + "]\n" + strings.Join(answer.GetExplanation(), "\n")
	})
}

func awaitStatusOf(t *testing.T, n *nodetest.Node, phrases ...string) {
	t.Helper()
	awaitText(t, phrases, func() string { return strings.Join(n.Status().GetProblems(), "\n") })
}

func awaitNoProblem(t *testing.T, n *nodetest.Node) {
	t.Helper()
	nodetest.Eventually(t, "status has no problem", func() bool { return len(n.Status().GetProblems()) == 0 })
}

func placed(name, region string) func(*node.Config) {
	return func(cfg *node.Config) { cfg.Name, cfg.Region = name, region }
}

// linkedPair starts a node of payments in eu, and one that joins it from us.
func linkedPair(t *testing.T, readerEdits ...func(*node.Config)) (fleet *nodetest.Fleet, owner, reader *nodetest.Node) {
	t.Parallel()
	fleet = nodetest.NewFleet(t)
	owner = fleet.Start("payments", placed("eu-1", "eu"))
	reader = fleet.Start("support", append(readerEdits, placed("us-1", "us"), nodetest.Joining(owner))...)
	nodetest.Eventually(t, "the two are linked", func() bool {
		return reader.Status().GetCounts().GetPeersInContact() == 2 && owner.Status().GetCounts().GetPeersInContact() == 2
	})
	return fleet, owner, reader
}

func TestWhySaysWhoSignedACardWhoBroughtItAndHowLongThatTook(t *testing.T) {
	_, owner, reader := linkedPair(t)
	post(t, owner, scorerCard("1.0.0"), 0)
	awaitWhy(t, reader, scorerID, nil, "returned", "spiffe://acme/ns/payments/sa/", owner.Credential().Identity().KeyID,
		`Peer "eu-1" (`+owner.ID()+") brought it", "s later")
	awaitWhy(t, owner, scorerID, nil, "returned", "signed on this node")
	awaitWhy(t, reader, scorerID, &a2anodev1.Query{Version: ">=2"}, "filtered", `version ">=2": it has "1.0.0"`)
}

func TestWhyAndStatusNameARegionThatIsOutOfContact(t *testing.T) {
	fleet, owner, reader := linkedPair(t)
	post(t, owner, scorerCard("1.0.0"), 0)
	awaitWhy(t, reader, scorerID, nil, "returned", "is up")
	owner.Crash()
	const outage = "region eu has been out of contact since 2"
	awaitWhy(t, reader, scorerID, nil, "returned", "is stale: its node has been out of contact since 2")
	awaitWhy(t, reader, "payments/fraud-scorr", nil, "unknown", "Did you mean "+scorerID, outage)
	awaitStatusOf(t, reader, outage, "peer ports")

	fleet.Start("payments", nodetest.Restarting(owner), nodetest.Joining(reader))
	awaitNoProblem(t, reader)
}

func TestWhyAndStatusNameAJoinThatFails(t *testing.T) {
	t.Parallel()
	// The port stays this test's, and turns every caller away.
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	defer closed.Close()
	go func() {
		for conn, err := closed.Accept(); err == nil; conn, err = closed.Accept() {
			conn.Close()
		}
	}()
	address := closed.Addr().String()
	n := nodetest.NewFleet(t).Start("support", func(cfg *node.Config) { cfg.Join = []string{address} })
	awaitWhy(t, n, scorerID, nil, "unknown", "not yet synced", "cannot join "+address)
	awaitStatusOf(t, n, "cannot join "+address+": ", "check --join")
}

func TestWhyAndStatusNameANamespaceThatIsOverItsQuota(t *testing.T) {
	_, owner, reader := linkedPair(t, func(cfg *node.Config) { cfg.NamespaceQuota = 16 << 10 })
	post(t, owner, strings.Replace(scorerCard("1.0.0"), "A test agent.", strings.Repeat("long ", 4<<10), 1), 0)
	awaitWhy(t, reader, scorerID, nil, "refused", "(quota)", "raise --namespace-quota")
	awaitStatusOf(t, reader, "refuses cards of "+scorerID, "--namespace-quota")

	post(t, owner, scorerCard("1.0.1"), 0)
	awaitWhy(t, reader, scorerID, nil, "returned")
	awaitNoProblem(t, reader)
}

func TestWhyAndStatusNameASkewedClock(t *testing.T) {
	_, owner, reader := linkedPair(t, func(cfg *node.Config) { cfg.Now = func() time.Time { return time.Now().Add(-10 * time.Minute) } })
	post(t, owner, scorerCard("1.0.0"), 0)
	awaitWhy(t, reader, scorerID, nil, "returned", "before it was signed", "clocks differ")
	awaitStatusOf(t, reader, `that of "eu-1" reads`, "NTP")
}

func TestWhyAndStatusNameACardThatItsOwnNodeRefused(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	save := func(file, card string) { succeed(t, os.WriteFile(filepath.Join(folder, file), []byte(card), 0o600)) }
	save("scorer.json", scorerCard("1.0.0"))
	n := nodetest.NewFleet(t).Start("payments", func(cfg *node.Config) { cfg.Sources = []source.Spec{{Location: folder}} })
	save("scorer.json", "{")
	save("new.json", `{"name":"Refund Desk"}`)
	save("ledger.json", "{")
	awaitWhy(t, n, "payments/refund-desk", nil, "refused", "new.json", "names no endpoint")
	awaitWhy(t, n, "payments/ledger", nil, "refused", "ledger.json")
	awaitWhy(t, n, "payments/other", nil, "unknown", "may be the one that holds it")
	awaitWhy(t, n, scorerID, nil, "returned", "source of it has a problem", "scorer.json")
	awaitStatusOf(t, n, "new.json", "names no endpoint", `add "supportedInterfaces"`)
}

func TestWhySaysWhoWithdrewAnAgentAndWhen(t *testing.T) {
	_, owner, reader := linkedPair(t)
	post(t, owner, scorerCard("1.0.0"), 0)
	succeed(t, owner.Withdraw(scorerID, ""))
	awaitWhy(t, reader, scorerID, nil, "withdrawn", `withdrawn from node "eu-1"`, "The withdrawal was signed at 2", owner.Credential().Identity().KeyID)
	post(t, owner, scorerCard("1.0.0"), 0)
	owner.Stop()
	awaitWhy(t, reader, scorerID, nil, "withdrawn", `when node "eu-1" in region eu stopped`)
}

func TestWhyNamesARevocationEvenAfterARestart(t *testing.T) {
	for name, test := range map[string]struct {
		revoke func(keyID string) *peerv1.Record
		says   string
	}{
		"key": {
			func(keyID string) *peerv1.Record { return record.RevokeKey(keyID, time.Now()) },
			"revoked its credential at 2",
		},
		"namespace": {
			func(string) *peerv1.Record { return record.RevokeNamespace("payments", time.Now()) },
			"revoked namespace payments at 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, owner, reader := linkedPair(t)
			post(t, owner, scorerCard("1.0.0"), 0)
			awaitWhy(t, reader, scorerID, nil, "returned")
			keyID := owner.Credential().Identity().KeyID
			revocation, err := record.SignAsRoot(fleet.Authority, test.revoke(keyID))
			succeed(t, err)
			succeed(t, reader.Submit(t.Context(), revocation.Signed))
			awaitWhy(t, reader, scorerID, nil, "revoked", test.says, keyID, "a2a-node issue payments")
			reader.Crash()
			awaitWhy(t, fleet.Start("support", nodetest.Restarting(reader)), scorerID, nil, "revoked", test.says, keyID)
		})
	}
}

func TestWhyAndGetNameTheRuleThatHidesAnInstance(t *testing.T) {
	fleet, owner, reader := linkedPair(t)
	voter := fleet.StartVoter("payments", nodetest.Joining(owner))
	fleet.Found(voter)
	post(t, voter, scorerCard("1.0.0"), 0)
	post(t, owner, scorerCard("2.0.0"), 0)
	bad := owner.Store().Record(record.InstanceKey(owner.ID(), strings.TrimPrefix(scorerID, record.NamespaceOf(scorerID)+"/"))).GetInstance()
	rules, err := record.SignAsRoot(fleet.Authority, &peerv1.Record{Sequence: 1, SignedAt: time.Now().UnixMilli(), Kind: &peerv1.Record_Rules{
		Rules: &peerv1.Rules{Block: []*peerv1.Block{{Agent: scorerID, Digest: bad.GetDigest()}}},
	}})
	succeed(t, err)
	succeed(t, voter.ApplyPolicy(t.Context(), rules.Signed))
	rule := "block " + scorerID + " at " + agentcard.Digest(bad.GetDigest()).String()
	awaitWhy(t, reader, scorerID, nil, "returned", `"1.0.0"`, rule)
	awaitWhy(t, reader, scorerID, &a2anodev1.Query{Version: "^2"}, "hidden", rule)

	c, err := client.New(client.Config{Address: reader.API})
	succeed(t, err)
	defer c.Close()
	answer, err := c.Get(t.Context(), scorerID)
	succeed(t, err)
	if all := answer.GetInstances(); len(all) != 2 || all[0].GetHiddenBy() != "" || all[1].GetHiddenBy() != rule ||
		all[1].GetSigner().GetKeyId() != owner.Credential().Identity().KeyID {
		t.Errorf("the instances are %v, want the hidden one last, with its rule and signer", all)
	}
}

func TestWhySaysThatAnAgentIsDown(t *testing.T) {
	_, owner, reader := linkedPair(t)
	post(t, owner, scorerCard("1.0.0"), time.Second)
	awaitWhy(t, reader, scorerID, nil, "down", `node "eu-1"`, "its ttl ran out")
	awaitWhy(t, reader, scorerID, &a2anodev1.Query{Statuses: []string{"down"}}, "returned")
}

func TestWhySaysThatADeadNodesInstanceIsPassedOver(t *testing.T) {
	fleet, owner, reader := linkedPair(t)
	dead := fleet.Start("payments", placed("eu-2", "eu"), nodetest.Joining(owner))
	post(t, owner, scorerCard("1.0.0"), 0)
	post(t, dead, scorerCard("2.0.0"), 0)
	newer := &a2anodev1.Query{Version: "^2"}
	awaitWhy(t, reader, scorerID, newer, "returned")
	dead.Crash()
	awaitWhy(t, reader, scorerID, newer, "filtered", `node "eu-2"`, "passed over")
}

func TestStatusNamesDriftUntilItEnds(t *testing.T) {
	fleet, owner, reader := linkedPair(t)
	replica := fleet.Start("payments", nodetest.Joining(owner))
	post(t, owner, scorerCard("1.0.0"), 0)
	post(t, replica, strings.Replace(scorerCard("1.0.0"), "A test agent.", "Another.", 1), 0)
	awaitStatusOf(t, reader, "drift in "+scorerID, "its own version")
	awaitWhy(t, reader, scorerID, nil, "returned", "drift")
	post(t, replica, scorerCard("1.0.0"), 0)
	awaitNoProblem(t, reader)
}

func TestStatusNamesAJoinAddressThatIsAnAPIPort(t *testing.T) {
	api := httptest.NewServer(http.NotFoundHandler())
	defer api.Close()
	n := nodetest.NewFleet(t).Start("support", func(cfg *node.Config) { cfg.Join = []string{api.Listener.Addr().String()} })
	awaitStatusOf(t, n, "cannot join ", "may be its --api port; check --join")
}

func TestWhyNamesARefusedCardWhateverItsFileIsCalledAndHoweverManyAreBad(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	n := nodetest.NewFleet(t).Start("payments", func(cfg *node.Config) { cfg.Sources = []source.Spec{{Location: folder}} })
	for i := range 20 {
		card := fmt.Appendf(nil, `{"name":"Desk %d"}`, i)
		succeed(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("draft: %02d.json", i)), card, 0o600))
	}
	awaitWhy(t, n, "payments/desk-0", nil, "refused", "draft: 00.json", "names no endpoint")
	awaitWhy(t, n, "payments/desk-19", nil, "refused", "draft: 19.json", "names no endpoint")
}
