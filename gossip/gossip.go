// Package gossip moves records between nodes and works out who is in contact.
//
// Nodes speak mutual TLS on one TCP port. A link is one connection: it reconciles
// when it opens and then carries each change (forward.go), so two linked nodes hold
// the same records, give or take those in flight. A node is in contact when a
// chain of links leads to it (contact.go). Which links to keep is decided in
// plan.go, and a memberlist pool in each region finds peers that fall silent.
//
// The package trusts nothing that it carries: every record goes to the store's gate.
package gossip

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Self is the node that gossips.
type Self interface {
	// Credential and Node may change while the node runs.
	Credential() *signing.Credential
	Node() *peerv1.Node
	// Announce publishes the node's record, once gossip has filled in its part.
	Announce(own *peerv1.Node)
}

// Config is what a [Gossip] needs. All but Join are required.
type Config struct {
	Store    Replica
	Self     Self
	Listener net.Listener
	Network  Network
	// AnswerSurvey returns a new message with this node's answer, or nil for a survey that
	// it cannot read. Gossip fills in Starts.
	AnswerSurvey func(*peerv1.Survey) *peerv1.SurveyAnswer
	// Join lists HOST:PORT addresses, which are tried for as long as it runs.
	Join []string
	Now  func() time.Time
	Log  *slog.Logger
}

// A Gossip is one node's part in the fleet's network.
type Gossip struct {
	store  Replica
	self   Self
	answer func(*peerv1.Survey) *peerv1.SurveyAnswer
	region string
	bootID uint64
	now    func() time.Time
	log    *slog.Logger

	port      *port
	pool      *pool
	addresses *addressBook
	joins     []*join
	inflight  inflight
	// woken is signalled when a link or a node record has changed.
	woken chan struct{}
	// turn is held by the redial that is opening its link.
	turn chan struct{}
	// surveyMessages holds the frames of surveys until relaySurveys reads them.
	surveyMessages chan surveyMessage
	tasks          sync.WaitGroup

	// See firstsync.go.
	started                time.Time
	ready, synced, joining atomic.Bool
	partialAt              atomicTime    // when a synced peer last brought agents to a first sync
	losses                 atomic.Uint64 // how often the store has lost records
	unreached              unreachedPublishers
	remembered             []incarnation // those that the data folder knew at the start

	reachable atomic.Bool
	leaving   atomic.Bool
	graph     atomic.Pointer[linkGraph]
	numbered  atomic.Pointer[numberedGraph]
	// confirmedRevocation is the last revocation of this node that an unrevoked peer has
	// sent back.
	confirmedRevocation atomic.Pointer[record.ID]

	mu    sync.Mutex
	links []*link // replaced, never changed in place
	peerHealth
}

// New prepares a node's gossip. Nothing is sent before [Gossip.Run].
func New(cfg Config) *Gossip {
	node := cfg.Self.Node()
	g := &Gossip{
		store: cfg.Store, self: cfg.Self, answer: cfg.AnswerSurvey, region: node.GetRegion(), bootID: node.GetStart(), now: cfg.Now, log: cfg.Log,
		port: newPort(cfg), addresses: newAddressBook(), woken: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		surveyMessages: make(chan surveyMessage, surveyQueue), started: time.Now(),
	}
	g.synced.Store(g.store.Synced())
	g.pool = newPool(g.port, node, cfg.Log, g.suspect)
	for _, address := range cfg.Join {
		g.joins = append(g.joins, &join{target: address})
	}
	g.store.Listen(g.forward)
	g.updateContact()
	g.remembered = g.graph.Load().others()
	if own := g.graph.Load().own; own.GetJoining() {
		g.self.Announce(own) // No peer may see a record that does not say so.
	}
	return g
}

// Run serves peers and keeps links until ctx ends, and then closes them all.
func (g *Gossip) Run(ctx context.Context) error {
	g.port.serve(linkProtocol, &g.tasks, func(c *conn) { g.accept(ctx, c) })
	g.pool.listen(ctx, &g.tasks)
	g.tasks.Go(func() { g.port.run(ctx) })
	g.tasks.Go(func() { g.relaySurveys(ctx) })
	for _, j := range g.joins {
		g.tasks.Go(func() { g.resolve(ctx, j) })
	}

	g.maintain(ctx)

	g.port.close()
	g.pool.stop()
	g.tasks.Wait()
	return nil
}

// Flush waits until one peer holds all that this node does. With no link it
// fails at once.
func (g *Gossip) Flush(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel()

	links := g.allLinks()
	results := make(chan error, len(links))
	for _, l := range links {
		asking.Go(func() { results <- l.flush(ctx) })
	}
	for range links {
		if <-results == nil {
			return nil
		}
	}
	return errNoPeer
}

// errNoPeer reports that no peer confirmed that it holds this node's records.
var errNoPeer = fault.Errorf(fault.ErrUnavailable, "no peer has confirmed it")

func (g *Gossip) wake() { signal(g.woken) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (g *Gossip) allLinks() []*link {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.links
}

// suspect pings the links to a peer that the pool has declared dead.
func (g *Gossip) suspect(bootID uint64) {
	for _, l := range g.allLinks() {
		if l.peer.GetStart() == bootID {
			l.probeSuspect()
		}
	}
}
