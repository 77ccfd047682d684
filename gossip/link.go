package gossip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A link carries records to and from one peer, with three goroutines. The reader only
// dispatches frames to bounded queues, and so never blocks. The writer sends the outbox
// and answers the peer's requests. The puller works through the inbox and makes our
// requests. A slow peer can therefore stall nothing but its own link.
type link struct {
	gossip *Gossip
	conn   *conn
	stream stream
	// ours and peer are the two hellos.
	ours, peer *peerv1.Hello
	kinds      []peerv1.Kind // that both know
	// dialled is the address that we dialled, and empty if the peer dialled us.
	dialled string
	onLive  func()

	outbox   outbox
	inbox    inbox
	replies  chan *peerv1.Reply
	liveness liveness

	// live is set once we hold all that the peer did when the link opened. Only then does it
	// count for contact, so that an old card is never served as `up`.
	live   atomic.Bool
	synced chan struct{} // closed when live is set
	skew   atomic.Int64  // how far the peer's clock is ahead

	// For the first sync: peerSynced is set once the peer has finished its own,
	// broughtAgents once the peer has sent agents, and sentSynced once this node has sent
	// FirstSyncDone.
	peerSynced, broughtAgents, sentSynced atomic.Bool
	completeUntil                         atomic.Uint64 // see [link.isComplete]

	// revokedFrame is set once either end is revoked, and is then the only frame that is
	// sent.
	revokedFrame atomic.Pointer[peerv1.Frame]

	ending sync.Once
	ended  chan struct{}
	cause  error
}

func newLink(g *Gossip, c *conn, s stream, ours, theirs *peerv1.Hello) *link {
	l := &link{
		gossip: g, conn: c, stream: s, ours: ours, peer: theirs,
		kinds:  slices.DeleteFunc(record.Kinds(), func(k peerv1.Kind) bool { return !slices.Contains(theirs.GetKinds(), k) }),
		outbox: outbox{ready: make(chan struct{}, 1)}, inbox: inbox{ready: make(chan struct{}, 1)},
		replies: make(chan *peerv1.Reply, 1), synced: make(chan struct{}), ended: make(chan struct{}),
	}
	l.peerSynced.Store(!theirs.GetUnsynced())
	return l
}

func (l *link) isAuditLink() bool { return l.ours.GetVisit() || l.peer.GetVisit() }

// isFar reports whether the peer is in another region.
func (l *link) isFar() bool { return l.peer.GetRegion() != l.ours.GetRegion() }

func (l *link) run(ctx context.Context) error {
	l.closeIfRevoked() // The revocation may have come during the hellos.
	ctx, cancel := context.WithCancel(ctx)
	var parts sync.WaitGroup
	parts.Go(func() { l.end(l.write(ctx)) })
	parts.Go(func() { l.end(l.pull(ctx)) })
	if l.peer.GetDialBack() {
		parts.Go(func() { l.dialBack(ctx) })
	}
	if l.ours.GetVisit() {
		parts.Go(func() { l.finishAuditLink(ctx) })
	}
	l.end(l.read())
	cancel()
	parts.Wait()
	return l.cause
}

// end closes the link, and keeps the first cause given.
func (l *link) end(cause error) {
	l.ending.Do(func() {
		l.cause = cause
		close(l.ended)
	})
	_ = l.conn.Close()
}

func (l *link) read() error {
	for {
		frame, err := l.stream.Recv()
		if err != nil {
			return err
		}
		l.liveness.lastFrame.setNow()
		if err := l.dispatch(frame); err != nil {
			return err
		}
	}
}

func (l *link) dispatch(frame *peerv1.Frame) error {
	if revoked := frame.GetRevoked(); revoked != nil {
		return l.gossip.receiveRevoked(l.conn, revoked)
	}
	if l.revokedFrame.Load() != nil {
		return nil
	}
	switch kind := frame.GetKind().(type) {
	case *peerv1.Frame_Changes:
		return l.receiveChanges(kind.Changes)
	case *peerv1.Frame_Request:
		return l.outbox.ask(kind.Request)
	case *peerv1.Frame_Reply:
		select {
		case l.replies <- kind.Reply:
		default:
			return violation("it answered a request that was not made")
		}
	case *peerv1.Frame_Ping:
		if kind.Ping.GetWantsAnswer() {
			l.outbox.ping(false)
		}
	case *peerv1.Frame_Resync:
		l.inbox.resync(kind.Resync)
	case *peerv1.Frame_Synced:
		l.outbox.confirm(kind.Synced)
	case *peerv1.Frame_FirstSyncDone:
		wasSynced := l.peerSynced.Swap(true)
		if !wasSynced && !l.gossip.synced.Load() {
			l.inbox.resync(0)
		}
	case *peerv1.Frame_Survey, *peerv1.Frame_Echo:
		l.gossip.queueSurveyFrame(l, frame)
	case *peerv1.Frame_DialedBack:
		if l.ours.GetDialBack() {
			l.gossip.noteDialBack(l.peer, kind.DialedBack.GetError())
		}
	}
	return nil
}

// receiveChanges avoids waking the puller for the commonest frame: ids that are all known.
func (l *link) receiveChanges(changes *peerv1.Changes) error {
	ids, err := splitIDs(changes.GetIds())
	if err != nil {
		return err
	}
	l.outbox.drop(ids)
	unknown := func(id record.ID) bool { return !l.gossip.store.Has(id) }
	if len(changes.GetRecords()) > 0 || slices.ContainsFunc(ids, unknown) {
		l.inbox.add(changes)
	}
	return nil
}

// call makes a request and waits for its reply. Only the puller goroutine may call it.
func (l *link) call(ctx context.Context, request *peerv1.Request) (*peerv1.Reply, error) {
	l.outbox.send(&peerv1.Frame{Kind: &peerv1.Frame_Request{Request: request}})
	select {
	case reply := <-l.replies:
		return reply, nil
	case <-time.After(requestTimeout):
		return nil, errors.New("it left a request unanswered")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// flush waits until the peer holds all that this node does.
func (l *link) flush(ctx context.Context) error {
	select {
	case <-l.outbox.requestSync():
		return nil
	case <-l.ended:
		return errNoPeer
	case <-ctx.Done():
		return ctx.Err()
	}
}

// finishAuditLink ends a short-lived audit link (a "visit" in the protocol) once each side
// holds what the other does.
func (l *link) finishAuditLink(ctx context.Context) {
	select {
	case <-l.synced:
		l.end(errors.Join(errors.New("the visit is over"), l.flush(ctx)))
	case <-ctx.Done():
	}
}

// dialBack tells the peer whether its advertised address leads to it.
func (l *link) dialBack(ctx context.Context) {
	result := new(peerv1.DialedBack)
	if err := l.gossip.pool.dialBack(ctx, l.peer); err != nil {
		result.Error = strings.ToValidUTF8(err.Error(), "?")
	}
	l.outbox.send(&peerv1.Frame{Kind: &peerv1.Frame_DialedBack{DialedBack: result}})
}

// A violationError is a breach of the protocol, which no honest peer commits.
type violationError struct{ error }

func violation(format string, args ...any) error { return violationError{fmt.Errorf(format, args...)} }

func isHostile(err error) bool {
	_, breach := errors.AsType[violationError](err)
	return breach || record.IsHostile(err)
}
