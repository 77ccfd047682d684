package partner_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func TestPartnerIsSentNoWordOfWhatIsNotExportedWhateverItAsksFor(t *testing.T) {
	t.Parallel()
	west := newSide(t, "edge", "east", "outsider")
	third := newSide(t, "edge", "west="+west.gateway.Peer)
	west.add("outsider", third.Fleet, "personnel/*")
	third.add("west", west.Fleet, "payments/*")
	third.member("payments", "faraway", "borrowed")
	awaitStatus(t, west.gateway, "payments.outsider/borrowed", "up")

	shared := west.member("payments", "shared", "scorer", "unlisted")
	backroom := west.member("payments", "backroom", "bookkeeper")
	planner := west.member("personnel", "upstairs", "layoffs")
	desk := west.member("support", "front", "desk", "departed")
	publishPrivately(t, desk, "confidant")
	awaitStatus(t, west.gateway, "support/confidant", "up")
	must(t, desk.Withdraw("support/departed", ""))
	awaitStatus(t, west.gateway, "support/departed", "")
	west.asRoot(record.RevokeNamespace("dissolved", time.Now()))

	east := nodetest.NewFleet(t)
	west.add("east", east, "payments/scorer", "support/*")
	c := call(t, west.gateway, issue(t, east, "edge"))
	c.awaitText("support/*")
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Summary{Summary: make([]byte, 4096)}})
	publish(t, planner, "redundancies")
	publishPrivately(t, desk, "whisperer")
	must(t, backroom.Withdraw("payments/bookkeeper", ""))
	awaitStatus(t, west.gateway, "personnel/redundancies", "up")
	awaitStatus(t, west.gateway, "payments/bookkeeper", "")
	everything := west.gateway.Store().Inventory(record.Kinds(), time.Now())
	c.request(everything...)
	publish(t, desk, "latest")
	awaitStatus(t, west.gateway, "support/latest", "up")
	c.request(west.gateway.Store().Record(record.InstanceKey(desk.ID(), "latest")).ID)
	nodetest.Eventually(t, "the last request and the summary are answered", func() bool {
		return slices.ContainsFunc(c.sent(), func(f *peerv1.PartnerFrame) bool { return len(f.GetOffer()) > 0 }) &&
			slices.ContainsFunc(c.sent(), func(f *peerv1.PartnerFrame) bool {
				return f.GetRecord().GetRequested() && strings.Contains(string(f.GetRecord().GetRecord().GetRecord()), "latest")
			})
	})

	text := c.text()
	for _, word := range []string{`"scorer"`, `"desk"`, shared.ID(), desk.ID()} {
		if !strings.Contains(text, word) {
			t.Errorf("the recording lacks %s, which is exported", word)
		}
	}
	for _, word := range []string{
		"unlisted", "bookkeeper", "backroom", backroom.ID(), "personnel", "upstairs", "layoffs", "redundancies", "departed", "confidant", "whisperer",
		"dissolved", "outsider", "borrowed", "faraway", west.gateway.ID(), west.gateway.Peer,
	} {
		if strings.Contains(text, word) {
			t.Errorf("the partner was sent %q", word)
		}
	}
	var sent []string
	for _, f := range c.sent() {
		if r, err := record.Parse(f.GetRecord().GetRecord()); err == nil {
			sent = append(sent, r.Key.Name)
		}
	}
	if slices.Sort(sent); !slices.Equal(slices.Compact(sent), []string{"desk", "east", "latest", "scorer"}) {
		t.Errorf("it was sent the records %q", sent)
	}
	for _, id := range everything {
		if r := west.gateway.Store().RecordByID(id); r != nil && !slices.Contains(sent, r.Key.Name) && strings.Contains(text, string(id[:])) {
			t.Errorf("it was offered the id of %v", r.Key)
		}
	}
}

func TestPartnerCannotPassOnAThirdFleetsCard(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "payments/*")
	west.member("payments", "own", "scorer")
	awaitStatus(t, east.gateway, "payments.west/scorer", "up")
	third := newSide(t, "payments")
	publish(t, third.gateway, "borrowed")
	borrowed := third.gateway.Store().WithCard(third.gateway.Store().Record(record.InstanceKey(third.gateway.ID(), "borrowed"))).Proof()

	c := call(t, east.gateway, issue(t, west.Fleet, "edge"))
	awaitLinks(t, east.gateway, 2)
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Record{Record: &peerv1.PartnerRecord{Record: borrowed.GetRecord(), Chain: borrowed.GetChain(), Body: borrowed.GetBody()}}})
	c.awaitEnd()
	if status := statusOf(east.gateway, "payments.west/borrowed"); status != "" {
		t.Errorf("the third fleet's card is %s", status)
	}
}

func TestOnlyAPartnerInGoodStandingIsSentAnything(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "payments/*")
	awaitLinks(t, west.gateway, 1)
	revoked := issue(t, east.Fleet, "edge")
	linked := call(t, west.gateway, revoked)
	linked.awaitText("payments/*")
	east.asRoot(record.RevokeKey(revoked.Identity().KeyID, time.Now()))
	linked.awaitEnd()

	for name, c := range map[string]*caller{
		"a revoked credential": call(t, west.gateway, revoked),
		"a stranger":           call(t, west.gateway, issue(t, nodetest.NewFleet(t), "edge")),
		"a member":             call(t, west.gateway, issue(t, west.Fleet, "edge")),
	} {
		if c.awaitEnd(); len(c.sent()) > 0 {
			t.Errorf("%s was sent %v", name, c.sent())
		}
	}
}

// East exports nothing, so that revocation would not otherwise cross.
func TestRevokingANamespaceEndsItsLinksAtThePartner(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "payments/*")
	awaitLinks(t, west.gateway, 1)
	stolen := issue(t, east.Fleet, "personnel")
	east.asRoot(record.RevokeNamespace("personnel", time.Now()))
	call(t, west.gateway, stolen).awaitEnd()
	again := call(t, west.gateway, stolen)
	if again.awaitEnd(); len(again.sent()) > 0 {
		t.Errorf("it linked again, and was sent %v", again.sent())
	}
}

func TestRevokedGatewayTellsThePartnerBeforeItsLinkEnds(t *testing.T) {
	t.Parallel()
	west, east := newPair(t)
	awaitLinks(t, west.gateway, 1)
	identity := east.gateway.Credential().Identity()
	signed, err := record.SignAsRoot(east.Authority, record.RevokeKey(identity.KeyID, time.Now()))
	must(t, err)
	_, err = east.gateway.Store().Admit([]*record.Unverified{signed}, nil, record.Origin{})
	must(t, err)
	store := west.gateway.Store()
	nodetest.Eventually(t, "the partner knows", func() bool { return store.CheckPartnerIdentity(store.Partner("east"), identity, time.Now()) != nil })
	awaitLinks(t, west.gateway, 0)
	awaitProblem(t, east.gateway, "not linked to partner west")
}

func TestGatewayThatStopsWithdrawsItsOwnAgentsFromThePartner(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "edge/*")
	var agents []string
	for i := range 300 {
		agents = append(agents, fmt.Sprint("agent-", i))
	}
	publish(t, west.gateway, agents...)
	for _, agent := range agents {
		awaitStatus(t, east.gateway, "edge.west/"+agent, "up")
	}
	west.gateway.Stop()
	for _, agent := range agents {
		awaitStatus(t, east.gateway, "edge.west/"+agent, "")
	}
}

func TestFleetThatTakesAPartnersNameIsSentNothingOfThatPartner(t *testing.T) {
	t.Parallel()
	west, former, next := newSide(t, "edge", "east"), nodetest.NewFleet(t), nodetest.NewFleet(t)
	west.add("east", former)
	first := call(t, west.gateway, issue(t, former, "predecessor"))
	awaitLinks(t, west.gateway, 1)
	west.add("east", next)
	first.awaitEnd()
	c := call(t, west.gateway, issue(t, next, "edge"))
	nodetest.Eventually(t, "the link's first frames have come", func() bool {
		return slices.ContainsFunc(c.sent(), func(f *peerv1.PartnerFrame) bool { return f.GetContact() != nil })
	})
	if strings.Contains(c.text(), "predecessor") {
		t.Error("it was sent a certificate of the former partner")
	}
}

func TestLinkEndsWhenEitherCredentialExpires(t *testing.T) {
	t.Parallel()
	for _, isOwn := range []bool{true, false} {
		var ahead atomic.Int64
		west, east := &side{Fleet: nodetest.NewFleet(t), t: t}, nodetest.NewFleet(t)
		ours, theirs := ca.Request{Namespace: "edge", Life: time.Minute}, ca.Request{Namespace: "edge"}
		if !isOwn {
			ours, theirs = theirs, ours
		}
		west.gateway = west.Start("edge", gatewayTo(t, "east"), func(cfg *node.Config) {
			cfg.Credential, cfg.Now = west.Credential(ours), func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		})
		west.add("east", east)
		credential, err := east.Issue(theirs, time.Now())
		must(t, err)
		c := call(t, west.gateway, credential)
		awaitLinks(t, west.gateway, 1)
		ahead.Store(int64(10 * time.Minute))
		c.awaitEnd()
		awaitProblem(t, west.gateway, "credential is no longer good")
	}
}

func TestOneCredentialCannotTakeAllOfAPartnersLinks(t *testing.T) {
	t.Parallel()
	west, east := newSide(t, "edge", "east"), nodetest.NewFleet(t)
	west.add("east", east)
	for round := range int32(2) {
		credential := issue(t, east, "edge")
		for range 8 {
			call(t, west.gateway, credential)
		}
		awaitLinks(t, west.gateway, 8*(round+1))
		call(t, west.gateway, credential).awaitEnd()
	}
	call(t, west.gateway, issue(t, east, "edge")).awaitEnd()
}

func TestImportsStayUpWhileAnyGatewayIsLinked(t *testing.T) {
	t.Parallel()
	west, east := newPair(t, "payments/*")
	payments := west.member("payments", "first", "scorer")
	westSpare := west.Start("edge", nodetest.Joining(payments), gatewayTo(t, "east"))
	eastSpare := east.Start("edge", nodetest.Joining(east.gateway), gatewayTo(t, "west="+westSpare.Peer))
	awaitLinks(t, eastSpare, 1)
	awaitStatus(t, east.gateway, "payments.west/scorer", "up")

	west.gateway.Crash()
	nodetest.Eventually(t, "the fleet knows that the first gateway is not linked", func() bool {
		return !east.gateway.Store().Record(record.GatewayKey(east.gateway.ID(), "west")).GetGateway().GetLinked()
	})
	publish(t, payments, "quoter")
	awaitStatus(t, east.gateway, "payments.west/quoter", "up")
	awaitStatus(t, east.gateway, "payments.west/scorer", "up")
	payments.Crash()
	awaitStatus(t, east.gateway, "payments.west/scorer", "stale")
}

// A countedNetwork counts the bytes that a node reads over the connections that it dials.
type countedNetwork struct {
	transport.TCP
	read *atomic.Int64
}

type countedConn struct {
	net.Conn
	read *atomic.Int64
}

func (n countedNetwork) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := n.TCP.Dial(ctx, address)
	return countedConn{c, n.read}, err
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func TestLinkThatReturnsSendsOnlyTheDifference(t *testing.T) {
	t.Parallel()
	west := newSide(t, "payments", "east")
	var agents []string
	for i := range 600 {
		agents = append(agents, fmt.Sprint("agent-", i))
	}
	publish(t, west.gateway, agents...)
	var read atomic.Int64
	east := &side{Fleet: nodetest.NewFleet(t), t: t}
	east.gateway = east.Start("edge", gatewayTo(t, "west="+west.gateway.Peer), func(cfg *node.Config) { cfg.Network = countedNetwork{read: &read} })
	west.add("east", east.Fleet, "payments/*")
	east.add("west", west.Fleet)
	for _, agent := range agents {
		awaitStatus(t, east.gateway, "payments.west/"+agent, "up")
	}

	east.gateway.Stop()
	must(t, west.gateway.Withdraw("payments/agent-7", ""))
	publish(t, west.gateway, "newcomer")
	west.add("east", east.Fleet, "payments/*", "support/*") // So the withdrawal is older than the list.
	whole := read.Swap(0)
	again := east.Start("edge", nodetest.Restarting(east.gateway))
	awaitStatus(t, again, "payments.west/newcomer", "up")
	awaitStatus(t, again, "payments.west/agent-7", "")
	// The ids alone would be 9,600 bytes more than the handshake, the summary and the two records.
	if got := read.Load(); got > 14_000 {
		t.Errorf("it read %d bytes, after %d for the whole", got, whole)
	}
}

func TestStatusSaysWhyAGatewayIsNotLinked(t *testing.T) {
	t.Parallel()
	west, plain := newSide(t, "edge", "east"), newSide(t, "edge")
	stranger := newSide(t, "edge", "east")
	east := newSide(t, "edge", "west="+west.gateway.Peer, "west="+plain.gateway.Peer, "west="+stranger.gateway.Peer)
	awaitProblem(t, east.gateway, "partner add west --root FILE")
	east.add("west", west.Fleet)
	awaitProblem(t, east.gateway, west.gateway.Peer+": its gateway refuses this node")
	awaitProblem(t, east.gateway, plain.gateway.Peer+": that node is not a gateway")
	awaitProblem(t, east.gateway, stranger.gateway.Peer+`: that node is of a fleet named "acme", and not under the root`)
	stranger.add("east", east.Fleet)
	awaitProblem(t, stranger.gateway, "has not dialled this one")

	west.add("east", east.Fleet)
	awaitLinks(t, east.gateway, 1)
	if problems := east.gateway.Status().GetProblems(); len(problems) > 0 {
		t.Errorf("a linked gateway has the problems %q", problems)
	}
	east.asRoot(record.RemovePartner("west", west.Fleet.Fleet(), east.sequenceOf("west"), time.Now()))
	awaitProblem(t, east.gateway, "it has been removed")
	awaitLinks(t, west.gateway, 0)
}

func TestFloodOfAPartnersListsIsSlowed(t *testing.T) {
	t.Parallel()
	west, east := newSide(t, "edge", "east"), nodetest.NewFleet(t)
	west.add("east", east)
	c, began := call(t, west.gateway, issue(t, east, "edge")), time.Now()
	var last uint64
	for range 18 {
		unsigned, err := record.AddPartner("west", west.Fleet.Fleet(), record.Terms{}, last, time.Now())
		must(t, err)
		signed, err := record.SignAsRoot(east.Authority, unsigned)
		must(t, err)
		last = signed.GetSequence()
		c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Record{Record: &peerv1.PartnerRecord{Record: signed.Signed}}})
	}
	nodetest.Eventually(t, "the last list is taken", func() bool {
		held := west.gateway.Store().Record(record.ExportsKey("east"))
		return held != nil && held.GetSequence() == last
	})
	if took := time.Since(began); took < 900*time.Millisecond {
		t.Errorf("two lists beyond the burst of 16 were taken within %s", took)
	}
}
