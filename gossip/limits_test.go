package gossip_test

import (
	"bufio"
	"crypto/tls"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// again is the same credential under another node's id.
func (p *peer) again() *peer {
	twin := *p
	twin.id, twin.start = record.NewNodeID(record.NamespaceOf(p.id)), p.start+1
	return &twin
}

func TestBanHoldsAgainstANewIDAndPastManyOffenders(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	victim := fleet.Start("shop")
	for i := range int32(40) {
		p := newPeer(t, fleet, "rogue")
		must(t, p.link(victim))
		p.push(p.sign(p.instance(victim.ID(), "till")))
		_ = p.sync() // The node ends the link.
		nodetest.Eventually(t, "the drop", func() bool { return victim.Status().GetCounts().GetDroppedPeers() == i+1 })
		if p.again().link(victim) == nil {
			t.Fatalf("offender %d was let in again under a new id", i+1)
		}
	}
}

func TestOneCredentialCannotTakeEveryLink(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	n := fleet.Start("shop")
	p, linked := newPeer(t, fleet, "greedy"), 0
	for ; linked < 200 && p.link(n) == nil; linked++ {
		go func(p *peer) { _ = p.serveUntil(func(*peerv1.Frame) bool { return false }) }(p)
		p = p.again()
	}
	if linked != 128 {
		t.Errorf("one credential holds %d links, want 128", linked)
	}
	must(t, newPeer(t, fleet, "bank").link(n))
}

func TestPolicyIsAskedForBeforeAnyCard(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	n, p := fleet.Start("shop"), newPeer(t, fleet, "bank")
	must(t, p.open(n, p.credential.TLSConfig(time.Now)))
	var first []peerv1.Kind
	must(t, p.serveUntil(func(frame *peerv1.Frame) bool {
		first = frame.GetRequest().GetCompare().GetScope().GetKinds()
		return first != nil
	}))
	rules := []peerv1.Kind{
		peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_POLICY, peerv1.Kind_KIND_ROOT,
		peerv1.Kind_KIND_PARTNER, peerv1.Kind_KIND_IMPORTED_REVOCATION, peerv1.Kind_KIND_IMPORTED_ROOT, peerv1.Kind_KIND_IMPORTED_EXPORTS,
	}
	if !slices.Equal(first, rules) {
		t.Errorf("it first asks for %v", first)
	}
}

func TestRecordAnnouncedByIDIsNotCalledCatchingUp(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	n, p := fleet.Start("shop"), newPeer(t, fleet, "bank")
	must(t, p.link(n))
	signed := p.sign(p.instance(p.id, "vault"))
	rec, err := record.Parse(signed)
	must(t, err)
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: &peerv1.Changes{Ids: rec.ID[:]}}})
	must(t, p.serveUntil(func(frame *peerv1.Frame) bool { return frame.GetRequest().GetRecords() != nil }))
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Reply{Reply: &peerv1.Reply{Records: []*peerv1.SignedRecord{signed}, Covered: 1}}})
	must(t, p.sync())

	e, err := explain.Why(n.Store().View(cardstore.Caller{}), "bank/vault", catalog.Query{})
	must(t, err)
	if said := strings.Join(e.Sentences, " "); !strings.Contains(said, "brought it") || strings.Contains(said, "caught up") {
		t.Errorf("why says: %s", said)
	}
}

func TestPeerThatAnswersOnlyPingsDoesNotKeepANodeFromBeingReady(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	p := newPeer(t, fleet, "bank")
	config := p.credential.TLSConfig(time.Now)
	config.NextProtos = []string{"a2a-link/1"}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	must(t, err)
	defer listener.Close()
	address := listener.Addr().String()
	n := fleet.Start("shop", func(cfg *node.Config) { cfg.Join = []string{address} })

	p.conn, err = listener.Accept()
	must(t, err)
	defer p.conn.Close()
	p.in = bufio.NewReader(p.conn)
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Hello{Hello: &peerv1.Hello{
		Id: p.id, Start: p.start, Name: "stalling", Region: "default", Address: address, Kinds: record.Kinds(),
	}}})
	var linkEnded atomic.Bool
	go func() {
		defer linkEnded.Store(true)
		for frame, err := p.receive(); err == nil; frame, err = p.receive() {
			if frame.GetPing().GetWantsAnswer() {
				p.send(&peerv1.Frame{Kind: &peerv1.Frame_Ping{}})
			}
		}
	}()
	nodetest.Eventually(t, "it to be ready", func() bool { return n.Ready() == nil })
	if linkEnded.Load() || n.Unsynced() == nil {
		t.Errorf("the link has ended (%t), or the node counts as synced", linkEnded.Load())
	}
}
