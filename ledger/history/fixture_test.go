package history_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

const (
	nodeA  = "pay/000000000000000a"
	nodeB  = "pay/000000000000000b"
	voter1 = "ops/0000000000000001"
	voter2 = "ops/0000000000000002"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// A testLedger is a fleet's history and anchors, as voters would make them.
type testLedger struct {
	now              time.Time
	authority        *ca.Authority
	credentials      map[string]*signing.Credential // by node
	charter          *peerv1.Charter
	entries, anchors []*peerv1.Entry
}

// newTestLedger has one entry, which founds the ledger.
func newTestLedger() *testLedger {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	b := &testLedger{now: now, authority: must(ca.NewAuthority("acme", now)), credentials: make(map[string]*signing.Credential)}
	b.enact(1)
	return b
}

// sampleLedger has seven entries, all signed for.
func sampleLedger() *testLedger {
	b := newTestLedger()
	b.publish(nodeA, 1, "1.0.0")
	b.publish(nodeA, 2, "1.1.0")
	b.signHead(voter2)
	b.publish(nodeB, 1, "1.1.0")
	b.withdraw(nodeA, 2)
	b.apply("block: []\n")
	b.revoke(nodeB)
	b.signHead(voter1)
	return b
}

func (b *testLedger) credential(node string) *signing.Credential {
	if b.credentials[node] == nil {
		namespace := record.NamespaceOf(node)
		b.credentials[node] = must(b.authority.Issue(ca.Request{Namespace: namespace, Label: "test", Voter: namespace == "ops"}, b.now))
	}
	return b.credentials[node]
}

func (b *testLedger) sign(node string, rec *peerv1.Record) *peerv1.Entry {
	rec.SignedAt = b.now.UnixMilli()
	return &peerv1.Entry{Record: must(record.Sign(b.credential(node), rec)).Signed, Chain: b.credential(node).Identity().Chain()}
}

func (b *testLedger) signAsRoot(rec *peerv1.Record) *peerv1.Entry {
	rec.SignedAt = b.now.UnixMilli()
	return &peerv1.Entry{Record: must(record.SignAsRoot(b.authority, rec)).Signed}
}

func (b *testLedger) add(entry *peerv1.Entry) {
	entry = proto.CloneOf(entry)
	entry.RecordedAt, b.now = b.now.UnixMilli(), b.now.Add(time.Second)
	b.entries = append(b.entries, entry)
	b.rechain()
}

// rechain numbers and links the entries again, as a careful forger would.
func (b *testLedger) rechain() {
	var previous []byte
	for i, entry := range b.entries {
		entry.Index, entry.Previous = uint64(i+1), previous
		previous = history.Hash(entry)
	}
}

func (b *testLedger) enact(epoch uint32, removed ...string) {
	b.charter = &peerv1.Charter{Ledger: "ledger", Epoch: epoch, Founder: voter1, Removed: removed}
	entry := b.signAsRoot(&peerv1.Record{Sequence: uint64(b.now.Unix()), Kind: &peerv1.Record_Charter{Charter: b.charter}})
	b.anchors = append(b.anchors, entry)
	b.add(entry)
}

func (b *testLedger) revoke(node string) {
	entry := b.signAsRoot(record.RevokeKey(b.credential(node).Identity().KeyID, b.now))
	b.anchors = append(b.anchors, entry)
	b.add(entry)
}

func (b *testLedger) apply(text string) {
	rules := b.signAsRoot(&peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Rules{Rules: &peerv1.Rules{Text: text}}})
	b.add(b.sign(voter1, &peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Policy{Policy: &peerv1.Policy{Rules: rules.GetRecord()}}}))
}

func (b *testLedger) signHead(voter string) {
	last := b.entries[len(b.entries)-1]
	b.anchors = append(b.anchors, b.sign(voter, &peerv1.Record{Kind: &peerv1.Record_Checkpoint{Checkpoint: &peerv1.Checkpoint{
		Node: voter, Ledger: b.charter.GetLedger(), Epoch: b.charter.GetEpoch(), Index: last.GetIndex(), Hash: history.Hash(last),
	}}}))
}

func (b *testLedger) publish(node string, revision uint64, version string) {
	original := fmt.Appendf(nil, `{"name":"Scorer","description":"Scores.","version":%q,
		"supportedInterfaces":[{"url":"https://agent.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`, version)
	served := must(b.credential(node).SignCard(must(must(agentcard.Read(original)).Serve(agentcard.Placement{}))))
	_, digest, err := agentcard.Identify(original)
	check(err)
	body, size, err := record.Pack(original, served)
	check(err)
	hash := make(record.Blobs).Add(body)
	entry := b.signInstance(&peerv1.Instance{Node: node, State: peerv1.Instance_STATE_UP, Revision: revision, Body: hash[:], BodySize: size, Digest: digest[:]})
	entry.Body = body
	b.add(entry)
}

func (b *testLedger) withdraw(node string, revision uint64) {
	b.add(b.signInstance(&peerv1.Instance{Node: node, State: peerv1.Instance_STATE_WITHDRAWN, Revision: revision}))
}

func (b *testLedger) signInstance(instance *peerv1.Instance) *peerv1.Entry {
	instance.Name, instance.Region, instance.NodeName = "scorer", "eu", "eu-1"
	return b.sign(instance.GetNode(), &peerv1.Record{Sequence: uint64(len(b.entries)), Kind: &peerv1.Record_Instance{Instance: instance}})
}

func (b *testLedger) verify() (*history.Report, error) {
	verifier, err := history.NewVerifier(b.authority.Fleet(), b.anchors)
	if err != nil {
		return nil, err
	}
	for _, entry := range b.entries {
		if err := verifier.Add(history.Check(b.authority.Fleet(), entry)); err != nil {
			return nil, err
		}
	}
	return verifier.Finish()
}

func (b *testLedger) export(agent string) string {
	var out bytes.Buffer
	exporter := must(history.NewExporter(&out, b.authority.Fleet().Certificate(), b.anchors, agent))
	for _, entry := range b.entries {
		check(exporter.Add(history.Check(b.authority.Fleet(), entry)))
	}
	check(exporter.Finish())
	return out.String()
}

func (b *testLedger) verifyExport(export string) (*history.Report, error) {
	return history.VerifyExport(strings.NewReader(export), b.authority.Fleet())
}
