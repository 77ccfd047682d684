package exchange

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/audience"
)

// noteProgress reports whether a key has come or has been given up on since the last call. It needs mu.
func (e *Exchange) noteProgress(now time.Time) (changed bool) {
	expected, version := 0, e.keys.Version()
	for _, w := range e.wants {
		if w.isExpected(now) {
			expected++
		}
	}
	changed = e.firstStep.IsZero() || expected != e.expected || version != e.keysVersion
	e.firstStep, e.expected, e.keysVersion = cmp.Or(e.firstStep, now), expected, version
	e.checkReady()
	return changed
}

// expects reports whether this node is about to read something with one of some keys. It needs mu.
func (e *Exchange) expects(some func(audience.Ref) bool) bool {
	now := time.Now()
	return slices.ContainsFunc(e.awaited(), func(key audience.Ref) bool { return some(key) && e.wants[key].isExpected(now) })
}

// Expects reports whether keys of an audience may be about to arrive.
func (e *Exchange) Expects(members audience.Audience) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.expectsAudience(members)
}

func (e *Exchange) expectsAudience(members audience.Audience) bool {
	if !e.cfg.Self.Joined() {
		return true
	}
	if !e.expects(func(key audience.Ref) bool { return key.Audience == members }) {
		delete(e.expectedSince, members)
		return false
	}
	// Whoever keeps naming new keys must not hold a card back for ever.
	e.expectedSince[members] = cmp.Or(e.expectedSince[members], time.Now())
	return time.Since(e.expectedSince[members]) < askDelay+Patience
}

// Ready reports whether this node has read the private cards of its first sync, or has waited long enough.
// It must not be asked before that sync has ended.
func (e *Exchange) Ready() bool {
	if e.ready.Load() {
		return true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.checkReady()
}

// checkReady needs mu.
func (e *Exchange) checkReady() bool {
	isOverdue := !e.firstStep.IsZero() && time.Since(e.firstStep) > Patience // New keys may keep coming.
	if e.ready.Load() || isOverdue || !e.expects(func(audience.Ref) bool { return true }) {
		e.ready.Store(true)
	}
	return e.ready.Load()
}

// AwaitReady waits for the first sync and then for [Exchange.Ready], and reports whether both came in time.
func (e *Exchange) AwaitReady(ctx context.Context) bool {
	return e.ready.Load() || e.await(ctx, readyPatience, func() bool { return e.cfg.Self.Joined() && e.checkReady() })
}

// AwaitAudience waits while [Exchange.Expects] an audience's keys and has no current one, for [Patience] at most.
func (e *Exchange) AwaitAudience(ctx context.Context, members audience.Audience) {
	e.await(ctx, Patience, func() bool { return e.CurrentKey(members) != nil || !e.expectsAudience(members) })
}

// Fetch returns a key, and asks for it if need be. It is nil if this node is not in its audience, or no holder
// has answered within [Patience].
func (e *Exchange) Fetch(ctx context.Context, key audience.Ref) *audience.Key {
	if found := e.keys.Find(key); found != nil || !key.Audience.Has(e.namespace()) {
		return found
	}
	e.mu.Lock()
	e.fetching[key]++
	e.mu.Unlock()
	e.woken.Notify()
	e.await(ctx, Patience, func() bool { return e.keys.Find(key) != nil || !e.wants[key].isExpected(time.Now()) })
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fetching[key]--; e.fetching[key] == 0 {
		delete(e.fetching, key)
	}
	return e.keys.Find(key)
}

// await calls isDone under mu, and returns what that said last.
func (e *Exchange) await(ctx context.Context, limit time.Duration, isDone func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		e.mu.Lock()
		done, stepped := isDone(), e.stepped
		e.mu.Unlock()
		if done || ctx.Err() != nil {
			return done
		}
		select {
		case <-ctx.Done():
		case <-stepped:
		}
	}
}
