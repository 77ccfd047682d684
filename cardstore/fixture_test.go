package cardstore_test

import (
	"errors"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"

	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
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
	authority   *ca.Authority
	credentials map[string]*signing.Credential
	blobs       record.Blobs
}

func newForge() *forge {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return &forge{now: now, authority: must(ca.NewAuthority("acme", now)), credentials: map[string]*signing.Credential{}, blobs: record.Blobs{}}
}

// credential is that of a namespace, or of a node's namespace.
func (f *forge) credential(id string) *signing.Credential {
	namespace := record.NamespaceOf(id)
	if f.credentials[namespace] == nil {
		f.credentials[namespace] = must(f.authority.Issue(ca.Request{Namespace: namespace}, f.now))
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
	blob, size, err := record.Pack(original, served)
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
	rec := f.instance(node, sequence, name, peerv1.Instance_STATE_UP)
	rec.GetInstance().Digest = digest[:]
	f.withBody(card, must(f.credential(node).SignCard(serve(card))))(rec)
	for _, edit := range edits {
		edit(rec)
	}
	return rec
}

// seal signs any record, even one that [Sign] would refuse.
func (f *forge) seal(credential *signing.Credential, rec *peerv1.Record) *peerv1.SignedRecord {
	chain := f.blobs.Add(credential.Identity().Chain())
	rec.Chain = chain[:]
	payload := encode(rec)
	return &peerv1.SignedRecord{Record: payload, Signature: must(credential.SignRecord(payload))}
}

func (f *forge) sign(node string, rec *peerv1.Record) *record.Unverified {
	f.blobs.Add(f.credential(node).Identity().Chain())
	return must(record.Sign(f.credential(node), rec))
}

func (f *forge) publish(node string, sequence uint64, card []byte, edits ...edit) *record.Unverified {
	return f.sign(node, f.draft(node, sequence, card, edits...))
}

func (f *forge) withdraw(node string, sequence uint64, name string) *record.Unverified {
	return f.sign(node, f.instance(node, sequence, name, peerv1.Instance_STATE_WITHDRAWN))
}

func (f *forge) node(id string, sequence uint64, left bool) *record.Unverified {
	return f.sign(id, &peerv1.Record{Sequence: sequence, SignedAt: f.now.UnixMilli(), Kind: &peerv1.Record_Node{
		Node: &peerv1.Node{Id: id, Start: sequence, Name: id[len(id)-1:], Region: "eu", Address: "node.example:7420", Left: left},
	}})
}

// A cache is a store in region eu, on its forge's clock.
type cache struct {
	*cardstore.Store
	cardstore.View
	forge *forge
	cfg   cardstore.Config
}

func (f *forge) open(t testing.TB) *cache {
	c := f.openIn(t.TempDir())
	t.Cleanup(func() { check(c.Close()) })
	return c
}

func (f *forge) openIn(dir string) *cache {
	cfg := cardstore.Config{Dir: dir, Fleet: f.authority.Fleet(), Region: "eu", Loopback: ownLoopback, Now: func() time.Time { return f.now }}
	c := &cache{forge: f, cfg: cfg}
	c.start()
	return c
}

func (c *cache) start() {
	c.Store = must(cardstore.Open(c.cfg))
	c.View = c.Store.View(cardstore.Caller{})
}

func (c *cache) path() string { return filepath.Join(c.cfg.Dir, cardstore.FileName) }

func (c *cache) setQuota(quota int64) {
	c.cfg.NamespaceQuota = quota
	c.reopen()
}

// weight is what the cards of some records take of a quota.
func weight(records ...*record.Unverified) (sum int64) {
	for _, r := range records {
		sum += int64(r.GetInstance().GetBodySize()) + 512
	}
	return sum
}

// rows counts the rows of some buckets, in the file as a clean stop leaves it.
func (c *cache) rows(buckets ...string) (count int) {
	c.edit(func(tx *bolt.Tx) {
		for _, name := range buckets {
			if b := tx.Bucket([]byte(name)); b != nil {
				count += b.Stats().KeyN
			}
		}
	}, false)
	return count
}

// edit works on the file while the store is stopped.
func (c *cache) edit(f func(*bolt.Tx), write bool) {
	check(c.Close())
	db := must(bolt.Open(c.path(), 0o600, nil))
	run := db.View
	if write {
		run = db.Update
	}
	check(run(func(tx *bolt.Tx) error {
		f(tx)
		return nil
	}))
	check(db.Close())
	c.start()
}

func encode(m proto.Message) []byte { return must(proto.Marshal(m)) }

var errIncomplete = errors.New("a blob is missing")

func (c *cache) reopen() {
	check(c.Close())
	c.start()
}

// crash reopens the store without writing what only memory holds.
func (c *cache) crash() {
	check(c.Crash())
	c.start()
}

// offer tries twice, as gossip does: the store may let go of a card that it just had.
func (c *cache) offer(claims ...*record.Unverified) error {
	incomplete, refusal := c.Admit(claims, c.forge.blobs, record.Origin{Peer: nodeA})
	if len(incomplete) > 0 && refusal == nil {
		incomplete, refusal = c.Admit(incomplete, c.forge.blobs, record.Origin{Peer: nodeA})
	}
	if len(incomplete) > 0 {
		return errIncomplete
	}
	return refusal
}

func (c *cache) admit(t tester, claims ...*record.Unverified) {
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

func line(m cardstore.Match) string {
	return fmt.Sprintf("%s %s %s@%s", m.Agent, m.Version, m.Status, m.NodeName)
}

func lines(matches []cardstore.Match) (all []string) {
	for _, match := range matches {
		all = append(all, line(match))
	}
	return all
}

func (c *cache) finds(t tester, q catalog.Query, want ...string) {
	t.Helper()
	q.Limit = cmp.Or(q.Limit, catalog.MaxLimit)
	equal(t, fmt.Sprintf("Find(%+v)", q), lines(must(c.Find(q)).Matches), want)
}

// state is all that a store answers or passes on.
func (c *cache) state() []string {
	state := []string{fmt.Sprint(c.Inventory(record.Kinds(), c.forge.now)), fmt.Sprint(c.Counts())}
	for _, match := range must(c.Find(catalog.Query{Statuses: []catalog.Status{catalog.Up, catalog.Stale, catalog.Down}, Limit: catalog.MaxLimit})).Matches {
		agent := must(c.Get(match.Agent))
		state = append(state, fmt.Sprint(line(match), match.Instances, agent.Drift))
		for _, i := range agent.Instances {
			state = append(state, fmt.Sprintf("%s %s %s %x", i.Node, i.Region, i.Status, sha256.Sum256([]byte(c.served(i.Instance)))))
		}
	}
	for _, match := range must(c.Find(catalog.Query{Text: "fraud scoring refund x", Statuses: []catalog.Status{catalog.Up, catalog.Stale, catalog.Down}, Limit: catalog.MaxLimit})).Matches {
		state = append(state, fmt.Sprint(line(match), match.Score))
	}
	for _, peer := range c.View.Peers() {
		state = append(state, fmt.Sprint(peer.ID, peer.InContact, peer.Node.GetStart()))
	}
	return state
}

func (c *cache) served(i catalog.Instance) string {
	return string(must(c.Card(i.Agent, hex.EncodeToString(i.Body[:16]))).Served)
}
