package gossip

import (
	"context"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// write is the only sender on the stream.
func (l *link) write(ctx context.Context) error {
	answers := answerer{store: l.gossip.store, now: l.gossip.now, kinds: l.kinds, takesHeaders: l.peer.GetTakesHeaders()}
	var forget <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-forget:
			answers.snapshot, forget = nil, nil
			continue
		case <-l.outbox.ready:
		}

		if last := l.revokedFrame.Load(); last != nil {
			_ = l.stream.Send(last) // The link ends soon, whether or not this arrives.
			<-ctx.Done()
			return errRevoked
		}
		w := l.outbox.take()
		if w.request != nil {
			reply, err := answers.answer(w.request)
			if err != nil {
				return err
			}
			w.frames = append(w.frames, &peerv1.Frame{Kind: &peerv1.Frame_Reply{Reply: reply}})
			if answers.snapshot != nil {
				forget = time.After(snapshotLife)
			}
		}
		if err := l.sendWork(w); err != nil {
			// The reader learns why, and ends the link with that.
			sleep.For(ctx, suspectTimeout)
			return err
		}
	}
}

// sendWork fills each frame of changes only when the last has gone, so that a
// stalled link holds one at most.
func (l *link) sendWork(w work) (err error) {
	send := func(frame *peerv1.Frame) {
		if err == nil && l.revokedFrame.Load() == nil {
			err = l.stream.Send(frame)
		}
	}
	if w.ping != nil {
		send(&peerv1.Frame{Kind: &peerv1.Frame_Ping{Ping: w.ping}})
	}
	for _, frame := range w.frames {
		send(frame)
	}
	for changes := w.changes; len(changes) > 0 && err == nil; {
		var frame *peerv1.Frame
		frame, changes = l.fill(changes)
		send(frame)
	}
	if w.synced != 0 {
		send(&peerv1.Frame{Kind: &peerv1.Frame_Synced{Synced: w.synced}})
	}
	if w.resync != 0 {
		send(&peerv1.Frame{Kind: &peerv1.Frame_Resync{Resync: w.resync}})
	}
	for _, frame := range w.surveys {
		send(frame)
	}
	return err
}

// fill makes a frame of as many changes as fit, and returns the rest.
func (l *link) fill(changes []change) (*peerv1.Frame, []change) {
	filled, size := new(peerv1.Changes), 0
	for ; len(changes) > 0 && size < frameBudget; changes = changes[1:] {
		rec := l.gossip.store.RecordByID(changes[0].id)
		if rec == nil || rec.HeaderOnly && !l.peer.GetTakesHeaders() {
			continue // The record has been replaced, or the peer could not get its card here.
		}
		if changes[0].mode == sendID {
			filled.Ids = append(filled.Ids, rec.ID[:]...)
			continue
		}
		filled.Records = append(filled.Records, rec.Envelope())
		size += signedSize(rec.Signed)
		// A record and a blob that both ran over the budget could exceed maxFrameSize.
		if changes[0].mode != sendWithCard || size >= frameBudget {
			continue
		}
		if blob := l.gossip.store.Blob(record.Hash(rec.GetInstance().GetBody())); blob != nil {
			filled.Blobs = append(filled.Blobs, blob)
			size += len(blob)
		}
	}
	return &peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: filled}}, changes
}

func signedSize(signed *peerv1.SignedRecord) int {
	return len(signed.GetRecord()) + len(signed.GetSignature())
}
