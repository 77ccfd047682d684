package core

import (
	"errors"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
)

// A reconcile fetches every record that the peer holds and this node lacks, by descending the
// peer's tree of fingerprints (package idset). It needs no snapshot, since the peer names every
// record that it admits meanwhile.
type reconcile struct {
	group *group
	phase phase
	// confirm is the number to echo at the end, or zero.
	confirm uint64

	scope idset.Scope
	// open is the prefixes that have yet to be asked about.
	open      []idset.Prefix
	comparing bool

	// As they were when it began.
	abandoned  []record.ID
	peerSynced bool
	losses     int
}

type phase int

const (
	notBegun phase = iota
	comparingRules
	comparingRest
	fetchingWanted
)

var ruleKinds = idset.KindsOf(peerv1.Kind_KIND_ROOT, peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_POLICY, peerv1.Kind_KIND_PARTNER) |
	idset.KindsOf(record.ImportedRuleKinds()...)

// A reconciler is a link's reconciles, in both directions.
type reconciler struct {
	// reconciles is the one under way, and at most one more.
	reconciles []*reconcile
	// hasRules is set once the first has fetched the revocations and the policy.
	hasRules bool
	skew     time.Duration // how far the peer's clock is ahead

	// peerScope is that of the peer's reconcile, and resync the last number that it was asked to echo.
	peerScope *idset.Scope
	resync    uint64
}

// reconcile asks for one that begins after now.
func (l *link) reconcile(confirm uint64) {
	if last := len(l.reconciles) - 1; last < 0 || l.reconciles[last].phase != notBegun {
		r := &reconcile{group: l.newGroup()}
		r.group.open, r.group.then = 1, func() { l.endReconcile(r) }
		l.reconciles = append(l.reconciles, r)
	}
	next := l.reconciles[len(l.reconciles)-1]
	next.confirm = max(next.confirm, confirm)
	l.touch()
}

func (l *link) comparesRules() bool {
	return len(l.reconciles) > 0 && l.reconciles[0].phase == comparingRules
}

// advanceReconcile begins the next phase once all that the last one found is in.
func (l *link) advanceReconcile() {
	for len(l.reconciles) > 0 {
		r := l.reconciles[0]
		if len(r.open) > 0 || r.comparing || r.group.open > 1 {
			return
		}
		switch r.phase {
		case notBegun:
			r.abandoned, r.peerSynced, r.losses = l.core.Replica.Abandoned(), l.peerSynced, l.core.losses
			r.scope.Kinds, r.open = l.kinds&ruleKinds, []idset.Prefix{{}}
		case comparingRules:
			l.hasRules, r.scope.Kinds, r.open = true, l.kinds&^ruleKinds, []idset.Prefix{{}}
		case comparingRest:
			for _, rec := range l.core.Replica.Wanted() {
				l.take(&offer{group: r.group, id: rec.ID, record: rec, reconciled: true})
			}
		case fetchingWanted:
			r.group.open--
			l.reconciles = l.reconciles[1:]
		}
		r.phase++
	}
}

func (l *link) askToCompare() (asked bool) {
	if len(l.reconciles) == 0 || len(l.reconciles[0].open) == 0 {
		return false
	}
	// The last prefixes first, so that the list stays short.
	r := l.reconciles[0]
	rest := max(0, len(r.open)-l.perRequest(summarySize))
	prefixes := slices.Clone(r.open[rest:])
	r.open, r.comparing = r.open[:rest], true

	compare := &peerv1.Compare{Prefixes: make([]*peerv1.Prefix, len(prefixes))}
	for i, p := range prefixes {
		compare.Prefixes[i] = &peerv1.Prefix{Digits: p.Digits, Value: p.Value}
	}
	if prefixes[0].Digits == 0 {
		r.scope.Now = l.core.now.Wall.UnixMilli()
		compare.Scope = &peerv1.Scope{Kinds: r.scope.Kinds.List(), Now: r.scope.Now}
	}
	l.request(&peerv1.Request{Kind: &peerv1.Request_Compare{Compare: compare}}, func(reply *peerv1.Reply) error {
		return l.receiveSummaries(r, prefixes, reply)
	})
	return true
}

func (l *link) receiveSummaries(r *reconcile, prefixes []idset.Prefix, reply *peerv1.Reply) error {
	if len(reply.GetSummaries()) != len(prefixes) {
		return violation("it answered %d of %d prefixes", len(reply.GetSummaries()), len(prefixes))
	}
	if prefixes[0].Digits == 0 {
		l.skew, r.scope.Now = time.UnixMilli(reply.GetNow()).Sub(l.core.now.Wall), max(r.scope.Now, reply.GetNow())
	}
	r.comparing = false
	for i, summary := range reply.GetSummaries() {
		if err := l.compare(r, prefixes[i], summary); err != nil {
			return err
		}
	}
	return nil
}

// compare reads a peer's summary of p: either ids, or fingerprints of which those that differ
// need a closer look.
func (l *link) compare(r *reconcile, p idset.Prefix, theirs *peerv1.Summary) error {
	const size = len(idset.Fingerprint{})
	fingerprints := theirs.GetFingerprints()
	if len(fingerprints) == 0 {
		ids, err := splitIDs(theirs.GetIds())
		for _, id := range ids {
			if !l.core.Replica.Has(id) {
				l.take(&offer{group: r.group, id: id, reconciled: true, isRule: r.phase == comparingRules})
			}
		}
		return err
	}
	if len(fingerprints) != idset.Branches*size || p.Digits == idset.MaxDigits {
		return violation("it sent a malformed summary")
	}
	for digit, ours := range l.core.Replica.Children(r.scope, p) {
		if ours.Fingerprint != idset.Fingerprint(fingerprints[digit*size:]) {
			r.open = append(r.open, p.Child(digit))
		}
	}
	return nil
}

func (l *link) endReconcile(r *reconcile) {
	if len(r.abandoned) > 0 {
		l.core.do(Reconciled{r.abandoned, l.skew})
	}
	if r.peerSynced && !l.isComplete() {
		l.afterNews(newsRounds, func() { l.completeUntil, l.core.changed = max(l.completeUntil, r.losses+1), true })
	}
	if r.confirm != 0 {
		l.send(&peerv1.Frame{Kind: &peerv1.Frame_Synced{Synced: r.confirm}})
	}
	if l.live {
		return
	}
	l.live, l.liveAt, l.core.changed = true, l.core.now.Uptime, true
	l.takeGraces()
	l.promiseListing()
	l.core.endDial(l.dial, l.peer, nil)
	if l.ours.GetVisit() {
		l.askToReconcile(0)
	}
}

// newsRounds is how often a first sync waits for the news that came meanwhile. A record that was named
// may itself be replaced before it is fetched.
const newsRounds = 2

// afterNews calls then once what the peer has named so far is in. A reconcile misses a record that is
// replaced while it runs, and the new one comes as news. Until then a new node has neither.
func (l *link) afterNews(rounds int, then func()) {
	if rounds == 0 || len(l.groups) == 0 || l.core.synced {
		then()
		return
	}
	l.newGroup().then = func() { l.afterNews(rounds-1, then) }
}

// askToReconcile has the peer reconcile, and then echo a number of at least this one.
func (l *link) askToReconcile(number uint64) {
	l.resync = max(l.resync, number, 1)
	l.send(&peerv1.Frame{Kind: &peerv1.Frame_Resync{Resync: l.resync}})
}

func (l *link) receiveSynced(number uint64) {
	if number = min(number, l.resync); number > 1 {
		l.core.do(Flushed{number, true})
	}
	if l.ours.GetVisit() && l.live {
		l.close(errors.New("the visit is over"))
	}
}

func (c *Core) flush(number uint64) {
	if !slices.ContainsFunc(c.links, (*link).isOpen) {
		c.do(Flushed{number, false})
	}
	for _, l := range c.links {
		if l.isOpen() {
			l.sendChangesNow()
			l.askToReconcile(number)
		}
	}
}
