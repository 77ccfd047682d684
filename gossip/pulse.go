package gossip

import (
	"errors"
	"sync"
	"time"
)

// pulse is what a link knows of whether its path still works.
type pulse struct {
	framed moment // when a whole frame last arrived

	mu sync.Mutex
	// A ping is open if nothing has been heard since pinged.
	pinged, deadline time.Time
}

// probe pings the peer, and has the link end if nothing is heard within timeout.
func (l *link) probe(timeout time.Duration) {
	now := time.Now()
	p := &l.pulse
	p.mu.Lock()
	if deadline := now.Add(timeout); !l.pingIsOpen() {
		p.pinged, p.deadline = now, deadline
	} else if deadline.Before(p.deadline) {
		p.deadline = deadline
	}
	p.mu.Unlock()
	l.outbox.ping(true)
}

// challenge is a probe that does not wait for the next tick to be judged.
func (l *link) challenge() {
	l.probe(suspectTimeout)
	time.AfterFunc(suspectTimeout, func() { l.checkPulse(slowHeartbeat) })
}

func (l *link) pingIsOpen() bool { return l.conn.wire.heard.time().Before(l.pulse.pinged) }

// checkPulse pings a link that has been quiet for interval, and ends one whose
// ping went unanswered. Silence alone never ends it, so a node that was itself
// paused does not blame its peers.
func (l *link) checkPulse(interval time.Duration) {
	now, heard := time.Now(), l.conn.wire.heard.time()
	l.pulse.mu.Lock()
	open, deadline := l.pingIsOpen(), l.pulse.deadline
	l.pulse.mu.Unlock()

	switch {
	case open && !now.Before(deadline):
		l.end(errors.New("it did not answer a ping"))
	case open:
	case now.Sub(heard) >= interval:
		l.probe(pingTimeout)
	case now.Sub(heard) <= tickInterval && heard.Sub(l.pulse.framed.time()) > tickInterval:
		// A large frame is trickling in, and the peer's pings are stuck behind it.
		l.outbox.ping(false)
	}
}
