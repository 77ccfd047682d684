package core

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	helloTimeout = 10 * time.Second
	// lastFrameWait is how long a link stays open for its last frame to cross.
	lastFrameWait = 600 * time.Millisecond
)

// A link carries records to and from one peer. Every queue in it is bounded, so a slow peer
// stalls nothing but its own link.
type link struct {
	core *Core
	id   LinkID
	// peerIdentity and ownIdentity are those that the two ends presented.
	peerIdentity, ownIdentity *signing.Identity
	// ours and peer are the two hellos. peer is nil until the link is open.
	ours, peer *peerv1.Hello
	// Until greetAt this node sends no hello, and the peer's waits in earlyHello.
	greetAt    time.Duration
	earlyHello *peerv1.Hello
	kinds      idset.Kinds // that both know
	// dial is how this node opened it, and nil if the peer did.
	dial *dial

	// live is set once this node holds all that the peer did when the link opened. Only then
	// does it count for contact, so that an old card is never served as `up`.
	live   bool
	liveAt time.Duration
	// ending is why the link carries no more, and closes at closeAt.
	ending  error
	closeAt time.Duration
	closed  bool
	// renewing is set once another link has been dialled to take its place.
	renewing bool
	// banned and peerSentRevoked are set by what may happen only once.
	banned, peerSentRevoked bool
	touched                 bool
	frames                  []*peerv1.Frame // to be sent before the step ends

	listing
	liveness
	outbox
	inbox
	reconciler
	syncProgress
}

func (l *link) incarnation() topology.Incarnation { return topology.IncarnationOf(l.peer) }

// isOpen reports whether the link carries records.
func (l *link) isOpen() bool { return l.peer != nil && l.ending == nil && !l.closed }

// isVisit reports whether the link is for one reconcile.
func (l *link) isVisit() bool { return l.ours.GetVisit() || l.peer.GetVisit() }

// isLasting reports whether the link is open, and meant to stay so.
func (l *link) isLasting() bool { return l.isOpen() && !l.isVisit() && !l.peerLeft && !l.surplus }

// isFar reports whether the peer is in another region.
func (l *link) isFar() bool { return l.peer.GetRegion() != l.ours.GetRegion() }

func (l *link) touch() {
	if !l.touched {
		l.touched = true
		l.core.touched = append(l.core.touched, l)
	}
}

func (l *link) send(frame *peerv1.Frame) {
	l.frames = append(l.frames, frame)
	l.touch()
}

// advance does all that the link can without another event.
func (l *link) advance() {
	if l.peer != nil {
		l.advanceInbox()
	}
	if l.isOpen() {
		l.sendChanges()
	}
	if len(l.frames) > 0 && !l.closed {
		l.core.do(Send{l.id, l.frames})
	}
	l.frames = nil
	if l.closed && !l.isAdmitting() {
		l.remove()
	}
}

func (l *link) receive(e Received) {
	l.hear()
	switch revoked := e.Frame.GetRevoked(); {
	case revoked != nil:
		l.receiveRevoked(revoked)
	case l.ending != nil:
	case l.ours == nil:
		l.earlyHello = e.Frame.GetHello()
	case l.peer == nil:
		l.receiveHello(e.Frame.GetHello())
	default:
		if err := l.dispatch(e); err != nil {
			l.close(err)
		}
	}
}

// dispatch ignores a frame of a kind that it does not know.
func (l *link) dispatch(e Received) error {
	switch kind := e.Frame.GetKind().(type) {
	case *peerv1.Frame_Changes:
		return l.receiveChanges(kind.Changes)
	case *peerv1.Frame_Request:
		return l.answer(kind.Request)
	case *peerv1.Frame_Reply:
		return l.receiveReply(kind.Reply, e.Took)
	case *peerv1.Frame_Ping:
		l.receivePing(kind.Ping)
	case *peerv1.Frame_Resync:
		l.reconcile(kind.Resync)
	case *peerv1.Frame_Synced:
		l.receiveSynced(kind.Synced)
	case *peerv1.Frame_FirstSyncDone:
		l.receiveFirstSyncDone()
	case *peerv1.Frame_ListsAfter:
		l.listsAfter, l.core.changed = kind.ListsAfter, true
	case *peerv1.Frame_Referral:
		l.followReferral(kind.Referral)
	case *peerv1.Frame_Suspect:
		l.core.suspect(topology.IncarnationOf(kind.Suspect), l)
	case *peerv1.Frame_InGrace:
		l.receiveGrace(topology.IncarnationOf(kind.InGrace))
	case *peerv1.Frame_DialedBack:
		l.receiveDialBack(kind.DialedBack.GetError())
	case *peerv1.Frame_Survey, *peerv1.Frame_Echo:
		l.core.receiveSurvey(l, e.Frame)
	}
	return nil
}

func (l *link) checkTimers(isPeriodic bool) {
	switch {
	case l.closed:
	case l.closeAt != 0 && l.core.waitUntil(l.closeAt):
		l.close(cmp.Or(l.ending, errNotNeeded))
	case l.ending != nil:
	case l.ours == nil:
		l.greet()
	case l.peer == nil:
		if l.core.now.Uptime-l.heard > helloTimeout+l.core.patience() {
			l.close(errors.New("it sent no hello"))
		}
	default:
		l.checkLiveness(isPeriodic)
		l.touch()
	}
}

// closeAfter sets a time for the link to close, unless it has an earlier one.
func (l *link) closeAfter(wait time.Duration) {
	l.closeAt = min(cmp.Or(l.closeAt, math.MaxInt64), l.core.now.Uptime+wait)
	l.core.wakeAt(l.closeAt)
}

// endWith sends a last frame.
func (l *link) endWith(frame *peerv1.Frame, cause error) {
	l.ending, l.core.changed = cause, true
	l.send(frame)
	l.closeAfter(lastFrameWait + l.core.patience())
	l.abandonInbox()
}

// close ends the connection. The link counts until what came over it has been admitted, since
// the last of that may say that the peer has left, and is not lost.
func (l *link) close(cause error) {
	if isHostile(cause) {
		l.ban(cause)
		l.ending = cause
	}
	l.abandonInbox()
	l.touch()
	if l.closed {
		return
	}
	l.closed, cause = true, cmp.Or(l.ending, cause)
	delete(l.core.linkByID, l.id)
	l.core.do(Close{l.id, cause})
	l.core.endDial(l.dial, l.peer, cause)
}

func (l *link) remove() {
	if at := slices.Index(l.core.links, l); at >= 0 {
		// A new list, since a loop over the old one may be under way.
		l.core.links, l.core.changed = slices.Concat(l.core.links[:at], l.core.links[at+1:]), true
	}
}

// A Violation is a breach of the protocol, which no honest peer commits.
type Violation struct{ Err error }

func (v Violation) Error() string { return v.Err.Error() }

func violation(format string, args ...any) error { return Violation{fmt.Errorf(format, args...)} }

func isHostile(err error) bool {
	_, breach := errors.AsType[Violation](err)
	return breach || record.IsHostile(err)
}
