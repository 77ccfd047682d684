package forward

import (
	"hash/maphash"
	"sync"
	"time"
)

// An instanceKey names an agent as one node publishes it.
type instanceKey struct{ agent, node string }

// work is what this node's callers have on each instance: calls in flight, tasks and contexts.
type work struct {
	mu       sync.Mutex
	seed     maphash.Seed
	inFlight map[instanceKey]int
	// Tasks under way, and their contexts, are apart, so that a run of short calls cannot push them out.
	underWay, finished table[uint64, owner]
}

// An owner is the instance that made a task or a context.
type owner struct {
	instanceKey
	usedAt int64 // in Unix seconds
}

func newWork() *work {
	w := &work{seed: maphash.MakeSeed(), inFlight: make(map[instanceKey]int)}
	w.underWay.limit, w.finished.limit = maxOwned, maxOwned
	return w
}

// keyOf has the agent in it, so that no agent can draw another's calls by naming its tasks.
func (w *work) keyOf(agent, id string, isTask bool) uint64 {
	type key struct {
		agent, id string
		isTask    bool
	}
	return maphash.Comparable(w.seed, key{agent, id, isTask})
}

// A claim is an instance's hold on a call.
type claim struct {
	node string
	// isTask is set if it made the call's task, and not only its context.
	isTask, isUnderWay bool
}

// claimOn returns the instance that made the task of a request, or else its context.
func (w *work) claimOn(agent string, s *subject) (_ claim, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, id := range [...]string{s.task(), s.contextID} {
		if id == "" {
			continue
		}
		key := w.keyOf(agent, id, i == 0)
		if o, ok := w.underWay.get(key); ok {
			return claim{o.node, i == 0, true}, true
		}
		if o, ok := w.finished.get(key); ok {
			return claim{o.node, i == 0, false}, true
		}
	}
	return claim{}, false
}

// noteAnswer remembers the task and the context that an instance has spoken of.
func (w *work) noteAnswer(from instanceKey, s *subject, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, id := range [...]string{s.task(), s.contextID} {
		if id == "" {
			continue
		}
		key := w.keyOf(from.agent, id, i == 0)
		isUnderWay := !s.isOver()
		if s.state == "" {
			_, isUnderWay = w.underWay.get(key)
		}
		to, other := &w.finished, &w.underWay
		if isUnderWay {
			to, other = other, to
		}
		to.put(key, owner{from, now.Unix()})
		other.remove(key)
	}
}

// addCalls counts calls that have begun on an instance, or ended if they are negative.
func (w *work) addCalls(on instanceKey, calls int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inFlight[on] += calls; w.inFlight[on] == 0 {
		delete(w.inFlight, on)
	}
}

// IsBusy reports whether a caller of this node has a call or a task under way on an instance of a
// node: that of one agent, or any if agent is empty.
func (f *Forwarder) IsBusy(node, agent string) bool {
	w, since := f.work, time.Now().Add(-taskIdleTime).Unix()
	concerns := func(i instanceKey) bool { return i.node == node && (agent == "" || i.agent == agent) }
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.inFlight {
		if concerns(i) {
			return true
		}
	}
	for o := range w.underWay.values {
		if o.usedAt >= since && concerns(o.instanceKey) {
			return true
		}
	}
	return false
}
