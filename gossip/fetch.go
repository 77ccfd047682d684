package gossip

import (
	"context"
	"slices"
	"sync"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An offer is a record that a peer has. record is nil if only its id has come.
type offer struct {
	id     record.ID
	record *record.Unverified
	// withCard is set if the card has come too, so there is no need to wait for another
	// link's fetch.
	withCard bool
}

// inflight is the records that some link is fetching, so that a card offered over
// several links crosses the network once.
type inflight struct {
	mu      sync.Mutex
	fetches map[record.ID]chan struct{}
}

// divide reserves the offers that no link is fetching, until release is called. For the
// others it returns channels that close when their fetches end.
func (f *inflight) divide(offers []offer) (mine, others []offer, ends []chan struct{}, release func()) {
	done := make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fetches == nil {
		f.fetches = make(map[record.ID]chan struct{})
	}
	for _, o := range offers {
		if end, taken := f.fetches[o.id]; taken && !o.withCard {
			others, ends = append(others, o), append(ends, end)
		} else {
			mine, f.fetches[o.id] = append(mine, o), done
		}
	}
	return mine, others, ends, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, o := range mine {
			delete(f.fetches, o.id)
		}
		close(done)
	}
}

func (l *link) acquireIDs(ctx context.Context, ids []record.ID, origin record.Origin) error {
	offers := make([]offer, len(ids))
	for i, id := range ids {
		offers[i].id = id
	}
	return l.acquire(ctx, offers, nil, origin)
}

// acquire returns when each offer has been admitted or refused, over this link or another.
func (l *link) acquire(ctx context.Context, offers []offer, blobs record.Blobs, origin record.Origin) error {
	var awaited []offer
	var ends []chan struct{}
	for batch := range slices.Chunk(offers, maxBatch) {
		mine, others, theirEnds, release := l.gossip.inflight.divide(l.unknown(batch))
		err := l.fetch(ctx, mine, blobs, origin)
		release()
		if err != nil {
			return err
		}
		awaited, ends = append(awaited, others...), append(ends, theirEnds...)
	}
	if len(awaited) == 0 {
		return nil
	}

	// The other link may be slow, dead or withholding.
	waiting, cancel := context.WithTimeout(ctx, duplicateFetchDelay)
	defer cancel()
	for _, end := range ends {
		select {
		case <-end:
		case <-waiting.Done():
		}
	}
	for batch := range slices.Chunk(awaited, maxBatch) {
		if err := l.fetch(ctx, l.unknown(batch), blobs, origin); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) unknown(offers []offer) []offer {
	return slices.DeleteFunc(offers, func(o offer) bool { return l.gossip.store.Has(o.id) })
}

// fetch gets what the offers lack from the peer, and passes the records to the store.
func (l *link) fetch(ctx context.Context, offers []offer, blobs record.Blobs, origin record.Origin) error {
	var records []*record.Unverified
	var ids []byte
	for _, o := range offers {
		if o.record != nil {
			records = append(records, o.record)
		} else {
			ids = append(ids, o.id[:]...)
		}
	}
	if err := l.admit(ctx, records, blobs, origin); err != nil {
		return err
	}
	request := func(ids []byte) *peerv1.Request { return &peerv1.Request{Kind: &peerv1.Request_Records{Records: ids}} }
	return l.callForAll(ctx, ids, idSize, request, func(reply *peerv1.Reply) error {
		records, err := l.decode(reply.GetRecords())
		if err != nil {
			return err
		}
		return l.admit(ctx, records, nil, origin)
	})
}

// admit passes records to the store, about maxBatchSize of cards at a time.
func (l *link) admit(ctx context.Context, records []*record.Unverified, given record.Blobs, origin record.Origin) error {
	for len(records) > 0 {
		n := 0
		for size := 0; n < min(len(records), maxBatch) && size < maxBatchSize; n++ {
			size += int(records[n].GetInstance().GetBodySize())
		}
		// Twice, since the store may drop a blob between MissingBlobs and Admit.
		incomplete, err := l.admitOnce(ctx, records[:n], given, origin)
		if err == nil && len(incomplete) > 0 {
			_, err = l.admitOnce(ctx, incomplete, given, origin)
		}
		if err != nil {
			return err
		}
		records = records[n:]
	}
	return nil
}

func (l *link) admitOnce(ctx context.Context, records []*record.Unverified, given record.Blobs, origin record.Origin) ([]*record.Unverified, error) {
	var wanted []*record.Unverified
	var hashes []byte
	blobs, asked := make(record.Blobs), make(map[record.Hash]bool)
	for _, rec := range records {
		lacking, ok := l.gossip.store.MissingBlobs(rec)
		if ok {
			wanted = append(wanted, rec)
		}
		for _, hash := range lacking {
			if blob, ok := given[hash]; ok {
				blobs[hash] = blob
			} else if !asked[hash] {
				asked[hash], hashes = true, append(hashes, hash[:]...)
			}
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}

	size := 0
	request := func(hashes []byte) *peerv1.Request {
		return &peerv1.Request{Kind: &peerv1.Request_Blobs{Blobs: hashes}}
	}
	err := l.callForAll(ctx, hashes, len(record.Hash{}), request, func(reply *peerv1.Reply) error {
		for _, blob := range reply.GetBlobs() {
			size += len(blob)
			hash := blobs.Add(blob)
			if !asked[hash] || size > 4*maxBatchSize {
				return violation("it sent blobs other than those asked for")
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	l.notePartial(wanted)
	incomplete, refusal := l.gossip.store.Admit(wanted, blobs, origin)
	if record.IsHostile(refusal) {
		return nil, refusal
	}
	return incomplete, nil
}

// callForAll asks for items of itemSize bytes each, until the peer has covered all.
func (l *link) callForAll(ctx context.Context, items []byte, itemSize int, request func([]byte) *peerv1.Request, use func(*peerv1.Reply) error) error {
	for len(items) > 0 {
		reply, err := l.call(ctx, request(items))
		if err != nil {
			return err
		}
		covered := int(reply.GetCovered()) * itemSize
		if covered == 0 || covered > len(items) {
			return violation("it answered for %d items of %d", reply.GetCovered(), len(items)/itemSize)
		}
		if err := use(reply); err != nil {
			return err
		}
		items = items[covered:]
	}
	return nil
}
