package gossip_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// expectDrop has a member of namespace "rogue" commit an offence against a node
// that publishes shop/till, and checks that it gains nothing there or beyond.
func expectDrop(t *testing.T, reason record.Reason, offend func(p *peer, victim *nodetest.Node)) {
	t.Helper()
	fleet := nodetest.NewFleet(t)
	victim := fleet.Start("shop")
	beyond := fleet.Start("bank", nodetest.Joining(victim))
	publish(t, victim, nodetest.Card("till"))
	awaitStatus(t, beyond, "shop/till", catalog.Up)
	till := victim.Store().Record(record.InstanceKey(victim.ID(), "till"))

	p := newPeer(t, fleet, "rogue")
	must(t, p.link(victim))
	offend(p, victim)
	if p.sync() == nil {
		t.Fatal("the link stayed up")
	}
	nodetest.Eventually(t, "the drop to be counted", func() bool { return victim.Status().GetCounts().GetDroppedPeers() == 1 })
	if refusals := victim.Store().Refusals(); reason != "" && refusals[reason] != 1 {
		t.Errorf("the refusals are %v, want one for %s", refusals, reason)
	}
	if p.link(victim) == nil {
		t.Error("the peer was let in again at once")
	}

	// Whatever was passed on would arrive before this.
	publish(t, victim, nodetest.Card("marker"))
	awaitStatus(t, beyond, "shop/marker", catalog.Up)
	for _, n := range []*nodetest.Node{victim, beyond} {
		if instances := n.Store().Counts().Instances; instances != 2 || n.Store().RecordByID(till.ID) == nil || len(n.Store().View(cardstore.Caller{}).Identities("rogue")) > 0 {
			t.Errorf("%s took something from the peer: it holds %d instances", n.Config.Name, instances)
		}
	}
	if refusals := beyond.Status().GetCounts().GetRefusedRecords(); refusals > 0 {
		t.Errorf("%d bad records were passed on", refusals)
	}
}

func TestMemberCannotWriteInAnotherNamespace(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(p *peer, victim string) *peerv1.Record{
		"publish": func(p *peer, _ string) *peerv1.Record { return p.instance(record.NewNodeID("shop"), "new") },
		"change":  func(p *peer, victim string) *peerv1.Record { return p.instance(victim, "till") },
		"withdraw": func(p *peer, victim string) *peerv1.Record {
			rec := p.instance(victim, "till")
			instance := rec.GetInstance()
			instance.State, instance.Body, instance.BodySize = peerv1.Instance_STATE_WITHDRAWN, nil, 0
			return rec
		},
		"say that its node left": func(p *peer, victim string) *peerv1.Record {
			return p.record(&peerv1.Record{Kind: &peerv1.Record_Node{Node: &peerv1.Node{
				Id: victim, Name: "gone", Region: "default", Address: "node.invalid:7420", Left: true,
			}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectDrop(t, record.Trespass, func(p *peer, victim *nodetest.Node) { p.push(p.sign(write(p, victim.ID()))) })
		})
	}
}

func TestMemberCannotGreetAsAnotherNamespace(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	p := newPeer(t, fleet, "rogue")
	p.id = record.NewNodeID("shop")
	if p.link(fleet.Start("shop")) == nil {
		t.Error("the link opened")
	}
}

func TestPeerThatSendsABadRecordIsDropped(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		reason record.Reason
		make   func(p *peer) *peerv1.SignedRecord
	}{
		"altered after signing": {record.Forged, func(p *peer) *peerv1.SignedRecord {
			signed := p.sign(p.instance(p.id, "one"))
			signed.Record = bytes.Replace(signed.GetRecord(), []byte("by-hand"), []byte("by-foot"), 1)
			return signed
		}},
		// An honest node that passed these on would be taken for flooding.
		"a padded card": {record.Malformed, func(p *peer) *peerv1.SignedRecord {
			rec := p.instance(p.id, "one")
			emptyBlocks := bytes.Repeat([]byte{0, 0, 0, 0xff, 0xff}, 100_000)
			padded := p.blobs.Add(slices.Concat(emptyBlocks, p.blobs[record.Hash(rec.GetInstance().GetBody())]))
			rec.GetInstance().Body = padded[:]
			return p.sign(rec)
		}},
		"signed in another fleet": {record.Forged, func(p *peer) *peerv1.SignedRecord {
			outsider := newPeer(p.t, nodetest.NewFleet(p.t), "rogue")
			outsider.blobs = p.blobs
			return outsider.sign(outsider.instance(p.id, "one"))
		}},
		"too long": {record.Oversized, func(*peer) *peerv1.SignedRecord { return &peerv1.SignedRecord{Record: make([]byte, 1<<20)} }},
		"noise":    {record.Malformed, func(*peer) *peerv1.SignedRecord { return &peerv1.SignedRecord{Record: []byte{0xff}} }},
		"another agent's card": {record.Malformed, func(p *peer) *peerv1.SignedRecord {
			rec := p.instance(p.id, "one")
			rec.GetInstance().Name = "two"
			return p.sign(rec)
		}},
	} {
		t.Run(name, func(t *testing.T) { expectDrop(t, tc.reason, func(p *peer, _ *nodetest.Node) { p.push(tc.make(p)) }) })
	}
}

func TestPeerThatSendsABadFrameIsDropped(t *testing.T) {
	t.Parallel()
	changes := func(c *peerv1.Changes) *peerv1.Frame { return &peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: c}} }
	compare := func(c *peerv1.Compare) *peerv1.Frame {
		return &peerv1.Frame{Kind: &peerv1.Frame_Request{Request: &peerv1.Request{Kind: &peerv1.Request_Compare{Compare: c}}}}
	}
	noise, reply := new(peerv1.Frame), &peerv1.Frame{Kind: &peerv1.Frame_Reply{Reply: new(peerv1.Reply)}}
	noise.ProtoReflect().SetUnknown([]byte{0xff})
	for name, frames := range map[string][]*peerv1.Frame{
		"too large":         {changes(&peerv1.Changes{Blobs: [][]byte{make([]byte, 2*record.MaxBlobSize)}})},
		"noise":             {noise},
		"part of an id":     {changes(&peerv1.Changes{Ids: []byte{1}})},
		"no scope":          {compare(new(peerv1.Compare))},
		"too deep a prefix": {compare(&peerv1.Compare{Scope: new(peerv1.Scope), Prefixes: []*peerv1.Prefix{{Digits: 17}}})},
		"unasked replies":   {reply, reply},
	} {
		t.Run(name, func(t *testing.T) {
			expectDrop(t, "", func(p *peer, _ *nodetest.Node) {
				for _, frame := range frames {
					p.send(frame)
				}
			})
		})
	}
}

func TestOutsiderIsNotEvenGreeted(t *testing.T) {
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	n := fleet.Start("shop")
	member, outsider := newPeer(t, fleet, "shop"), newPeer(t, nodetest.NewFleet(t), "shop")
	for name, certificate := range map[string]func() *tls.Certificate{
		"a member":       func() *tls.Certificate { return &member.credential.TLSConfig(time.Now).Certificates[0] },
		"another fleet":  func() *tls.Certificate { return &outsider.credential.TLSConfig(time.Now).Certificates[0] },
		"no certificate": func() *tls.Certificate { return new(tls.Certificate) },
	} {
		// The client trusts the node, so that any refusal is the node's.
		config := member.credential.TLSConfig(time.Now)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate(), nil }
		if err := outsider.open(n, config); (err == nil) != (name == "a member") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNodeOfAnotherFleetLearnsAndPublishesNothing(t *testing.T) {
	t.Parallel()
	inside := nodetest.NewFleet(t).Start("shop")
	publish(t, inside, nodetest.Card("till"))
	outside := nodetest.NewFleet(t).Start("shop", nodetest.Joining(inside))
	publish(t, outside, nodetest.Card("lure"))
	nodetest.Eventually(t, "the join to fail", func() bool { return outside.Ready() == nil })
	if err := outside.Unsynced(); !errors.Is(err, fault.ErrUnavailable) || len(outside.Status().GetProblems()) == 0 {
		t.Errorf("the outsider does not report its failure: %v", err)
	}
	for _, n := range []*nodetest.Node{inside, outside} {
		if agents := n.Store().Counts().Agents; agents != 1 || len(n.Store().Nodes()) != 1 {
			t.Errorf("a node knows %d agents and %d nodes, want only its own", agents, len(n.Store().Nodes()))
		}
	}
}
