// Package swim runs memberlist over the peer port, among the few nodes that it is given.
//
// It carries no records and decides nothing: it only says which of them have fallen silent.
// Whoever is not among them is neither listed nor dialled, so its sockets are bounded whatever
// memberlist hears.
package swim

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	// A pool probes a member and gossips once in each probeInterval. It declares a suspect dead
	// after suspicionRounds of them.
	probeInterval   = time.Second
	probeTimeout    = probeInterval / 2
	suspicionRounds = 2
	// A member that memberlist lacks is joined after firstJoinRetry, and then ever more rarely.
	firstJoinRetry = 4 * time.Second
	lastJoinRetry  = time.Minute
)

// Config is what a [Pool] needs. All of it is required.
type Config struct {
	Port *transport.Port
	Self *peerv1.Node
	// OnChange is told how many other members are alive, and of one that has died, or nil.
	// It must not wait for the pool.
	OnChange func(alive int, died *peerv1.Node)
	Log      *slog.Logger
}

// A Pool is one node's memberlist.
type Pool struct {
	cfg      Config
	name     string
	protocol *transport.Protocol
	// changed is signalled when the members change, or memberlist's list of them.
	changed wake.Signal
	packets chan *memberlist.Packet
	streams chan net.Conn
	tasks   sync.WaitGroup

	mu      sync.Mutex
	members map[string]*member // by name; nil once stopped
	alive   map[string]bool    // as memberlist has them
}

type member struct {
	*peerv1.Node
	// ctx ends with its connections.
	ctx    context.Context
	cancel context.CancelFunc
	route  *route
}

// New returns a pool with no members.
func New(cfg Config) *Pool {
	protocol := cfg.Port.Protocol(protocolName)
	// A probe is no secret that must last, and a post-quantum exchange nearly doubles a handshake.
	protocol.Curves = []tls.CurveID{tls.X25519, tls.CurveP256}
	return &Pool{
		cfg: cfg, name: nameOf(cfg.Self.GetStart()), protocol: protocol, changed: wake.New(),
		packets: make(chan *memberlist.Packet), streams: make(chan net.Conn),
		members: make(map[string]*member), alive: make(map[string]bool),
	}
}

// nameOf is unique to each start, since memberlist refuses a name that comes back, and short,
// since every probe carries two.
func nameOf(start uint64) string { return strconv.FormatUint(start, 36) }

func newMember(node *peerv1.Node) *member {
	ctx, cancel := context.WithCancel(context.Background())
	return &member{Node: node, ctx: ctx, cancel: cancel}
}

// Set replaces the other members. It does not block.
func (p *Pool) Set(nodes []*peerv1.Node) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.members == nil {
		return
	}
	former := p.members
	p.members = make(map[string]*member, len(nodes))
	for _, node := range nodes {
		name := nameOf(node.GetStart())
		if p.members[name] = former[name]; former[name] == nil {
			p.members[name] = newMember(node)
		}
		delete(former, name)
	}
	for _, m := range former {
		m.cancel()
	}
	p.changed.Notify()
}

// Run keeps memberlist's list equal to the members until ctx ends. The port must close then too.
func (p *Pool) Run(ctx context.Context) {
	defer p.tasks.Wait()
	p.tasks.Go(func() { p.protocol.Serve(p.accept) })
	context.AfterFunc(ctx, p.stop) // That ends a join.

	var list *memberlist.Memberlist
	var retry <-chan time.Time
	for wait := firstJoinRetry; ; {
		isRetry := false
		select {
		case <-ctx.Done():
			if p.stop(); list != nil {
				_ = list.Shutdown() // It only ever returns nil.
			}
			return
		case <-p.changed:
			wait = firstJoinRetry
		case <-retry:
			isRetry, wait = true, min(2*wait, lastJoinRetry)
		}

		alive, missing := p.census()
		p.cfg.OnChange(alive, nil)
		if retry = nil; len(missing) == 0 {
			continue
		}
		var err error
		if retry = time.After(wait); list == nil {
			list, err = memberlist.Create(p.config())
		}
		// A new pool gathers round its first name, so that it takes one join for each member.
		if first := slices.Min(missing); err == nil && isRetry {
			_, err = list.Join([]string{missing[rand.N(len(missing))] + "/" + placeholderAddress})
		} else if err == nil && alive == 0 && first < p.name {
			_, err = list.Join([]string{first + "/" + placeholderAddress})
		}
		if err != nil {
			p.cfg.Log.Debug("cannot join the pool", "error", err)
		}
	}
}

func (p *Pool) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		m.cancel()
	}
	p.members = nil
}

func (p *Pool) census() (alive int, missing []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name := range p.members {
		if !p.alive[name] {
			missing = append(missing, name)
		}
	}
	return len(p.members) - len(missing), missing
}

func (p *Pool) member(name string) *member {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.members[name]
}

func (p *Pool) config() *memberlist.Config {
	config := memberlist.DefaultLANConfig()
	config.Name = p.name
	config.Transport = poolTransport{p}
	config.Events, config.Alive = delegate{p}, delegate{p}
	config.LogOutput = io.Discard
	config.RequireNodeNames = true
	config.ProbeInterval, config.ProbeTimeout = probeInterval, probeTimeout
	// At the probe interval, so that an idle process wakes once for both.
	config.GossipInterval = probeInterval
	// A member may be declared dead early, since only an unanswered ping ends a link.
	config.SuspicionMult = suspicionRounds
	// The packets travel over TCP already, and Run mends what gossip misses.
	config.DisableTcpPings, config.PushPullInterval = true, 0
	config.EnableCompression = false
	config.TCPTimeout = firstJoinRetry
	return config
}
