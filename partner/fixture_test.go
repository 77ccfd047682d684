package partner_test

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/tls"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/partner"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A side is a fleet with one gateway.
type side struct {
	*nodetest.Fleet
	t       *testing.T
	gateway *nodetest.Node
}

// newSide starts a gateway of a namespace, with these values of --partner.
func newSide(t *testing.T, namespace string, partners ...string) *side {
	s := &side{Fleet: nodetest.NewFleet(t), t: t}
	s.gateway = s.Start(namespace, gatewayTo(t, partners...))
	return s
}

func gatewayTo(t *testing.T, partners ...string) func(*node.Config) {
	parsed, err := node.ParsePartners(partners)
	must(t, err)
	return func(cfg *node.Config) { cfg.Partners = parsed }
}

// newPair returns two fleets that call each other west and east. East dials.
func newPair(t *testing.T, westExports ...string) (west, east *side) {
	west = newSide(t, "edge", "east")
	east = newSide(t, "edge", "west="+west.gateway.Peer)
	west.add("east", east.Fleet, westExports...)
	east.add("west", west.Fleet)
	return west, east
}

func (s *side) asRoot(unsigned *peerv1.Record) *record.Unverified {
	s.t.Helper()
	signed, err := record.SignAsRoot(s.Authority, unsigned)
	must(s.t, err)
	must(s.t, s.gateway.Submit(s.t.Context(), signed.Signed))
	return signed
}

func (s *side) sequenceOf(name string) uint64 {
	if held := s.gateway.Store().Record(record.PartnerKey(name)); held != nil {
		return held.GetSequence()
	}
	return 0
}

func (s *side) add(name string, other *nodetest.Fleet, exports ...string) {
	s.t.Helper()
	unsigned, err := record.AddPartner(name, other.Fleet(), record.Terms{Exports: exports}, s.sequenceOf(name), time.Now())
	must(s.t, err)
	s.asRoot(unsigned)
}

// member starts a node that publishes some agents, and waits until the gateway has them.
func (s *side) member(namespace, name string, agents ...string) *nodetest.Node {
	s.t.Helper()
	n := s.Start(namespace, nodetest.Joining(s.gateway), func(cfg *node.Config) { cfg.Name = name })
	publish(s.t, n, agents...)
	for _, agent := range agents {
		awaitStatus(s.t, s.gateway, namespace+"/"+agent, "up")
	}
	return n
}

func publish(t *testing.T, n *nodetest.Node, agents ...string) {
	t.Helper()
	publishTo(t, n, nil, agents...)
}

func publishPrivately(t *testing.T, n *nodetest.Node, agents ...string) {
	t.Helper()
	publishTo(t, n, []string{"edge"}, agents...) // The gateway can read them.
}

func publishTo(t *testing.T, n *nodetest.Node, audience []string, agents ...string) {
	t.Helper()
	var cards []*agentcard.Card
	for _, agent := range agents {
		card, err := agentcard.Read(nodetest.Card(agent))
		must(t, err)
		cards = append(cards, card)
	}
	_, err := n.Publish(cards, 0, record.Weight{}, audience...)
	must(t, err)
}

// awaitStatus waits for the statuses of an agent's instances, which are "" once it has none.
func awaitStatus(t *testing.T, n *nodetest.Node, agent, want string) {
	t.Helper()
	nodetest.Eventually(t, agent+" is "+want, func() bool { return statusOf(n, agent) == want })
}

func statusOf(n *nodetest.Node, agent string) string {
	var statuses []string
	for _, i := range n.Store().View(cardstore.Caller{}).Instances(agent) {
		statuses = append(statuses, i.Status.String())
	}
	return strings.Join(statuses, " ")
}

func awaitProblem(t *testing.T, n *nodetest.Node, words string) {
	t.Helper()
	nodetest.Eventually(t, "a problem says "+words, func() bool { return strings.Contains(strings.Join(n.Status().GetProblems(), "\n"), words) })
}

func awaitLinks(t *testing.T, n *nodetest.Node, want int32) {
	t.Helper()
	nodetest.Eventually(t, "the gateway has its links", func() bool { return n.Status().GetPartners()[0].GetLinks() == want })
}

// A caller plays a partner's gateway, and records all that it is sent.
type caller struct {
	t     *testing.T
	conn  *tls.Conn
	ended chan struct{}

	mu     sync.Mutex
	frames []*peerv1.PartnerFrame
}

func issue(t *testing.T, f *nodetest.Fleet, namespace string) *signing.Credential {
	credential, err := f.Issue(ca.Request{Namespace: namespace}, time.Now())
	must(t, err)
	return credential
}

// call links to a gateway, and keeps the link from falling silent.
func call(t *testing.T, gateway *nodetest.Node, credential *signing.Credential) *caller {
	t.Helper()
	config := credential.TLSConfig(time.Now)
	config.NextProtos, config.VerifyConnection = []string{partner.Protocol}, nil
	conn, err := tls.Dial("tcp", gateway.Peer, config)
	must(t, err)
	c := &caller{t: t, conn: conn, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		for in, f := bufio.NewReader(conn), new(peerv1.PartnerFrame); protodelim.UnmarshalFrom(in, f) == nil; f = new(peerv1.PartnerFrame) {
			c.mu.Lock()
			c.frames = append(c.frames, f)
			c.mu.Unlock()
			if f.GetKind() == nil {
				c.send(f)
			}
		}
	}()
	t.Cleanup(func() {
		conn.Close()
		<-c.ended
	})
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Contact{}})
	return c
}

// send leaves a failure to show as the end of the link.
func (c *caller) send(f *peerv1.PartnerFrame) {
	var data bytes.Buffer
	_, _ = protodelim.MarshalTo(&data, f)
	_, _ = c.conn.Write(data.Bytes())
}

func (c *caller) request(ids ...record.ID) {
	var request []byte
	for _, id := range ids {
		request = append(request, id[:]...)
	}
	c.send(&peerv1.PartnerFrame{Kind: &peerv1.PartnerFrame_Request{Request: request}})
}

func (c *caller) sent() []*peerv1.PartnerFrame {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.frames)
}

// text is all that it was sent, with each card inflated too.
func (c *caller) text() string {
	var text strings.Builder
	for _, f := range c.sent() {
		data, _ := proto.Marshal(f)
		text.Write(data)
		_, _ = io.Copy(&text, flate.NewReader(bytes.NewReader(f.GetRecord().GetBody())))
	}
	return text.String()
}

func (c *caller) awaitText(words string) {
	c.t.Helper()
	nodetest.Eventually(c.t, "the partner is sent "+words, func() bool { return strings.Contains(c.text(), words) })
}

func (c *caller) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *caller) awaitEnd() {
	c.t.Helper()
	nodetest.Eventually(c.t, "the link ends", c.hasEnded)
}
