package exchange

import (
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// asking is what a node has asked for.
type asking struct {
	// wants is the keys that it lacks, as of the last step.
	wants map[audience.Ref]*want
	// fetching counts the callers that wait for a key which no held record may name.
	fetching map[audience.Ref]int

	// hasMissedGrants is set if a card has just come that was sealed before startedAt, by the wall clock. No grant
	// of its key can have been for this process.
	hasMissedGrants bool
	startedAt       time.Time
	// expectedSince is when a caller was first told to wait for each audience.
	expectedSince map[audience.Audience]time.Time

	askedAt      time.Time
	askedUnder   audience.Bars
	pause, retry time.Duration

	// As of the last [Exchange.noteProgress].
	expected    int
	keysVersion uint64
	// firstStep is zero until the node has joined.
	firstStep time.Time
}

// A want is a key that this node lacks.
type want struct {
	askAt time.Time
	asked bool
}

// isExpected is for a want that a step has yet to see too, which is nil.
func (w *want) isExpected(now time.Time) bool { return w == nil || now.Before(w.askAt.Add(Patience)) }

func newAsking(now time.Time) asking {
	return asking{
		wants: make(map[audience.Ref]*want), fetching: make(map[audience.Ref]int), expectedSince: make(map[audience.Audience]time.Time), startedAt: now,
	}
}

// awaited lists the keys of this node's audiences that it has yet to read with. It takes them from each publishing
// namespace in turn, so that none can crowd out another's. It needs mu.
func (e *Exchange) awaited() []audience.Ref {
	own, byNamespace := e.namespace(), e.cfg.Store.AwaitedKeys()
	keys := slices.Collect(maps.Keys(e.fetching))
	for len(byNamespace) > 0 {
		for namespace, rest := range byNamespace {
			if rest[0].Audience.Has(own) {
				keys = append(keys, rest[0])
			}
			if byNamespace[namespace] = rest[1:]; len(rest) == 1 {
				delete(byNamespace, namespace)
			}
		}
	}
	return keys
}

// refreshWants returns the wanted keys in the order in which to ask. It needs mu.
func (e *Exchange) refreshWants(now time.Time) (keys []audience.Ref) {
	wants := make(map[audience.Ref]*want)
	hasMember := e.memberFinder()
	for _, key := range e.awaited() {
		if wants[key] != nil || e.keys.Find(key) != nil {
			continue
		}
		w := e.wants[key]
		switch {
		case w != nil:
		case !hasMember(key.Audience):
			w = &want{askAt: now.Add(-Patience)} // The request waits for whoever comes.
		case e.ready.Load() && !e.hasMissedGrants && e.fetching[key] == 0:
			w = &want{askAt: now.Add(askDelay)}
		default:
			w = &want{askAt: now}
		}
		wants[key], keys = w, append(keys, key)
	}
	e.wants, e.hasMissedGrants = wants, false
	return keys
}

// memberFinder returns a function that reports whether another node of an audience is in contact.
func (e *Exchange) memberFinder() func(audience.Audience) bool {
	var present map[string]bool
	return func(members audience.Audience) bool {
		if present == nil {
			present = make(map[string]bool)
			for _, peer := range e.cfg.Store.Nodes() {
				if canHoldKeys(peer) && peer.InContact && !peer.Self {
					present[record.NamespaceOf(peer.ID)] = true
				}
			}
		}
		return slices.ContainsFunc(members.Namespaces(), func(namespace string) bool { return present[namespace] })
	}
}

func canHoldKeys(peer record.Peer) bool { return len(peer.Node.GetGrantKey()) > 0 && !peer.Forgotten }

// planRequest returns a request if one is due, and the time until it should be called again. It needs mu.
func (e *Exchange) planRequest(now time.Time) (request []*peerv1.Record, wait time.Duration) {
	keys := e.refreshWants(now)
	if len(keys) == 0 {
		return nil, idle
	}
	keys = keys[:min(len(keys), record.MaxRequestedKeys)]
	bars := e.bars()
	if at, isNew := e.nextRequest(keys, bars); !now.Before(at) {
		request = append(request, e.request(keys, bars))
		e.noteAsked(keys, bars, isNew, now)
	}
	at, _ := e.nextRequest(keys, bars)
	wait = at.Sub(now)
	for _, w := range e.wants {
		if w.isExpected(now) {
			wait = min(wait, w.askAt.Add(Patience).Sub(now))
		}
	}
	return request, wait
}

// nextRequest says when to ask for keys, and whether that is for anything new.
func (a *asking) nextRequest(keys []audience.Ref, bars audience.Bars) (at time.Time, isNew bool) {
	for _, key := range keys {
		if w := a.wants[key]; (!w.asked || bars != a.askedUnder) && (!isNew || w.askAt.Before(at)) {
			at, isNew = w.askAt, true
		}
	}
	if !isNew {
		return a.askedAt.Add(a.retry), false
	}
	return slices.MaxFunc([]time.Time{at, a.askedAt.Add(a.pause)}, time.Time.Compare), true
}

func (a *asking) noteAsked(keys []audience.Ref, bars audience.Bars, isNew bool, now time.Time) {
	for _, key := range keys {
		a.wants[key].asked = true
	}
	switch {
	case !isNew:
		a.retry = min(4*a.retry, lastRetry)
	case now.Sub(a.askedAt) > 4*a.pause:
		a.pause, a.retry = minPause, firstRetry
	default:
		a.pause, a.retry = min(2*a.pause, maxPause), max(firstRetry, 2*a.pause)
	}
	a.askedAt, a.askedUnder = now, bars
}

func (e *Exchange) request(keys []audience.Ref, bars audience.Bars) *peerv1.Record {
	request := &peerv1.KeyRequest{Node: e.cfg.Self.ID(), GrantKey: e.currentRecipient().GrantKey(), Bars: bars[:]}
	for _, key := range keys {
		request.KeyIds = append(request.KeyIds, key.ID[:]...)
	}
	return record.NextKeyRequest(request, e.cfg.Store.Record(record.KeyRequestKey(request.GetNode())), e.cfg.Now())
}
