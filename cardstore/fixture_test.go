package cardstore

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// TestMain seeds the property tests. The command line can still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		check(flag.Set(name, value))
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

const (
	self  = "ops/0000000000000000"
	nodeA = "pay/000000000000000a"
	nodeB = "pay/000000000000000b"
	nodeC = "pay/000000000000000c"
	nodeS = "support/000000000000000d"

	ownLoopback = 7
)

// A forge is a fleet with a clock. It signs records, true or not.
type forge struct {
	now         time.Time
	authority   *signing.Authority
	credentials map[string]*signing.Credential
	blobs       Blobs
}

func newForge() *forge {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return &forge{now: now, authority: must(signing.NewAuthority("acme", now)), credentials: map[string]*signing.Credential{}, blobs: Blobs{}}
}

// credential is that of a namespace, or of a node's namespace.
func (f *forge) credential(id string) *signing.Credential {
	namespace := NamespaceOf(id)
	if f.credentials[namespace] == nil {
		f.credentials[namespace] = must(f.authority.Issue(signing.Request{Namespace: namespace}, f.now))
	}
	return f.credentials[namespace]
}

// fields is a JSON object.
type fields = map[string]any

func endpoint(url, binding, version string) fields {
	return fields{"url": url, "protocolBinding": binding, "protocolVersion": version}
}

func cardJSON(name, version string, more ...fields) []byte {
	card := fields{
		"name": name, "version": version, "description": "An agent.",
		"supportedInterfaces": []fields{endpoint("https://agent.example/a2a", "JSONRPC", "1.0")},
	}
	for _, m := range more {
		maps.Copy(card, m)
	}
	return must(json.Marshal(card))
}

func serve(card []byte) []byte { return must(must(agentcard.Read(card)).Serve(agentcard.Placement{})) }

// An edit changes a record before it is signed.
type edit func(*peerv1.Record)

func inRegion(region string) edit { return func(r *peerv1.Record) { r.GetInstance().Region = region } }

func onLoopback(id uint64) edit { return func(r *peerv1.Record) { r.GetInstance().Loopback = id } }

func signedAt(at time.Time) edit { return func(r *peerv1.Record) { r.SignedAt = at.UnixMilli() } }

func down(r *peerv1.Record) { r.GetInstance().State = peerv1.Instance_STATE_DOWN }

func (f *forge) withBody(original, served []byte) edit {
	blob, size, err := Pack(original, served)
	check(err)
	hash := f.blobs.Add(blob)
	return func(r *peerv1.Record) { r.GetInstance().Body, r.GetInstance().BodySize = hash[:], size }
}

func (f *forge) instance(node string, sequence uint64, name string, state peerv1.Instance_State) *peerv1.Record {
	return &peerv1.Record{Sequence: sequence, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Instance{
		Instance: &peerv1.Instance{Node: node, Name: name, State: state, Region: "eu", NodeName: node[len(node)-1:]},
	}}
}

// draft is the unsigned record of a node that publishes card.
func (f *forge) draft(node string, sequence uint64, card []byte, edits ...edit) *peerv1.Record {
	name, digest, err := agentcard.Identify(card)
	check(err)
	record := f.instance(node, sequence, name, peerv1.Instance_STATE_UP)
	record.GetInstance().Digest = digest[:]
	f.withBody(card, must(f.credential(node).SignCard(serve(card))))(record)
	for _, edit := range edits {
		edit(record)
	}
	return record
}

// seal signs any record, even one that [Sign] would refuse.
func (f *forge) seal(credential *signing.Credential, record *peerv1.Record) *peerv1.SignedRecord {
	chain := f.blobs.Add(credential.Identity().Chain())
	record.Chain = chain[:]
	payload := encode(record)
	return &peerv1.SignedRecord{Record: payload, Signature: must(credential.SignRecord(payload))}
}

func (f *forge) sign(node string, record *peerv1.Record) *Claim {
	f.blobs.Add(f.credential(node).Identity().Chain())
	return must(Sign(f.credential(node), record))
}

func (f *forge) publish(node string, sequence uint64, card []byte, edits ...edit) *Claim {
	return f.sign(node, f.draft(node, sequence, card, edits...))
}

func (f *forge) withdraw(node string, sequence uint64, name string) *Claim {
	return f.sign(node, f.instance(node, sequence, name, peerv1.Instance_STATE_WITHDRAWN))
}

func (f *forge) node(id string, sequence uint64, left bool) *Claim {
	return f.sign(id, &peerv1.Record{Sequence: sequence, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Node{
		Node: &peerv1.Node{Id: id, Start: sequence, Name: id[len(id)-1:], Region: "eu", Address: "node.example:7420", Left: left},
	}})
}

// A cache is a store in region eu, on its forge's clock.
type cache struct {
	*Store
	forge *forge
	cfg   Config
}

func (f *forge) open(t testing.TB) *cache {
	c := f.openIn(t.TempDir())
	t.Cleanup(func() { check(c.Close()) })
	return c
}

func (f *forge) openIn(dir string) *cache {
	cfg := Config{Dir: dir, Fleet: f.authority.Fleet(), Region: "eu", Loopback: ownLoopback, Now: func() time.Time { return f.now }}
	return &cache{Store: must(Open(cfg)), forge: f, cfg: cfg}
}

func (c *cache) reopen() {
	check(c.Close())
	c.Store = must(Open(c.cfg))
}

// crash reopens the store without writing what only memory holds.
func (c *cache) crash() {
	check(c.disk.close())
	c.Store = must(Open(c.cfg))
}

func (c *cache) offer(claims ...*Claim) error {
	incomplete, refusal := c.Admit(claims, c.forge.blobs, Origin{Peer: nodeA})
	if len(incomplete) > 0 {
		return errIncomplete
	}
	return refusal
}

func (c *cache) admit(t tester, claims ...*Claim) {
	t.Helper()
	if err := c.offer(claims...); err != nil {
		t.Fatalf("refused: %v", err)
	}
}

func (c *cache) hear(nodes ...string) {
	contact := map[string]string{}
	for _, node := range nodes {
		contact[node] = "eu"
	}
	c.SetContact(self, contact)
}

func (c *cache) pass(d time.Duration) {
	c.forge.now = c.forge.now.Add(d)
	c.Sweep()
}

func line(m Match) string {
	return fmt.Sprintf("%s %s %s@%s", m.Agent, m.Card.Facts.Version, m.Status, m.NodeName)
}

func lines(matches []Match) (all []string) {
	for _, match := range matches {
		all = append(all, line(match))
	}
	return all
}

func (c *cache) finds(t tester, q Query, want ...string) {
	t.Helper()
	q.Limit = cmp.Or(q.Limit, MaxLimit)
	equal(t, fmt.Sprintf("Find(%+v)", q), lines(must(c.Find(q)).Matches), want)
}

// state is all that a store answers or passes on, and what it charges for it.
func (c *cache) state() []string {
	state := []string{fmt.Sprint(c.Inventory(Kinds(), c.forge.now)), fmt.Sprint(c.Size())}
	for _, match := range must(c.Find(Query{Statuses: []Status{Up, Stale, Down}, Limit: MaxLimit})).Matches {
		agent := must(c.Get(match.Agent))
		state = append(state, fmt.Sprint(line(match), match.Instances, agent.Drift))
		for _, i := range agent.Instances {
			state = append(state, fmt.Sprintf("%s %s %s %x", i.Node, i.Region, i.Status, sha256.Sum256(i.Card.Served)))
		}
	}
	for _, match := range must(c.Find(Query{Text: "fraud scoring refund x", Statuses: []Status{Up, Stale, Down}, Limit: MaxLimit})).Matches {
		state = append(state, fmt.Sprint(line(match), match.Score))
	}
	for _, peer := range c.Peers() {
		state = append(state, fmt.Sprint(peer.ID, peer.InContact, peer.Node.GetStart()))
	}
	for _, namespace := range slices.Sorted(maps.Keys(c.table.used)) {
		if used := c.table.used[namespace]; used != 0 {
			state = append(state, fmt.Sprint(namespace, used))
		}
	}
	return state
}
