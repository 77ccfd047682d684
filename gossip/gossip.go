// Package gossip moves records between nodes and works out who is in contact.
//
// Every decision is made in package core, which does no I/O. This package is its driver: it
// turns sockets (link.go), timers and the store's news into events, and carries out the actions
// (act.go, update.go). One mutex orders the steps. A step may read the store, but never waits
// for a socket or for a write to the disk.
package gossip

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/swim"
	"github.com/a2a-node/a2a-node/gossip/topology"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	linkProtocol = "a2a-link/1"
	// checkInterval is how often certificates and the store are looked at.
	checkInterval = 500 * time.Millisecond
)

// A Store is this node's copy of the fleet's records. Gossip verifies and merges nothing itself.
// All methods must be safe for concurrent use, and those of the Replica must not wait for a writer
// that is calling a listener.
type Store interface {
	core.Replica
	Listen(record.Listener)
	// Admit verifies and merges records. It returns those whose blobs were missing, and one
	// refusal: a hostile one, if there was any.
	Admit([]*record.Unverified, record.Blobs, record.Origin) (incomplete []*record.Unverified, refusal error)
	// LatestRenewal returns the signer that is the same as an identity and lasts longest, or that identity.
	LatestRenewal(*signing.Identity) *signing.Identity
	// SetContact says which nodes are in contact, with the region of each by id.
	SetContact(self string, contact map[string]string)
	// SetRoundTrips says how far other regions are, in milliseconds by name.
	SetRoundTrips(map[string]uint32)
	// SetSynced has Synced report true until a record is lost.
	SetSynced()
	Reconciled(abandoned []record.ID, skew time.Duration)
}

// Self is the node that gossips.
type Self interface {
	// Credential and Node may change while the node runs.
	Credential() *signing.Credential
	Node() *peerv1.Node
	// Announce publishes the node's record, once gossip has filled in its part.
	Announce(own *peerv1.Node)
}

// Limits are the bounds on what a node's gossip holds and does.
type Limits struct {
	Core *core.Limits
	Port transport.Limits
}

// DefaultLimits returns those that a node runs with.
func DefaultLimits() *Limits { return &Limits{core.DefaultLimits(), transport.DefaultLimits()} }

// Config is what a [Gossip] needs. All but Join are required.
type Config struct {
	Store    Store
	Self     Self
	Listener net.Listener
	Network  transport.Network
	// AnswerSurvey returns a new message with this node's answer, or nil for a survey that
	// it cannot read. Gossip fills in Starts.
	AnswerSurvey func(*peerv1.Survey) *peerv1.SurveyAnswer
	// OnReady is called once, when [Gossip.Ready] has become true. It must not block, or call the Gossip.
	OnReady func()
	// Join lists HOST:PORT addresses, which are tried for as long as it runs.
	Join   []string
	Limits *Limits
	Now    func() time.Time
	Log    *slog.Logger
}

// A Gossip is one node's part in the fleet's network.
type Gossip struct {
	cfg      Config
	port     *transport.Port
	protocol *transport.Protocol
	pool     *swim.Pool
	started  time.Time
	// state is the core's, once the store agrees with it.
	state atomic.Pointer[core.State]

	mu   sync.Mutex
	core *core.Core
	// ctx is Run's. Until that begins tasks wait in early, and once it ends none starts.
	ctx      context.Context
	early    []func(context.Context)
	tasks    sync.WaitGroup
	timer    *time.Timer
	timerAt  time.Duration
	links    map[core.LinkID]*link
	lastLink core.LinkID
	updates  updates
	waiters  waiters
}

// New prepares a node's gossip. Nothing is sent before [Gossip.Run].
func New(cfg Config) *Gossip {
	g := &Gossip{cfg: cfg, started: time.Now(), links: make(map[core.LinkID]*link), waiters: newWaiters()}
	g.updates.pending = wake.New()
	g.state.Store(new(core.State))
	g.timer = time.NewTimer(0)
	g.port = transport.New(transport.Config{
		Listener: cfg.Listener, Network: cfg.Network, Credential: cfg.Self.Credential, Check: g.checkConn,
		Limits: cfg.Limits.Port, Now: cfg.Now, Log: cfg.Log,
	})
	g.protocol = g.port.Protocol(linkProtocol)
	g.pool = swim.New(swim.Config{Port: g.port, Self: cfg.Self.Node(), OnChange: g.poolChanged, Log: cfg.Log})
	g.core = core.New(core.Config{
		Replica: cfg.Store, Self: coreSelf{cfg}, Join: cfg.Join, Limits: cfg.Limits.Core,
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), NewIndex: topology.NewIndex,
	})
	cfg.Store.Listen(g.merged)
	g.step(core.Tick{})
	g.applyUpdates()
	return g
}

type coreSelf struct{ cfg Config }

func (s coreSelf) Node() *peerv1.Node          { return s.cfg.Self.Node() }
func (s coreSelf) Identity() *signing.Identity { return s.cfg.Self.Credential().Identity() }

func (s coreSelf) AnswerSurvey(survey *peerv1.Survey) *peerv1.SurveyAnswer {
	return s.cfg.AnswerSurvey(survey)
}

// Protocol opens the peer port to another part's protocol. Its connections close when either end's
// credential is revoked, or expires with no renewal.
func (g *Gossip) Protocol(name string) *transport.Protocol { return g.port.Protocol(name) }

// AdmitGuests is [transport.Port.AdmitGuests].
func (g *Gossip) AdmitGuests(protocol string, handle func(context.Context, net.Conn)) {
	g.port.AdmitGuests(protocol, handle)
}

// Partners is [transport.Port.Partners].
func (g *Gossip) Partners(protocol string) *transport.Partners { return g.port.Partners(protocol) }

// Run serves peers and keeps links until ctx ends, and then closes them all.
func (g *Gossip) Run(ctx context.Context) error {
	// The port outlives ctx, so that each link can write its last frames.
	open, closePort := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	parts.Go(func() { g.port.Run(open) })
	parts.Go(func() { g.pool.Run(ctx) })
	parts.Go(func() { g.protocol.Serve(func(c *transport.Conn) { g.runLink(c, "") }) })
	parts.Go(func() { g.runUpdates(ctx) })
	for _, target := range g.cfg.Join {
		parts.Go(func() { g.resolve(ctx, target) })
	}
	g.mu.Lock()
	g.ctx = ctx
	for _, task := range g.early {
		g.spawn(task)
	}
	g.early = nil
	g.mu.Unlock()

	g.runTimer(ctx)

	g.finishLinks()
	closePort()
	parts.Wait()
	g.tasks.Wait()
	return nil
}

func (g *Gossip) runTimer(ctx context.Context) {
	defer g.timer.Stop()
	for checked := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-g.timer.C:
		}
		if time.Since(checked) >= checkInterval {
			checked = time.Now()
			g.port.Recheck()
			if g.hasLost() {
				g.step(core.RecordsLost{})
			}
		}
		g.step(core.Tick{})
	}
}

func (g *Gossip) step(event core.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stepLocked(event)
}

func (g *Gossip) stepLocked(event core.Event) {
	if g.hasStopped() {
		return
	}
	uptime := time.Since(g.started)
	for _, action := range g.core.Step(core.Time{Uptime: uptime, Wall: g.cfg.Now()}, event) {
		g.act(action)
	}
	// A tick has used the timer up, even if the deadline stays the same.
	_, isTick := event.(core.Tick)
	if deadline := g.core.Deadline(); isTick || deadline != g.timerAt {
		g.timerAt = deadline
		g.timer.Reset(deadline - uptime)
	}
}

func (g *Gossip) hasStopped() bool { return g.ctx != nil && g.ctx.Err() != nil }

// spawn needs mu.
func (g *Gossip) spawn(task func(context.Context)) {
	if g.ctx == nil {
		g.early = append(g.early, task)
	} else {
		g.tasks.Go(func() { task(g.ctx) })
	}
}

func (g *Gossip) merged(records []*record.Verified, origin record.Origin) {
	g.step(core.Merged{Records: records, Origin: origin})
	if slices.ContainsFunc(records, (*record.Verified).MayBar) {
		g.port.Recheck()
	}
}

// checkConn leaves a revoked or blocked link open, for the core to say why it ends.
func (g *Gossip) checkConn(c *transport.Conn) error {
	if c.Protocol != linkProtocol && (g.cfg.Store.RevocationOf(c.Peer) != nil || g.cfg.Store.RevocationOf(c.Own) != nil) {
		return core.ErrRevoked
	}
	if c.Protocol != linkProtocol && record.Blocks(record.RulesIn(g.cfg.Store.Record(record.PolicyKey())), c.Peer.Namespace) {
		return fmt.Errorf("%w %s", record.ErrBlocked, c.Peer.Namespace)
	}
	now := g.cfg.Now()
	if now.Before(c.ValidUntil()) {
		return nil
	}
	peer, own := g.renewed(c.Peer, now), g.renewed(c.Own, now)
	if err := cmp.Or(peer.ValidAt(now), own.ValidAt(now)); err != nil {
		return err
	}
	c.SetValidUntil(slices.MinFunc([]time.Time{peer.NotAfter, own.NotAfter}, time.Time.Compare))
	return nil
}

// renewed returns an identity while that is valid, and then the latest renewal that has signed a record.
func (g *Gossip) renewed(identity *signing.Identity, now time.Time) *signing.Identity {
	if identity.ValidAt(now) == nil {
		return identity
	}
	return g.cfg.Store.LatestRenewal(identity)
}

func (g *Gossip) poolChanged(alive int, died *peerv1.Node) {
	g.step(core.PoolChanged{Alive: alive})
	if died != nil {
		g.step(core.Suspected{Node: topology.IncarnationOf(died)})
	}
}
