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

// A keeper is the state of the one goroutine that decides on links.
type keeper struct {
	*Gossip
	plan *plan // nil when the chart has changed since it was made

	announcer
	walks    *rate.Limiter
	chartDue <-chan time.Time // set while node records wait to be charted
	// shortSince is when each region was first seen to have too few links to this.
	shortSince map[string]time.Time
	outdated   map[*link]time.Time
	nextAudit  time.Time
	// wanted is how many cards the store has wanted, for wantedTicks ticks.
	wanted      int
	wantedTicks uint
	nextChart   time.Time
}

// maintain keeps the links and the contact walk current until ctx ends.
func (g *Gossip) maintain(ctx context.Context) {
	k := &keeper{Gossip: g, walks: rate.NewLimiter(rate.Every(chartPace), chartBurst), outdated: make(map[*link]time.Time), nextAudit: nextAudit()}
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()
	if k.usable() {
		k.dialFormerNeighbours(ctx)
	}
	k.tick(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.woken:
			k.notice(ctx)
		case <-k.chartDue:
			k.chartDue = nil
			k.update(ctx)
		case <-k.announceDue:
			k.announce()
		case <-tick.C:
			k.tick(ctx)
		}
	}
}

// ownRecord is this node's record as it would be signed now.
func (g *Gossip) ownRecord() *peerv1.Node {
	own := g.self.Node()
	own.Reachable, own.Leaving, own.Joining = g.reachable.Load(), g.leaving.Load(), g.joining.Load()
	for _, l := range g.allLinks() {
		if l.live.Load() && !l.isVisit() && l.severed.Load() == nil {
			own.Links = append(own.Links, &peerv1.Neighbour{Id: l.peer.GetId(), Start: l.peer.GetStart()})
		}
	}
	slices.SortFunc(own.Links, func(a, b *peerv1.Neighbour) int {
		return cmp.Or(cmp.Compare(a.GetId(), b.GetId()), cmp.Compare(a.GetStart(), b.GetStart()))
	})
	own.Links = slices.CompactFunc(own.Links, sameNeighbour)
	return own
}

func sameNeighbour(a, b *peerv1.Neighbour) bool { return processOf(a) == processOf(b) }

func sameState(a, b *peerv1.Node) bool {
	return a.GetReachable() == b.GetReachable() && a.GetLeaving() == b.GetLeaving() && a.GetJoining() == b.GetJoining()
}

func sameLinks(a, b *peerv1.Node) bool {
	return sameState(a, b) && slices.EqualFunc(a.GetLinks(), b.GetLinks(), sameNeighbour)
}

// updateContact walks the links and tells the store who is in contact.
func (g *Gossip) updateContact() {
	chart := newChart(g.ownRecord(), g.store.Nodes())
	g.store.SetContact(chart.self.id, chart.regions())
	g.advanceFirstSync(chart)
	g.chart.Store(chart)
	g.tellFirstSyncDone()
}

// notice acts at once on a change of this node's links, and on the few node records
// that tell of one death. The records of a longer run share walks, so that walking
// takes a small part of a core in any fleet.
func (k *keeper) notice(ctx context.Context) {
	if !sameLinks(k.chart.Load().own, k.ownRecord()) {
		k.update(ctx)
		return
	}
	if k.chartDue != nil {
		return
	}
	k.walks.SetLimit(rate.Every(min(time.Duration(len(k.chart.Load().nodes))*chartPace, tickInterval)))
	if wait := k.walks.Reserve().Delay(); wait > 0 {
		k.chartDue = time.After(wait)
	} else {
		k.update(ctx)
	}
}

// update makes a new chart, and does what cannot wait for the next tick.
func (k *keeper) update(ctx context.Context) {
	before := k.chart.Load().own
	k.updateContact()
	k.plan = nil
	k.announce()
	if !k.usable() {
		return
	}
	if own := k.chart.Load().own; len(own.GetLinks()) < min(fanout, len(before.GetLinks())) {
		k.dialNear(ctx) // Its other neighbours may be about to go too.
	}
	if k.chart.Load().awaitsHandover() {
		k.dialFar(ctx)
	}
	if !k.Ready() {
		k.dialJoins(ctx)
	}
}

// usable reports whether peers would take this node's credential.
func (g *Gossip) usable() bool {
	return g.store.CheckIdentity(g.self.Credential().Identity(), g.now()) == nil
}

func (g *Gossip) expired(c *conn) bool {
	now := g.now()
	return c.peer.ValidAt(now) != nil || c.credential.Identity().ValidAt(now) != nil
}

func (k *keeper) tick(ctx context.Context) {
	k.port.evict(k.expired)
	k.resyncAfterLoss()
	for _, l := range k.allLinks() {
		if k.pool.watches(l.peer) {
			l.checkPulse(slowHeartbeat)
		} else {
			l.checkPulse(heartbeat)
		}
	}
	// Node records also go when their leases end, and nothing signals that.
	if now := time.Now(); now.After(k.nextChart) {
		k.nextChart = now.Add(slowRetry)
		k.update(ctx)
		k.book.prune()
	} else if !k.synced.Load() && len(k.allLinks()) > 0 {
		k.update(ctx) // A first sync also depends on names and on time.
	}
	if !k.usable() {
		return
	}

	k.replaceOutdated(ctx)
	k.shed()
	k.dialJoins(ctx)
	k.dialPlanned(ctx)
	k.tendPool(ctx)
	k.audit(ctx)
}

// currentPlan makes a plan only when the chart has changed, so idling costs little.
func (k *keeper) currentPlan() *plan {
	if k.plan == nil {
		var dialled []process
		for _, l := range k.allLinks() {
			if l.dialled != "" && !l.isFar() && !l.isVisit() && !slices.Contains(dialled, processOf(l.peer)) {
				dialled = append(dialled, processOf(l.peer))
			}
		}
		k.plan = newPlan(k.chart.Load(), dialled)
	}
	return k.plan
}

// replaceOutdated renews the links made under an old credential or id. The new
// link opens before the old one closes, so nobody sees this node go stale.
func (k *keeper) replaceOutdated(ctx context.Context) {
	links, credential, id := k.allLinks(), k.self.Credential(), k.self.Node().GetId()
	outdated := make(map[*link]time.Time)
	for _, l := range links {
		if l.conn.credential == credential && l.ours.GetId() == id {
			continue
		}
		since, known := k.outdated[l]
		if !known {
			since = time.Now()
			k.dial(ctx, cmp.Or(l.dialled, l.peer.GetAddress()), briskRetry)
		}
		if outdated[l] = since; time.Since(since) >= handover {
			l.end(errors.New("it was made under an old credential or id"))
		}
	}
	k.outdated = outdated
}

// shed closes the links that the plan does not need, and second links to one peer.
func (k *keeper) shed() {
	links, surplus := k.allLinks(), k.currentPlan().surplus
	for i, l := range links {
		if !l.live.Load() || l.isVisit() {
			continue
		}
		if slices.Contains(surplus, processOf(l.peer)) {
			l.end(errors.New("it is not needed"))
		}
		for j, other := range links {
			// Only a link's dialler closes it as a double, and of two diallers the
			// one with the higher start, so one link always stays.
			yields := l.dialled != "" && (other.dialled != "" && j > i || other.dialled == "" && k.start > l.peer.GetStart())
			if yields && processOf(other.peer) == processOf(l.peer) && k.isSound(other) {
				l.end(errors.New("another link leads to that peer"))
			}
		}
	}
}

func (k *keeper) isSound(l *link) bool {
	_, outdated := k.outdated[l]
	l.pulse.mu.Lock()
	defer l.pulse.mu.Unlock()
	return l.live.Load() && !l.isVisit() && !outdated && !l.pingIsOpen()
}

func (k *keeper) dialPlanned(ctx context.Context) {
	k.dialNear(ctx)
	k.dialFar(ctx)
	if address, ok := k.currentPlan().pickLost(); ok {
		k.redial(ctx, address)
	}
}

func (k *keeper) dialNear(ctx context.Context) {
	p := k.currentPlan()
	wanted := p.wanted - k.book.dialling(p.near)
	for _, address := range p.near {
		if wanted > 0 && !k.leadsToNeighbour(address) && k.dial(ctx, address, slowRetry) {
			wanted--
		}
	}
}

// dialFar leaves a region to the nodes whose turn it is, until they have had time.
func (k *keeper) dialFar(ctx context.Context) {
	p, shortSince := k.currentPlan(), make(map[string]time.Time)
	for region, addresses := range p.far {
		shortSince[region] = cmp.Or(k.shortSince[region], time.Now())
		overdue := time.Since(shortSince[region]) >= farPatience
		if k.book.dialling(addresses) == 0 && (p.farFirst[region] || overdue && rand.Float64() < p.farShare) {
			k.dial(ctx, pick(addresses), slowRetry)
		}
	}
	k.shortSince = shortSince
}

// leadsToNeighbour reports whether address, when last dialled, reached a node that
// is linked already. Sites behind NAT often use the same private addresses.
func (k *keeper) leadsToNeighbour(address string) bool {
	chart := k.chart.Load()
	return address == chart.own.GetAddress() || chart.lists(chart.self, k.book.consult(address).leadsTo)
}

// tendPool keeps the pool and the chart in agreement: a pool that has split does
// not mend itself, and a member that is alive but out of contact needs a link.
func (k *keeper) tendPool(ctx context.Context) {
	if !k.reachable.Load() {
		return
	}
	taken := k.currentPlan().taken
	for _, address := range shuffled(k.pool.addresses()) {
		if !taken[address] && k.redial(ctx, address) {
			break
		}
	}
	chart := k.chart.Load()
	for _, l := range k.allLinks() {
		if !l.isFar() && chart.record(processOf(l.peer)).GetReachable() && !k.pool.watches(l.peer) {
			k.pool.join(&k.tasks, l.peer)
		}
	}
}

// audit reconciles again, now and then, with a neighbour and with any node of the
// region. That catches records that came too early or were withheld, even by all
// of this node's neighbours. Records that look abandoned call for it at once, and
// so do cards that the store has found room for.
func (k *keeper) audit(ctx context.Context) {
	due := time.Now().After(k.nextAudit)
	if links := k.allLinks(); len(links) > 0 && (due || len(k.store.Abandoned()) > 0 || k.awaitsCards()) {
		if l := pick(links); due || time.Duration(l.skew.Load()).Abs() <= record.MaxSkew {
			l.inbox.resync(0)
		}
	}
	if !due {
		return
	}
	k.nextAudit = nextAudit()
	if near := k.currentPlan().near; len(near) > 0 {
		address := pick(near)
		k.tasks.Go(func() { k.connect(ctx, address, true, func(*peerv1.Hello, error) {}) })
	}
}

func nextAudit() time.Time { return time.Now().Add(auditInterval/2 + rand.N(auditInterval)) }

// dial opens a link to address in the background, unless that is under way or has
// failed too recently. Retries slow down until they are maxWait apart.
func (g *Gossip) dial(ctx context.Context, address string, maxWait time.Duration) (started bool) {
	if !g.book.begin(address, maxWait) {
		return false
	}
	g.tasks.Go(func() {
		g.connect(ctx, address, false, func(peer *peerv1.Hello, err error) { g.noteDial(ctx, address, peer, err) })
	})
	return true
}

func (g *Gossip) noteDial(ctx context.Context, address string, peer *peerv1.Hello, err error) {
	g.book.finish(address, peer, err)
	if !g.ready.Load() || !g.synced.Load() && err == nil {
		g.wake() // --join may have been waiting for this.
	}
	if err != nil && ctx.Err() == nil {
		g.log.Debug("cannot link", "address", address, "error", err)
	}
}

// awaitsCards reports whether to ask a peer for the cards that the store wants. While
// none arrives it asks less and less often, since no peer may have them.
func (k *keeper) awaitsCards() bool {
	wanted := k.store.CountWanted()
	if wanted != k.wanted {
		k.wanted, k.wantedTicks = wanted, 0
	}
	k.wantedTicks++
	return wanted > 0 && bits.OnesCount(k.wantedTicks) == 1
}
