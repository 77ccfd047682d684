package publisher

import (
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/audience/exchange"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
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

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func card(name, version string) *agentcard.Card {
	return must(agentcard.Read(fmt.Appendf(nil, `{"name": %q, "version": %q, "url": "https://agent.example/a2a"}`, name, version)))
}

// A fleet is an authority and the wall clock of its nodes.
type fleet struct {
	t         *testing.T
	now       time.Time
	authority *ca.Authority
}

func newFleet(t *testing.T) *fleet {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return &fleet{t: t, now: now, authority: must(ca.NewAuthority("acme", now))}
}

func (f *fleet) pass(d time.Duration) { f.now = f.now.Add(d) }

func (f *fleet) issue(namespace string) *signing.Credential {
	return must(f.authority.Issue(ca.Request{Namespace: namespace}, f.now))
}

// A node is a publisher in namespace pay, with its store.
type node struct {
	*Publisher
	fleet *fleet
}

func (f *fleet) node(name string, sources ...string) *node {
	return f.start(Config{
		Credential: f.issue("pay"), Dir: f.t.TempDir(), Name: name, Region: "eu", Address: "node.example:7420", Sources: sources,
		Now: func() time.Time { return f.now }, Log: slog.New(slog.DiscardHandler),
	})
}

func (f *fleet) start(cfg Config) *node {
	n := &node{fleet: f}
	n.open(cfg)
	f.t.Cleanup(func() { check(n.store.Close()) })
	return n
}

func (n *node) open(cfg Config) {
	n.openIdle(cfg)
	n.reconcile()
}

func (n *node) openIdle(cfg Config) {
	cfg.Store = must(cardstore.Open(cardstore.Config{Dir: cfg.Dir, Fleet: cfg.Credential.Fleet(), Region: cfg.Region, Now: cfg.Now}))
	cfg.Keys = exchange.New(exchange.Config{Store: cfg.Store, Self: n, Now: cfg.Now, Log: cfg.Log})
	n.Publisher = must(New(cfg))
}

func (n *node) Joined() bool { return true }
func (n *node) KeysChanged() {}

func (n *node) restart(sources ...string) {
	check(n.store.Close())
	cfg := n.cfg
	cfg.Sources = sources
	n.open(cfg)
}

// backup copies the data folder as a crash would leave it.
func (n *node) backup() Config {
	cfg := n.cfg
	cfg.Dir = n.fleet.t.TempDir()
	check(os.CopyFS(cfg.Dir, os.DirFS(n.cfg.Dir)))
	return cfg
}

func (n *node) reconcile() {
	check(n.Reconcile())
	n.store.SetContact(n.ID(), nil)
}

func (n *node) publish(cards ...*agentcard.Card) { must(n.Publish(cards, 0, record.Weight{})) }

func (n *node) declare(source string, healthy bool, cards ...*agentcard.Card) {
	check(n.Declare(Declaration{Source: source, Cards: cards, Healthy: healthy}))
	n.reconcile()
}

// pull fetches what a reconcile with peer would, and leaves only peer in contact.
func (n *node) pull(peer *node) {
	for _, id := range peer.store.Inventory(record.Kinds(), n.fleet.now) {
		rec := must(n.store.Decode(peer.store.RecordByID(id).Signed))
		lacking, _ := n.store.MissingBlobs(rec)
		blobs := record.Blobs{}
		for _, hash := range lacking {
			blobs.Add(peer.store.Blob(hash))
		}
		_, refusal := n.store.Admit([]*record.Unverified{rec}, blobs, record.Origin{Peer: peer.ID()})
		check(refusal)
	}
	check(n.Reconcile())
	n.store.SetContact(n.ID(), map[string]string{peer.ID(): "eu"})
}

func (n *node) record(name string) *record.Verified {
	return n.store.Record(record.InstanceKey(n.ID(), name))
}

// shows checks every agent that the node's store knows.
func (n *node) shows(want ...string) {
	n.fleet.t.Helper()
	var got []string
	for _, m := range must(n.store.View(cardstore.Caller{}).Find(catalog.Query{Statuses: []catalog.Status{catalog.Up, catalog.Stale, catalog.Down}})).Matches {
		got = append(got, fmt.Sprintf("%s %s %s", m.Card.Facts().Name, m.Version, m.Status))
	}
	equal(n.fleet.t, "agents on "+n.cfg.Name, got, want)
}
