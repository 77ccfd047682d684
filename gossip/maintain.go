package gossip

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A keeper is the state of the one goroutine that decides on links.
type keeper struct {
	*Gossip
	plan *plan // nil when the chart has changed since it was made

	announced time.Time
	announce  <-chan time.Time // set while an announcement is due
	outdated  map[*link]time.Time
	nextAudit time.Time
	nextChart time.Time
}

// maintain keeps the links and the contact walk current until ctx ends.
func (g *Gossip) maintain(ctx context.Context) {
	k := &keeper{Gossip: g, outdated: make(map[*link]time.Time), nextAudit: nextAudit()}
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()
	k.tick(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.woken:
			k.update(ctx)
		case <-k.announce:
			k.announceLinks()
		case <-tick.C:
			k.tick(ctx)
		}
	}
}

// updateContact walks the links and tells the store who is in contact. It reports
// whether this node's own links have changed.
func (g *Gossip) updateContact() (changed bool) {
	own := g.self.Node()
	own.Reachable = g.reachable.Load()
	for _, l := range g.allLinks() {
		if l.live.Load() && !l.isVisit() && l.severed.Load() == nil {
			own.Links = append(own.Links, &peerv1.Neighbour{Id: l.peer.GetId(), Start: l.peer.GetStart()})
		}
	}
	slices.SortFunc(own.Links, func(a, b *peerv1.Neighbour) int {
		return cmp.Or(cmp.Compare(a.GetId(), b.GetId()), cmp.Compare(a.GetStart(), b.GetStart()))
	})
	own.Links = slices.CompactFunc(own.Links, sameNeighbour)

	chart := newChart(own, g.store.Nodes())
	g.store.SetContact(own.GetId(), chart.regions())
	old := g.chart.Swap(chart)
	return old == nil || old.own.GetReachable() != own.GetReachable() || !slices.EqualFunc(old.own.GetLinks(), own.GetLinks(), sameNeighbour)
}

func sameNeighbour(a, b *peerv1.Neighbour) bool { return processOf(a) == processOf(b) }

// update acts on a change of links, at once: it is how a death becomes known.
func (k *keeper) update(ctx context.Context) {
	k.plan = nil
	if k.updateContact() && k.announce == nil {
		if wait := announceInterval - time.Since(k.announced); wait > 0 {
			k.announce = time.After(wait)
		} else {
			k.announceLinks()
		}
	}
	if k.usable() && !k.Ready() {
		k.dialJoins(ctx)
	}
}

func (k *keeper) announceLinks() {
	own := k.chart.Load().own
	k.self.Announce(own.GetLinks(), own.GetReachable())
	k.announced, k.announce = time.Now(), nil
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
		// Nodes again, for the store has by now noted who was lost and when.
		k.plan = newPlan(newChart(k.chart.Load().own, k.store.Nodes()), dialled)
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
	p := k.currentPlan()
	wanted := p.wanted - k.book.dialling(p.near)
	for _, address := range p.near {
		if wanted > 0 && !k.leadsToNeighbour(address) && k.dial(ctx, address, slowRetry) {
			wanted--
		}
	}
	for _, addresses := range p.far {
		if k.book.dialling(addresses) == 0 && rand.Float64() < p.farShare {
			k.dial(ctx, pick(addresses), slowRetry)
		}
	}
	if address, ok := p.pickLost(); ok {
		k.redial(ctx, address)
	}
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
// of this node's neighbours. Records that look abandoned call for it at once.
func (k *keeper) audit(ctx context.Context) {
	due := time.Now().After(k.nextAudit)
	if links := k.allLinks(); len(links) > 0 && (due || len(k.store.Abandoned()) > 0) {
		if l := pick(links); due || time.Duration(l.skew.Load()).Abs() <= cardstore.MaxSkew {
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
	if err != nil && ctx.Err() == nil {
		g.log.Debug("cannot link", "address", address, "error", err)
	}
}
