package gossip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A pool is this region's memberlist. It carries no records and decides nothing:
// it only says which links to test and which nodes to dial. So a false death costs
// a ping, and a member that lies to it gains nothing.
type pool struct {
	transport *poolTransport
	name      string
	log       *slog.Logger
	onDeath   func(bootID uint64)

	list *memberlist.Memberlist // nil until the first join; only the linkMaintainer uses it

	mu       sync.Mutex
	members  map[string]string // name to address
	joining  bool
	nextJoin time.Time
}

func newPool(port *port, self *peerv1.Node, log *slog.Logger, onDeath func(uint64)) *pool {
	name := memberName(self.GetStart(), self.GetAddress())
	return &pool{transport: newPoolTransport(port, name, self.GetRegion()), name: name, log: log, onDeath: onDeath, members: make(map[string]string)}
}

// memberName is unique to each start, since memberlist refuses a name that comes
// back on a new address, and it carries the address, since memberlist's is an IP.
func memberName(bootID uint64, address string) string {
	return fmt.Sprintf("%016x@%s", bootID, address)
}

func parseMemberName(name string) (bootID uint64, address string, err error) {
	hex, address, _ := strings.Cut(name, "@")
	bootID, err = strconv.ParseUint(hex, 16, 64)
	return bootID, address, errors.Join(err, record.CheckAddress(address))
}

func (p *pool) listen(ctx context.Context, tasks *sync.WaitGroup) { p.transport.listen(ctx, tasks) }

// dialBack checks that a peer's advertised address leads to that peer.
func (p *pool) dialBack(ctx context.Context, peer *peerv1.Hello) error {
	c, err := p.transport.open(ctx, memberName(peer.GetStart(), peer.GetAddress()), dialBackPurpose)
	if err != nil {
		return err
	}
	return c.Close()
}

func (p *pool) create() (err error) {
	config := memberlist.DefaultLANConfig()
	config.Name = p.name
	config.Transport = p.transport
	config.Events, config.Alive = p, p
	config.LogOutput = io.Discard
	config.RequireNodeNames = true
	config.ProbeInterval, config.ProbeTimeout = probeInterval, probeTimeout
	// At the probe interval, so that an idle process wakes once for both.
	config.GossipInterval, config.GossipNodes = probeInterval, poolFanout
	// A member may be declared dead early, since only an unanswered ping ends a link.
	config.SuspicionMult = suspicionRounds
	// The packets travel over TCP already, and syncPool mends what gossip misses.
	config.DisableTcpPings, config.PushPullInterval = true, 0
	config.EnableCompression = false
	config.TCPTimeout = connectTimeout
	config.UDPBufferSize = maxPacketSize
	if p.list, err = memberlist.Create(config); err == nil {
		p.transport.serving.Store(true)
	}
	return err
}

// join merges this node's pool with a peer's in the background, unless a join is
// under way or has only just been tried.
func (p *pool) join(tasks *sync.WaitGroup, peer *peerv1.Hello) {
	if p.list == nil {
		if err := p.create(); err != nil {
			p.log.Debug("cannot start the pool", "error", err)
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.joining || time.Now().Before(p.nextJoin) || len(p.members) >= maxPoolSize {
		return
	}
	p.joining = true
	tasks.Go(func() {
		_, err := p.list.Join([]string{memberName(peer.GetStart(), peer.GetAddress()) + "/" + placeholderAddress})
		wait := fastRetry
		if err != nil {
			p.log.Debug("cannot join the pool", "peer", peer.GetName(), "error", err)
			wait = slowHeartbeat
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.joining, p.nextJoin = false, time.Now().Add(wait)
	})
}

func (p *pool) stop() {
	if p.list != nil {
		_ = p.list.Shutdown() // It only ever returns nil.
	}
}

// watches reports whether the pool has the peer as a living member.
func (p *pool) watches(peer *peerv1.Hello) bool {
	name := memberName(peer.GetStart(), peer.GetAddress())
	p.mu.Lock()
	defer p.mu.Unlock()
	_, ok := p.members[name]
	return ok
}

func (p *pool) addresses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.members))
}

// memberlist calls what follows under its own lock, so none of it may call back.

func (p *pool) NotifyAlive(node *memberlist.Node) error {
	if _, _, err := parseMemberName(node.Name); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.members[node.Name]; !known && len(p.members) >= maxPoolSize {
		return errors.New("the pool is full")
	}
	return nil
}

func (p *pool) NotifyJoin(node *memberlist.Node) {
	_, address, _ := parseMemberName(node.Name)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.members[node.Name] = address
}

func (p *pool) NotifyLeave(node *memberlist.Node) {
	p.mu.Lock()
	delete(p.members, node.Name)
	p.mu.Unlock()
	p.transport.closeRoute(node.Name)
	bootID, _, _ := parseMemberName(node.Name)
	p.onDeath(bootID)
}

func (p *pool) NotifyUpdate(*memberlist.Node) {}
