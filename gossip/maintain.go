package gossip

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A linkMaintainer is the state of the one goroutine that decides on links.
type linkMaintainer struct {
	*Gossip
	plan *plan // nil when the link graph has changed since it was made

	announcer
	walks      *rate.Limiter
	rebuildDue <-chan time.Time // set while node records wait for the graph to be rebuilt
	// shortSince is when each region was first seen to have too few links to this.
	shortSince map[string]time.Time
	outdated   map[*link]time.Time
	nextAudit  time.Time
	// wanted is how many cards the store has wanted, for wantedTicks ticks.
	wanted      int
	wantedTicks uint
	nextRebuild time.Time
}

// maintain keeps the links and the contact walk current until ctx ends.
func (g *Gossip) maintain(ctx context.Context) {
	m := &linkMaintainer{Gossip: g, walks: rate.NewLimiter(rate.Every(graphRebuildPace), graphRebuildBurst), outdated: make(map[*link]time.Time), nextAudit: nextAudit()}
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()
	if m.hasValidCredential() {
		m.dialFormerNeighbours(ctx)
	}
	m.tick(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.woken:
			m.handleWake(ctx)
		case <-m.rebuildDue:
			m.rebuildDue = nil
			m.update(ctx)
		case <-m.announceDue:
			m.announce()
		case <-tick.C:
			m.tick(ctx)
		}
	}
}

// ownRecord is this node's record as it would be signed now.
func (g *Gossip) ownRecord() *peerv1.Node {
	own := g.self.Node()
	own.Reachable, own.Leaving, own.Joining = g.reachable.Load(), g.leaving.Load(), g.joining.Load()
	for _, l := range g.allLinks() {
		if l.live.Load() && !l.isAuditLink() && l.revokedFrame.Load() == nil {
			own.Links = append(own.Links, &peerv1.Neighbour{Id: l.peer.GetId(), Start: l.peer.GetStart()})
		}
	}
	slices.SortFunc(own.Links, func(a, b *peerv1.Neighbour) int {
		return cmp.Or(cmp.Compare(a.GetId(), b.GetId()), cmp.Compare(a.GetStart(), b.GetStart()))
	})
	own.Links = slices.CompactFunc(own.Links, sameNeighbour)
	return own
}

func sameNeighbour(a, b *peerv1.Neighbour) bool { return incarnationOf(a) == incarnationOf(b) }

func sameState(a, b *peerv1.Node) bool {
	return a.GetReachable() == b.GetReachable() && a.GetLeaving() == b.GetLeaving() && a.GetJoining() == b.GetJoining()
}

func sameLinks(a, b *peerv1.Node) bool {
	return sameState(a, b) && slices.EqualFunc(a.GetLinks(), b.GetLinks(), sameNeighbour)
}

// updateContact walks the links and tells the store who is in contact.
func (g *Gossip) updateContact() {
	graph := newLinkGraph(g.ownRecord(), g.store.Nodes())
	g.store.SetContact(graph.self.id, graph.regions())
	g.advanceFirstSync(graph)
	g.graph.Store(graph)
	g.sendFirstSyncDone()
}

// handleWake acts at once on a change of this node's links, and on the few node records
// that tell of one death. The records of a longer run share walks, so that walking
// takes a small part of a core in any fleet.
func (m *linkMaintainer) handleWake(ctx context.Context) {
	if !sameLinks(m.graph.Load().own, m.ownRecord()) {
		m.update(ctx)
		return
	}
	if m.rebuildDue != nil {
		return
	}
	m.walks.SetLimit(rate.Every(min(time.Duration(len(m.graph.Load().nodes))*graphRebuildPace, tickInterval)))
	if wait := m.walks.Reserve().Delay(); wait > 0 {
		m.rebuildDue = time.After(wait)
	} else {
		m.update(ctx)
	}
}

// update makes a new link graph, and does what cannot wait for the next tick.
func (m *linkMaintainer) update(ctx context.Context) {
	before := m.graph.Load().own
	m.updateContact()
	m.plan = nil
	m.announce()
	if !m.hasValidCredential() {
		return
	}
	if own := m.graph.Load().own; len(own.GetLinks()) < min(fanout, len(before.GetLinks())) {
		m.dialNear(ctx) // The remaining neighbours may be about to stop too.
	}
	if m.graph.Load().awaitsHandover() {
		m.dialFar(ctx)
	}
	if !m.Ready() {
		m.dialJoins(ctx)
	}
}

// hasValidCredential reports whether peers would take this node's credential.
func (g *Gossip) hasValidCredential() bool {
	return g.store.CheckIdentity(g.self.Credential().Identity(), g.now()) == nil
}

func (g *Gossip) expired(c *conn) bool {
	now := g.now()
	return c.peer.ValidAt(now) != nil || c.credential.Identity().ValidAt(now) != nil
}

func (m *linkMaintainer) tick(ctx context.Context) {
	m.port.evict(m.expired)
	m.resyncAfterLoss()
	for _, l := range m.allLinks() {
		if m.pool.watches(l.peer) {
			l.checkLiveness(slowHeartbeat)
		} else {
			l.checkLiveness(heartbeat)
		}
	}
	// Node records also go when their leases end, and nothing signals that.
	if now := time.Now(); now.After(m.nextRebuild) {
		m.nextRebuild = now.Add(slowRetry)
		m.update(ctx)
		m.addresses.prune()
	} else if !m.synced.Load() && len(m.allLinks()) > 0 {
		m.update(ctx) // A first sync also depends on names and on time.
	}
	if !m.hasValidCredential() {
		return
	}

	m.replaceOutdated(ctx)
	m.closeSurplus()
	m.dialJoins(ctx)
	m.dialPlanned(ctx)
	m.syncPool(ctx)
	m.audit(ctx)
}

// currentPlan makes a plan only when the link graph has changed, so idling costs little.
func (m *linkMaintainer) currentPlan() *plan {
	if m.plan == nil {
		var dialled []incarnation
		for _, l := range m.allLinks() {
			if l.dialled != "" && !l.isFar() && !l.isAuditLink() && !slices.Contains(dialled, incarnationOf(l.peer)) {
				dialled = append(dialled, incarnationOf(l.peer))
			}
		}
		m.plan = newPlan(m.graph.Load(), dialled)
	}
	return m.plan
}

// replaceOutdated renews the links made under an old credential or id. The new
// link opens before the old one closes, so nobody sees this node go stale.
func (m *linkMaintainer) replaceOutdated(ctx context.Context) {
	links, credential, id := m.allLinks(), m.self.Credential(), m.self.Node().GetId()
	outdated := make(map[*link]time.Time)
	for _, l := range links {
		if l.conn.credential == credential && l.ours.GetId() == id {
			continue
		}
		since, known := m.outdated[l]
		if !known {
			since = time.Now()
			m.dial(ctx, cmp.Or(l.dialled, l.peer.GetAddress()), fastRetry)
		}
		outdated[l] = since
		if time.Since(since) >= outdatedLinkLife {
			l.end(errors.New("it was made under an old credential or id"))
		}
	}
	m.outdated = outdated
}

// closeSurplus closes the links that the plan does not need, and second links to one peer.
func (m *linkMaintainer) closeSurplus() {
	links, surplus := m.allLinks(), m.currentPlan().surplus
	for i, l := range links {
		if !l.live.Load() || l.isAuditLink() {
			continue
		}
		if slices.Contains(surplus, incarnationOf(l.peer)) {
			l.end(errors.New("it is not needed"))
		}
		for j, other := range links {
			// Only a link's dialler closes it as a double, and of two diallers the
			// one with the higher start, so one link always stays.
			yields := l.dialled != "" && (other.dialled != "" && j > i || other.dialled == "" && m.bootID > l.peer.GetStart())
			if yields && incarnationOf(other.peer) == incarnationOf(l.peer) && m.isHealthy(other) {
				l.end(errors.New("another link leads to that peer"))
			}
		}
	}
}

func (m *linkMaintainer) isHealthy(l *link) bool {
	_, outdated := m.outdated[l]
	l.liveness.mu.Lock()
	defer l.liveness.mu.Unlock()
	return l.live.Load() && !l.isAuditLink() && !outdated && !l.pingIsOpen()
}

func (m *linkMaintainer) dialPlanned(ctx context.Context) {
	m.dialNear(ctx)
	m.dialFar(ctx)
	if address, ok := m.currentPlan().pickLost(); ok {
		m.redial(ctx, address)
	}
}

func (m *linkMaintainer) dialNear(ctx context.Context) {
	p := m.currentPlan()
	wanted := p.wanted - m.addresses.dialling(p.near)
	for _, address := range p.near {
		if wanted > 0 && !m.leadsToNeighbour(address) && m.dial(ctx, address, slowRetry) {
			wanted--
		}
	}
}

// dialFar dials the regions that lack links: at once where dialsFirst chose this node, and
// otherwise after farDialDelay.
func (m *linkMaintainer) dialFar(ctx context.Context) {
	p, shortSince := m.currentPlan(), make(map[string]time.Time)
	for region, addresses := range p.far {
		shortSince[region] = cmp.Or(m.shortSince[region], time.Now())
		overdue := time.Since(shortSince[region]) >= farDialDelay
		if m.addresses.dialling(addresses) == 0 && (p.farFirst[region] || overdue && rand.Float64() < p.farShare) {
			m.dial(ctx, pick(addresses), slowRetry)
		}
	}
	m.shortSince = shortSince
}

// leadsToNeighbour reports whether address, when last dialled, reached a node that
// is linked already. Sites behind NAT often use the same private addresses.
func (m *linkMaintainer) leadsToNeighbour(address string) bool {
	graph := m.graph.Load()
	return address == graph.own.GetAddress() || graph.lists(graph.self, m.addresses.lookup(address).leadsTo)
}

// syncPool keeps the pool and the link graph in agreement: a pool that has split does not
// merge by itself, and a member that is alive but out of contact needs a link.
func (m *linkMaintainer) syncPool(ctx context.Context) {
	if !m.reachable.Load() {
		return
	}
	taken := m.currentPlan().taken
	for _, address := range shuffled(m.pool.addresses()) {
		if !taken[address] && m.redial(ctx, address) {
			break
		}
	}
	graph := m.graph.Load()
	for _, l := range m.allLinks() {
		if !l.isFar() && graph.record(incarnationOf(l.peer)).GetReachable() && !m.pool.watches(l.peer) {
			m.pool.join(&m.tasks, l.peer)
		}
	}
}

// audit reconciles again, now and then, with a neighbour and with any node of the region.
// That catches records that came too early or were withheld, even by all of this node's
// neighbours. It reconciles at once when the store has abandoned records or wanted cards.
func (m *linkMaintainer) audit(ctx context.Context) {
	due := time.Now().After(m.nextAudit)
	if links := m.allLinks(); len(links) > 0 && (due || len(m.store.Abandoned()) > 0 || m.awaitsCards()) {
		if l := pick(links); due || time.Duration(l.skew.Load()).Abs() <= record.MaxSkew {
			l.inbox.resync(0)
		}
	}
	if !due {
		return
	}
	m.nextAudit = nextAudit()
	if near := m.currentPlan().near; len(near) > 0 {
		address := pick(near)
		m.tasks.Go(func() { m.connect(ctx, address, true, func(*peerv1.Hello, error) {}) })
	}
}

func nextAudit() time.Time { return time.Now().Add(auditInterval/2 + rand.N(auditInterval)) }

// dial opens a link to address in the background, unless that is under way or has
// failed too recently. Retries slow down until they are maxWait apart.
func (g *Gossip) dial(ctx context.Context, address string, maxWait time.Duration) (started bool) {
	if !g.addresses.begin(address, maxWait) {
		return false
	}
	g.tasks.Go(func() {
		g.connect(ctx, address, false, func(peer *peerv1.Hello, err error) { g.noteDial(ctx, address, peer, err) })
	})
	return true
}

func (g *Gossip) noteDial(ctx context.Context, address string, peer *peerv1.Hello, err error) {
	g.addresses.finish(address, peer, err)
	if !g.ready.Load() || !g.synced.Load() && err == nil {
		g.wake() // --join may have been waiting for this.
	}
	if err != nil && ctx.Err() == nil {
		g.log.Debug("cannot link", "address", address, "error", err)
	}
}

// awaitsCards reports whether to ask a peer for the cards that the store wants. While none
// arrives the interval doubles, since no peer may have them.
func (m *linkMaintainer) awaitsCards() bool {
	wanted := m.store.CountWanted()
	if wanted != m.wanted {
		m.wanted, m.wantedTicks = wanted, 0
	}
	m.wantedTicks++
	return wanted > 0 && bits.OnesCount(m.wantedTicks) == 1
}
