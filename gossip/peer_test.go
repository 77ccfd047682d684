package gossip_test

import (
	"bufio"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A peer speaks the link protocol by hand, and sends whatever a test likes.
type peer struct {
	t          *testing.T
	credential *signing.Credential
	id         string
	start      uint64
	blobs      record.Blobs
	conn       net.Conn
	in         *bufio.Reader
}

func newPeer(t *testing.T, fleet *nodetest.Fleet, namespace string) *peer {
	t.Helper()
	credential, err := fleet.Issue(ca.Request{Namespace: namespace}, time.Now())
	must(t, err)
	p := &peer{t: t, credential: credential, id: record.NewNodeID(namespace), start: rand.Uint64(), blobs: make(record.Blobs)}
	p.blobs.Add(credential.Identity().Chain())
	return p
}

// open returns nil if the node greets a peer with this TLS configuration.
func (p *peer) open(n *nodetest.Node, config *tls.Config) error {
	config.NextProtos = []string{"a2a-link/1"}
	raw, err := net.Dial("tcp", n.Peer)
	must(p.t, err)
	p.t.Cleanup(func() { _ = raw.Close() })
	must(p.t, raw.(*net.TCPConn).SetReadBuffer(64<<10))
	p.conn = tls.Client(raw, config)
	p.in = bufio.NewReader(p.conn)
	const newerKind = 99
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Hello{Hello: &peerv1.Hello{
		Id: p.id, Start: p.start, Name: "by-hand", Region: "default", Address: n.Peer, Kinds: append(record.Kinds(), newerKind), Protocol: record.Protocol,
	}}})
	_, err = p.receive()
	return err
}

// link opens a link, and returns nil once the node has reconciled over it.
func (p *peer) link(n *nodetest.Node) error {
	if err := p.open(n, p.credential.TLSConfig(time.Now)); err != nil {
		return err
	}
	return p.sync()
}

// send leaves a failure for the next receive to report.
func (p *peer) send(frame *peerv1.Frame) { _ = p.write(frame) }

func (p *peer) write(frame *peerv1.Frame) error {
	if err := p.conn.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	_, err := protodelim.MarshalTo(p.conn, frame)
	return err
}

func (p *peer) receive() (*peerv1.Frame, error) {
	frame := new(peerv1.Frame)
	if err := p.conn.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		return frame, err
	}
	return frame, protodelim.UnmarshalFrom(p.in, frame)
}

func (p *peer) push(records ...*peerv1.SignedRecord) {
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: &peerv1.Changes{Records: records}}})
}

// sync returns nil once the node has dealt with all that was sent, and an error
// if it ends the link instead.
func (p *peer) sync() error {
	p.send(&peerv1.Frame{Kind: &peerv1.Frame_Resync{Resync: 1}})
	return p.serveUntil(func(frame *peerv1.Frame) bool { return frame.GetSynced() != 0 })
}

func (p *peer) serveUntil(done func(*peerv1.Frame) bool) error {
	for {
		frame, err := p.receive()
		if err != nil || done(frame) {
			return err
		}
		if frame.GetPing().GetWantsAnswer() {
			p.send(&peerv1.Frame{Kind: &peerv1.Frame_Ping{Ping: &peerv1.Ping{IsAnswer: true}}})
		}
		if request := frame.GetRequest(); request != nil {
			p.send(&peerv1.Frame{Kind: &peerv1.Frame_Reply{Reply: p.answer(request)}})
		}
	}
}

// answer owns to no records, and gives the blobs that it is asked for.
func (p *peer) answer(request *peerv1.Request) *peerv1.Reply {
	reply := &peerv1.Reply{Now: time.Now().UnixMilli()}
	for range request.GetCompare().GetPrefixes() {
		reply.Summaries = append(reply.Summaries, new(peerv1.Summary))
	}
	for hashes := request.GetBlobs(); len(hashes) > 0; hashes = hashes[len(record.Hash{}):] {
		reply.Blobs, reply.Covered = append(reply.Blobs, p.blobs[record.Hash(hashes)]), reply.Covered+1
	}
	return reply
}

// instance makes a sound record of an agent as node would publish it.
func (p *peer) instance(node, name string) *peerv1.Record {
	original := nodetest.Card(name, "by-hand")
	card, err := agentcard.Read(original)
	must(p.t, err)
	served, err := card.Serve(agentcard.Placement{})
	must(p.t, err)
	served, err = p.credential.SignCard(served)
	must(p.t, err)
	blob, size, err := record.Pack(original, served)
	must(p.t, err)
	_, digest, err := agentcard.Identify(original)
	must(p.t, err)
	body := p.blobs.Add(blob)
	return p.record(&peerv1.Record{Kind: &peerv1.Record_Instance{Instance: &peerv1.Instance{
		Node: node, Name: name, State: peerv1.Instance_STATE_UP, Region: "default", NodeName: "by-hand",
		Body: body[:], BodySize: size, Digest: digest[:],
	}}})
}

// record fills in r so that it would win over any that a node has signed.
func (p *peer) record(r *peerv1.Record) *peerv1.Record {
	chain := p.blobs.Add(p.credential.Identity().Chain())
	r.Sequence, r.SignedAt, r.Chain = 7<<61, time.Now().UnixMilli(), chain[:]
	return r
}

func (p *peer) sign(rec *peerv1.Record) *peerv1.SignedRecord {
	payload, err := proto.Marshal(rec)
	must(p.t, err)
	signature, err := p.credential.SignRecord(payload)
	must(p.t, err)
	return &peerv1.SignedRecord{Record: payload, Signature: signature}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
