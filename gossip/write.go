package gossip

import (
	"context"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// offer queues records for the peer.
func (l *link) offer(records []*cardstore.Record, origin cardstore.Origin) {
	changes := make([]change, 0, min(len(records), maxOutbox+1))
	for _, record := range records {
		if len(changes) <= maxOutbox && slices.Contains(l.kinds, record.Key.Kind) {
			changes = append(changes, change{record, l.howToTell(record, origin, len(records))})
		}
	}
	if len(changes) > 0 {
		l.outbox.add(changes)
	}
}

func (l *link) howToTell(record *cardstore.Record, origin cardstore.Origin, batch int) telling {
	if origin.Reconciled && batch > maxEager {
		return announce
	}
	// Nobody can have a card before its publisher sends it, nor another region
	// before the publisher's does.
	first := origin.Peer == "" || l.isFar() && !origin.Reconciled && record.GetInstance().GetRegion() == l.ours.GetRegion()
	if first && record.NewCard && batch <= maxEager {
		return pushWithCard
	}
	return push
}

// write is the only sender on the stream.
func (l *link) write(ctx context.Context) error {
	answers := answerer{store: l.gossip.store, now: l.gossip.now, kinds: l.kinds}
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

		w := l.outbox.take()
		frames := w.frames
		if w.ping != nil {
			frames = slices.Insert(frames, 0, &peerv1.Frame{Kind: &peerv1.Frame_Ping{Ping: w.ping}})
		}
		if w.request != nil {
			reply, err := answers.answer(w.request)
			if err != nil {
				return err
			}
			frames = append(frames, &peerv1.Frame{Kind: &peerv1.Frame_Reply{Reply: reply}})
			if answers.snapshot != nil {
				forget = time.After(snapshotLife)
			}
		}
		for changes := w.changes; len(changes) > 0; {
			var frame *peerv1.Frame
			frame, changes = l.fill(changes)
			frames = append(frames, frame)
		}
		if w.synced != 0 {
			frames = append(frames, &peerv1.Frame{Kind: &peerv1.Frame_Synced{Synced: w.synced}})
		}
		if w.resync != 0 {
			frames = append(frames, &peerv1.Frame{Kind: &peerv1.Frame_Resync{Resync: w.resync}})
		}
		for _, frame := range frames {
			if err := l.stream.Send(frame); err != nil {
				// The reader learns why, and ends the link with that.
				sleep(ctx, suspectTimeout)
				return err
			}
		}
	}
}

// fill makes a frame of as many changes as fit, and returns the rest.
func (l *link) fill(changes []change) (*peerv1.Frame, []change) {
	filled, size := new(peerv1.Changes), 0
	for ; len(changes) > 0 && size < frameBudget; changes = changes[1:] {
		record := changes[0].record
		if changes[0].how == announce {
			filled.Ids = append(filled.Ids, record.ID[:]...)
			continue
		}
		filled.Records = append(filled.Records, record.Signed)
		size += signedSize(record.Signed)
		if changes[0].how != pushWithCard {
			continue
		}
		if blob := l.gossip.store.Blob(cardstore.Hash(record.GetInstance().GetBody())); blob != nil {
			filled.Blobs = append(filled.Blobs, blob)
			size += len(blob)
		}
	}
	return &peerv1.Frame{Kind: &peerv1.Frame_Changes{Changes: filled}}, changes
}

func signedSize(signed *peerv1.SignedRecord) int {
	return len(signed.GetRecord()) + len(signed.GetSignature())
}
