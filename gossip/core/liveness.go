package core

import (
	"errors"
	"math"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const (
	// A link that has been silent for this long is pinged: heartbeat where no pool watches
	// both ends, and slowHeartbeat, for a broken path, where pools do.
	heartbeat     = 3 * time.Second
	slowHeartbeat = 15 * time.Second
	// A ping has pingTimeout to be answered, or suspectTimeout once a pool has declared the
	// peer dead.
	pingTimeout    = 3 * time.Second
	suspectTimeout = time.Second
)

// liveness tells whether a link's connection still works.
type liveness struct {
	heard time.Duration
	// answerBy is set while a ping is open, which any byte from the peer ends.
	answerBy    time.Duration
	peerWatched bool
}

func (l *link) hear() { l.heard, l.answerBy = l.core.now.Uptime, 0 }

// hearPart answers unasked, since the peer's pings are stuck behind its slow frame.
func (l *link) hearPart() {
	if l.hear(); l.isOpen() {
		l.ping(new(peerv1.Ping))
	}
}

func (l *link) ping(ping *peerv1.Ping) {
	ping.Watched = l.core.watched
	l.send(&peerv1.Frame{Kind: &peerv1.Frame_Ping{Ping: ping}})
}

func (l *link) receivePing(ping *peerv1.Ping) {
	l.peerWatched = ping.GetWatched()
	if ping.GetWantsAnswer() {
		l.ping(&peerv1.Ping{IsAnswer: true})
	}
	// Protocol 0 marks no answer, and may merge one with a question of its own.
	if ping.GetIsAnswer() || l.peer.GetProtocol() == 0 {
		l.confirmSent()
	}
}

// probe pings the peer, and has the link close if nothing is heard within timeout.
func (l *link) probe(timeout time.Duration) {
	if l.answerBy == 0 {
		l.answerBy = math.MaxInt64
		l.askToConfirm()
	}
	l.answerBy = min(l.answerBy, l.core.now.Uptime+timeout)
	l.core.wakeAt(l.pingDeadline())
}

func (l *link) pingDeadline() time.Duration { return l.answerBy + l.core.patience() }

// checkLiveness never closes a link for silence alone, so a node that was itself paused
// does not blame its peers.
func (l *link) checkLiveness(isPeriodic bool) {
	interval := heartbeat
	if l.core.watched && l.peerWatched && !l.isFar() {
		interval = slowHeartbeat
	}
	switch {
	case l.answerBy != 0:
		if l.core.waitUntil(l.pingDeadline()) {
			l.close(errors.New("it did not answer a ping"))
		}
	case isPeriodic && l.core.now.Uptime-l.heard >= interval:
		l.probe(pingTimeout)
	}
}
