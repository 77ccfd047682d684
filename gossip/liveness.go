package gossip

import (
	"errors"
	"sync"
	"time"
)

// liveness tracks pings, to tell whether a link's connection still works.
type liveness struct {
	lastFrame atomicTime // when a whole frame last arrived

	mu sync.Mutex
	// A ping is open if nothing has been heard since pinged.
	pinged, deadline time.Time
}

// probe pings the peer, and has the link end if nothing is heard within timeout.
func (l *link) probe(timeout time.Duration) {
	now := time.Now()
	p := &l.liveness
	p.mu.Lock()
	if deadline := now.Add(timeout); !l.pingIsOpen() {
		p.pinged, p.deadline = now, deadline
	} else if deadline.Before(p.deadline) {
		p.deadline = deadline
	}
	p.mu.Unlock()
	l.outbox.ping(true)
}

// probeSuspect is a probe that checks its deadline on a timer, without waiting for the
// next tick.
func (l *link) probeSuspect() {
	l.probe(suspectTimeout)
	time.AfterFunc(suspectTimeout, func() { l.checkLiveness(slowHeartbeat) })
}

func (l *link) pingIsOpen() bool { return l.conn.raw.lastRead.load().Before(l.liveness.pinged) }

// checkLiveness pings a link that has been quiet for interval, and ends one whose
// ping went unanswered. Silence alone never ends it, so a node that was itself
// paused does not blame its peers.
func (l *link) checkLiveness(interval time.Duration) {
	now, heard := time.Now(), l.conn.raw.lastRead.load()
	l.liveness.mu.Lock()
	open, deadline := l.pingIsOpen(), l.liveness.deadline
	l.liveness.mu.Unlock()

	switch {
	case open && !now.Before(deadline):
		l.end(errors.New("it did not answer a ping"))
	case open:
	case now.Sub(heard) >= interval:
		l.probe(pingTimeout)
	case now.Sub(heard) <= tickInterval && heard.Sub(l.liveness.lastFrame.load()) > tickInterval:
		// A large frame is trickling in, and the peer's pings are stuck behind it.
		l.outbox.ping(false)
	}
}
