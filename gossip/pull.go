package gossip

import (
	"context"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// pull fetches the peer's records into the store. Each side pulls for itself, so each sets
// its own pace and knows when it is up to date.
func (l *link) pull(ctx context.Context) error {
	// Before any change that was pushed, which the policy may block.
	if err := l.reconcile(ctx); err != nil {
		return err
	}
	l.becomeLive()
	for {
		changes, reconcile, confirm := l.inbox.take()
		if err := l.pullChanges(ctx, changes); err != nil {
			return err
		}
		if reconcile {
			if err := l.reconcile(ctx); err != nil {
				return err
			}
		}
		if confirm != 0 {
			l.outbox.edit(func(w *work) { w.synced = confirm })
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.inbox.ready:
		}
	}
}

func (l *link) becomeLive() {
	l.live.Store(true)
	close(l.synced)
	if l.onLive != nil {
		l.onLive()
	}
	l.gossip.wake()
}

// pullChanges takes in what was announced before what was pushed. So the node
// record that tells of a healed link follows the cards that came over that link.
func (l *link) pullChanges(ctx context.Context, frames []*peerv1.Changes) error {
	var offers []offer
	blobs := make(record.Blobs)
	origin := record.Origin{Peer: l.peer.GetId()}
	for _, frame := range frames {
		ids, err := splitIDs(frame.GetIds())
		if err != nil {
			return err
		}
		if err := l.acquireIDs(ctx, ids, origin); err != nil {
			return err
		}
		records, err := l.decode(frame.GetRecords())
		if err != nil {
			return err
		}
		for _, blob := range frame.GetBlobs() {
			blobs.Add(blob)
		}
		for _, rec := range records {
			withCard := rec.Published() && blobs[record.Hash(rec.GetInstance().GetBody())] != nil
			offers = append(offers, offer{id: rec.ID, record: rec, withCard: withCard})
		}
	}
	return l.acquire(ctx, offers, blobs, origin)
}

// reconcile fetches every record that the peer holds and this node lacks.
func (l *link) reconcile(ctx context.Context) error {
	abandoned, peerSynced, losses := l.gossip.store.Abandoned(), l.peerSynced.Load(), l.gossip.losses.Load()
	// Revocations and the policy come before any card that they may cover.
	first := []peerv1.Kind{peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_POLICY}
	rest := slices.DeleteFunc(slices.Clone(l.kinds), func(kind peerv1.Kind) bool { return slices.Contains(first, kind) })
	for _, kinds := range [][]peerv1.Kind{first, rest} {
		if err := l.reconcileKinds(ctx, kinds); err != nil {
			return err
		}
	}
	if err := l.admit(ctx, l.gossip.store.Wanted(), nil, record.Origin{Peer: l.peer.GetId(), Reconciled: true}); err != nil {
		return err
	}
	l.gossip.store.Reconciled(abandoned, time.Duration(l.skew.Load()))
	if !peerSynced {
		return nil
	}
	previous := l.completeUntil.Swap(losses + 1)
	if previous <= losses {
		l.gossip.wake()
	}
	return nil
}

func (l *link) reconcileKinds(ctx context.Context, kinds []peerv1.Kind) error {
	now := l.gossip.now()
	request := &peerv1.Compare{Scope: &peerv1.Scope{Kinds: kinds, Now: now.UnixMilli()}}
	var ours inventory
	for open := []prefix{{}}; len(open) > 0; request = new(peerv1.Compare) {
		// The last prefixes first, so that the list stays short.
		asked := slices.Clone(open[max(0, len(open)-maxBatch):])
		open = open[:len(open)-len(asked)]
		reply, err := l.compare(ctx, request, asked)
		if err != nil {
			return err
		}
		if request.GetScope() != nil {
			l.skew.Store(int64(time.UnixMilli(reply.GetNow()).Sub(l.gossip.now())))
			ours = l.gossip.store.Inventory(kinds, time.UnixMilli(max(now.UnixMilli(), reply.GetNow())))
		}

		var missing []record.ID
		for i, summary := range reply.GetSummaries() {
			ids, differing, err := ours.compare(asked[i], summary)
			if err != nil {
				return err
			}
			missing, open = append(missing, ids...), append(open, differing...)
		}
		if err := l.acquireIDs(ctx, missing, record.Origin{Peer: l.peer.GetId(), Reconciled: true}); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) compare(ctx context.Context, request *peerv1.Compare, prefixes []prefix) (*peerv1.Reply, error) {
	for _, p := range prefixes {
		request.Prefixes = append(request.Prefixes, &peerv1.Prefix{Digits: p.digits, Value: p.value})
	}
	reply, err := l.call(ctx, &peerv1.Request{Kind: &peerv1.Request_Compare{Compare: request}})
	if err == nil && len(reply.GetSummaries()) != len(prefixes) {
		err = violation("it answered %d of %d prefixes", len(reply.GetSummaries()), len(prefixes))
	}
	return reply, err
}

// decode skips a record of a kind that this version does not know.
func (l *link) decode(envelopes []*peerv1.SignedRecord) ([]*record.Unverified, error) {
	records := make([]*record.Unverified, 0, len(envelopes))
	for _, signed := range envelopes {
		rec, err := l.gossip.store.Decode(signed)
		if record.IsHostile(err) {
			return nil, err
		} else if err == nil {
			records = append(records, rec)
		}
	}
	return records, nil
}
