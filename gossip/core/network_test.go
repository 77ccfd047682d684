package core

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// latency is how long anything takes from one node to another.
const latency = 10 * time.Millisecond

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A network drives a few cores in virtual time.
type network struct {
	tb    testing.TB
	now   time.Duration
	nodes []*testNode
	queue []delivery // in the order of time
	links LinkID
}

type delivery struct {
	at time.Duration
	do func()
}

// A testNode is a core, its replica, and a driver that notes what the core has done.
type testNode struct {
	net        *network
	core       *Core
	replica    *memoryReplica
	own        *peerv1.Node
	credential *signing.Identity
	started    time.Duration
	peers      map[LinkID]*testNode

	// cannotReach is a node whose address does not answer this one.
	cannotReach *testNode
	// dialBackTime is how much longer it takes to dial a peer back.
	dialBackTime time.Duration
	// While diskHangs, records take effect but their Admitted waits in unanswered.
	diskHangs  bool
	unanswered []Admitted

	sent    []*peerv1.Frame
	dialled []string
	closed  []error
}

// add starts a node. It dials nobody before [testNode.join], unless it learns of them.
func (net *network) add() *testNode {
	number := len(net.nodes) + 1
	n := &testNode{
		net: net, replica: newMemoryReplica(), started: net.now, peers: make(map[LinkID]*testNode),
		credential: &signing.Identity{Namespace: "shop", KeyID: fmt.Sprint("key-", number)},
		own: &peerv1.Node{
			Id: fmt.Sprintf("shop/%016x", number), Start: uint64(number), Name: fmt.Sprint("node-", number),
			Region: "eu", Address: fmt.Sprintf("node-%d:7420", number), Protocol: record.Protocol,
		},
	}
	net.nodes = append(net.nodes, n)
	n.core = New(Config{
		Replica: n.replica, Self: n, Join: []string{"seed"}, Limits: DefaultLimits(),
		Random: rand.New(rand.NewPCG(uint64(number), 0)), NewIndex: topology.NewIndex,
	})
	n.step(Tick{})
	return n
}

// linkedPair returns two nodes that have synced, and have sent nothing since.
func linkedPair(tb testing.TB) (net *network, a, b *testNode) {
	net = &network{tb: tb}
	a, b = net.add(), net.add()
	b.join(a)
	net.run(2 * time.Second)
	if !a.isLinkedTo(b) || !b.isLinkedTo(a) {
		tb.Fatal("two nodes did not link")
	}
	a.sent, b.sent = nil, nil
	return net, a, b
}

func (net *network) after(wait time.Duration, do func()) {
	at := sort.Search(len(net.queue), func(i int) bool { return net.queue[i].at > net.now+wait })
	net.queue = slices.Insert(net.queue, at, delivery{net.now + wait, do})
}

// runUntil runs until done holds or limit has passed, and reports which. Timers go before
// deliveries, as they may in a process that has been paused.
func (net *network) runUntil(limit time.Duration, done func() bool) bool {
	for end := net.now + limit; !done(); {
		next := delivery{at: end + 1}
		for _, n := range net.nodes {
			if at := max(net.now, n.started+n.core.Deadline()); at < next.at {
				next = delivery{at, func() { n.step(Tick{}) }}
			}
		}
		if len(net.queue) > 0 && max(net.now, net.queue[0].at) < next.at {
			next, net.queue = net.queue[0], net.queue[1:]
		}
		if next.do == nil {
			net.now = end
			return false
		}
		net.now = max(net.now, next.at)
		next.do()
	}
	return true
}

func (net *network) run(d time.Duration) { net.runUntil(d, func() bool { return false }) }

func (net *network) within(limit time.Duration, what string, done func() bool) {
	net.tb.Helper()
	if !net.runUntil(limit, done) {
		net.tb.Fatalf("not within %s: %s", limit, what)
	}
}

func (n *testNode) Node() *peerv1.Node                             { return proto.CloneOf(n.own) }
func (n *testNode) Identity() *signing.Identity                    { return n.credential }
func (*testNode) AnswerSurvey(*peerv1.Survey) *peerv1.SurveyAnswer { return new(peerv1.SurveyAnswer) }

func (n *testNode) join(seed *testNode) {
	n.step(Resolved{Target: "seed", Addresses: []string{seed.own.GetAddress()}})
}

func (n *testNode) step(event Event) {
	for _, action := range n.core.Step(Time{n.net.now - n.started, epoch.Add(n.net.now)}, event) {
		switch a := action.(type) {
		case Dial:
			n.dialled = append(n.dialled, a.Address)
			n.net.after(latency, func() { n.connect(a.Address) })
		case Send:
			n.sent = append(n.sent, a.Frames...)
			for _, frame := range a.Frames {
				n.tellPeer(a.Link, Received{Link: a.Link, Frame: frame})
			}
		case Close:
			n.closed = append(n.closed, a.Cause)
			n.tellPeer(a.Link, Disconnected{a.Link, io.EOF})
		case DialBack:
			n.net.after(latency+n.dialBackTime, func() { n.step(DialledBack{Link: a.Link}) })
		case Admit:
			n.net.after(0, func() { n.admit(a) })
		case Announce:
			n.net.after(0, func() { n.announce(a.Node) })
		}
	}
}

func (n *testNode) tellPeer(id LinkID, event Event) {
	if peer := n.peers[id]; peer != nil {
		n.net.after(latency, func() { peer.step(event) })
	}
}

func (n *testNode) connect(address string) {
	at := slices.IndexFunc(n.net.nodes, func(other *testNode) bool { return other.own.GetAddress() == address && other != n.cannotReach })
	if at < 0 {
		n.step(DialFailed{address, errors.New("no answer")})
		return
	}
	n.net.links++
	id, peer := n.net.links, n.net.nodes[at]
	n.peers[id], peer.peers[id] = peer, n
	n.step(Connected{Link: id, Dialled: address, Peer: peer.credential, Own: n.credential})
	peer.step(Connected{Link: id, Peer: n.credential, Own: peer.credential})
}

func (n *testNode) admit(a Admit) {
	merged, incomplete := n.replica.merge(a.Records, a.Blobs)
	n.step(Merged{merged, a.Origin})
	if n.unanswered = append(n.unanswered, Admitted{Number: a.Number, Incomplete: incomplete}); !n.diskHangs {
		n.freeDisk()
	}
}

func (n *testNode) freeDisk() {
	answers := n.unanswered
	n.diskHangs, n.unanswered = false, nil
	for _, answer := range answers {
		n.step(answer)
	}
}

// A batch is records that a node signs together, and their cards.
type batch struct {
	records []*record.Unverified
	blobs   record.Blobs
}

func (n *testNode) sign(rec *peerv1.Record) *record.Unverified {
	rec.SignedAt, rec.Chain = epoch.UnixMilli(), make([]byte, hashSize)
	payload, err := proto.Marshal(rec)
	if err != nil {
		n.net.tb.Fatal(err)
	}
	signed, err := record.Parse(&peerv1.SignedRecord{Record: payload})
	if err != nil {
		n.net.tb.Fatal(err)
	}
	return signed
}

// instances makes count agents with cards of a size, or withdrawals if that is zero. They replace
// any of the same name that the node holds.
func (n *testNode) instances(name string, count, size int) batch {
	b := batch{blobs: make(record.Blobs)}
	for i := range count {
		instance := &peerv1.Instance{Node: n.own.GetId(), Name: fmt.Sprint(name, "-", i), Region: "eu", NodeName: "node", State: peerv1.Instance_STATE_WITHDRAWN}
		if size > 0 {
			hash := b.blobs.Add(fmt.Appendf(nil, "%*s", size, instance.GetName()))
			instance.State, instance.Body, instance.Digest, instance.BodySize = peerv1.Instance_STATE_UP, hash[:], hash[:], uint32(size)
		}
		b.records = append(b.records, n.sign(record.NextInstance(instance, n.replica.byKey[record.InstanceKey(instance.GetNode(), instance.GetName())], epoch)))
	}
	return b
}

func (n *testNode) publish(b batch) batch {
	merged, _ := n.replica.merge(b.records, b.blobs)
	n.step(Merged{Records: merged})
	return b
}

func (n *testNode) publishOne(rec *peerv1.Record) batch {
	return n.publish(batch{records: []*record.Unverified{n.sign(rec)}})
}

func (n *testNode) announce(node *peerv1.Node) batch {
	return n.publishOne(record.NextNode(node, n.replica.byKey[record.NodeKey(node.GetId())], epoch))
}

// holds returns a condition for [network.within].
func (n *testNode) holds(b batch) func() bool {
	return func() bool {
		return !slices.ContainsFunc(b.records, func(rec *record.Unverified) bool { return !n.replica.Has(rec.ID) })
	}
}

func (n *testNode) isLinkedTo(other *testNode) bool {
	return slices.ContainsFunc(n.core.links, func(l *link) bool { return l.counts() && l.peer.GetId() == other.own.GetId() })
}

func (n *testNode) hasSent(matches func(*peerv1.Frame) bool) bool {
	return slices.ContainsFunc(n.sent, matches)
}
