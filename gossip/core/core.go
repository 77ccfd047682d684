// Package core is the gossip protocol, with no I/O: events go in, and actions come out.
//
// A link is one connection. It reconciles when it opens (reconcile.go) and then carries each
// change (spread.go, fetch.go), so two linked nodes hold the same records, give or take
// those in flight. Nodes list their links in their records (announce.go), and a node is in
// contact when a chain of links leads to it (contact.go). neighbours.go keeps that chain whole.
//
// The core starts no goroutine, reads no clock, draws only from the source that it is given,
// and never acts in the order of a map. The same events therefore give the same actions,
// which is what lets a simulator replay a fleet. It trusts nothing that it carries: every
// record goes to the store's gate.
package core

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/a2a-node/a2a-node/gossip/survey"
	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A Time is a reading of both clocks.
type Time struct {
	// Uptime runs from zero at [New], and never steps. Every timer follows it.
	Uptime time.Duration
	// Wall is for leases and certificates.
	Wall time.Time
}

// Self is the node that gossips. What it returns may change while the node runs.
type Self interface {
	// Node returns a new message that describes the node, without its links.
	Node() *peerv1.Node
	Identity() *signing.Identity
	// AnswerSurvey returns a new message, or nil for a survey that it cannot read.
	AnswerSurvey(*peerv1.Survey) *peerv1.SurveyAnswer
}

// Config is what a [Core] needs. All but Join are required.
type Config struct {
	Replica Replica
	Self    Self
	// Join lists the targets whose addresses [Resolved] gives.
	Join   []string
	Limits *Limits
	Random *rand.Rand
	// NewIndex is [topology.NewIndex], unless cores share one.
	NewIndex func() *topology.Index
}

// A Core is one node's part in the protocol. It is not safe for concurrent use.
type Core struct {
	Config
	node     *peerv1.Node
	identity *signing.Identity
	// valid is set while peers would take the credential, and left once the node has left.
	valid, left bool

	now                Time
	nextTick, deadline time.Duration
	// lag is how late this node's timers have been running.
	lag     time.Duration
	actions []Action

	links    []*link // in the order of their opening
	linkByID map[LinkID]*link
	// touched is the links that may have work to do before the step ends.
	touched []*link

	// claims is, for each record that is on its way in, the offer that will bring it.
	claims     map[record.ID]*offer
	admissions map[uint64]func(Admitted)
	admitted   uint64               // numbers the admissions
	premature  map[string]premature // by node

	contact
	announcer
	dialler
	firstSync
	detector
	auditor
	offences offences
	surveys  survey.Relay
}

// New returns a core whose first event must be a [Tick].
func New(cfg Config) *Core {
	c := &Core{
		Config: cfg, node: cfg.Self.Node(), identity: cfg.Self.Identity(),
		linkByID: make(map[LinkID]*link), claims: make(map[record.ID]*offer), admissions: make(map[uint64]func(Admitted)),
		premature: make(map[string]premature),
	}
	c.surveys = survey.Relay{Answer: c.answerSurvey, Links: c.surveyLinks, Nodes: func() int { return c.census.InContact }}
	c.initDialler()
	c.synced = c.Replica.Synced()
	c.joining = !c.synced && len(c.joins) > 0
	c.signRecord()
	c.remembered = c.loadGraph()
	c.nextAudit = c.jitter(c.Limits.AuditInterval)
	return c
}

// Step takes one event. The caller carries out the actions, which are valid until the next step.
func (c *Core) Step(now Time, event Event) []Action {
	c.now = now
	event.apply(c)
	for {
		// Work on one link can touch others.
		for i := 0; i < len(c.touched); i++ {
			c.touched[i].touched = false
			c.touched[i].advance()
		}
		c.touched = c.touched[:0]
		if !c.needsUpdate() {
			break
		}
		c.update()
	}
	actions := c.actions
	c.actions = c.actions[:0]
	return actions
}

// Deadline is the uptime at which a [Tick] is due. Any step may bring it forward.
func (c *Core) Deadline() time.Duration { return c.deadline }

func (c *Core) do(action Action) { c.actions = append(c.actions, action) }

func (c *Core) wakeAt(at time.Duration) { c.deadline = min(c.deadline, at) }

// waitUntil reports whether a time has come, and otherwise asks for a tick then.
func (c *Core) waitUntil(at time.Duration) (hasCome bool) {
	if c.now.Uptime < at {
		c.wakeAt(at)
	}
	return c.now.Uptime >= at
}

// patience is added to each wait for a peer. A node that is short of CPU reads its
// peers late, and most often shares a machine with some that are just as short.
func (c *Core) patience() time.Duration { return 4 * c.lag }

// isOverloaded reports whether this node is short of CPU. It then puts off all that can wait, which
// would otherwise make that worse on every node of a machine at once.
func (c *Core) isOverloaded() bool { return c.lag > overloadLag }

// jitter draws a time between a half and one and a half of mean.
func (c *Core) jitter(mean time.Duration) time.Duration {
	return mean/2 + time.Duration(c.Random.Int64N(int64(mean)))
}

func (c *Core) tick() {
	late := c.now.Uptime - c.deadline
	c.lag = max(c.lag, min(late, maxLag))
	isPeriodic := c.now.Uptime >= c.nextTick
	if isPeriodic {
		c.nextTick = c.now.Uptime + tickInterval
	}
	c.deadline = c.nextTick
	for _, l := range c.links {
		if l.answerBy != 0 && late > maxLag {
			l.answerBy += late // The answer may be waiting to be read.
		}
		l.checkTimers(isPeriodic)
	}
	if isPeriodic {
		c.lag -= c.lag / 8
		c.maintain()
	}
	c.checkContactTimers()
	c.tickSurveys()
}

// maintain does what needs no exact time, once in each tickInterval.
func (c *Core) maintain() {
	c.refreshSelf()
	c.refreshGraph()
	if c.valid && !c.left {
		c.replaceOutdated()
		c.dialPeriodically()
		if !c.isOverloaded() {
			c.closeSurplus()
			c.widenLinks()
		}
		c.audit()
	}
	c.updatePool()
	c.updateRoundTrips()
	c.forwardPremature()
	c.changed = c.changed || !c.ready || !c.synced // A first sync also depends on time.
}

func (c *Core) refreshSelf() {
	c.identity = c.Self.Identity()
	err := c.Replica.CheckIdentity(c.identity, c.now.Wall)
	c.valid = err == nil || errors.Is(err, record.ErrBlocked)
	if node := c.Self.Node(); node.GetId() != c.node.GetId() {
		c.node = node
		c.signRecord()
		c.loadGraph()
	}
}
