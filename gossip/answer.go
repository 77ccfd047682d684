package gossip

import (
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An answerer answers one peer's requests from the store.
type answerer struct {
	store recordReader
	now   func() time.Time
	kinds []peerv1.Kind
	// takesHeaders is set if the peer takes a record whose card this node lacks.
	takesHeaders bool

	// scope is that of the peer's reconcile. The snapshot may be dropped and taken
	// again, since the peer hears of every change after the first was taken.
	scope    *peerv1.Scope
	snapshot inventory
}

func (a *answerer) answer(request *peerv1.Request) (*peerv1.Reply, error) {
	switch kind := request.GetKind().(type) {
	case *peerv1.Request_Compare:
		return a.compare(kind.Compare)
	case *peerv1.Request_Records:
		return a.records(kind.Records)
	case *peerv1.Request_Blobs:
		return a.blobs(kind.Blobs)
	default:
		return new(peerv1.Reply), nil
	}
}

func (a *answerer) compare(request *peerv1.Compare) (*peerv1.Reply, error) {
	reply := new(peerv1.Reply)
	if scope := request.GetScope(); scope != nil {
		reply.Now = a.now().UnixMilli()
		kinds := slices.DeleteFunc(slices.Clone(a.kinds), func(k peerv1.Kind) bool { return !slices.Contains(scope.GetKinds(), k) })
		a.scope, a.snapshot = &peerv1.Scope{Kinds: kinds, Now: max(reply.Now, scope.GetNow())}, nil
	}
	if a.scope == nil || len(request.GetPrefixes()) > maxBatch {
		return nil, violation("it asked for a comparison with no scope or too many prefixes")
	}
	if a.snapshot == nil {
		a.snapshot = a.store.Inventory(a.scope.GetKinds(), time.UnixMilli(a.scope.GetNow()))
	}
	for _, asked := range request.GetPrefixes() {
		if asked.GetDigits() > maxDigits {
			return nil, violation("it asked about a prefix of %d digits", asked.GetDigits())
		}
		reply.Summaries = append(reply.Summaries, a.snapshot.summarize(prefix{asked.GetDigits(), asked.GetValue()}))
	}
	return reply, nil
}

func (a *answerer) records(joined []byte) (*peerv1.Reply, error) {
	ids, err := splitIDs(joined)
	if err != nil {
		return nil, err
	}
	reply, size, now := new(peerv1.Reply), 0, a.now()
	for _, id := range ids {
		if size >= frameBudget || reply.Covered == maxBatch {
			break
		}
		reply.Covered++
		if rec := a.store.RecordByID(id); rec != nil && !rec.Expired(now) && (a.takesHeaders || !rec.HeaderOnly) {
			reply.Records = append(reply.Records, rec.Envelope())
			size += signedSize(rec.Signed)
		}
	}
	return reply, nil
}

func (a *answerer) blobs(joined []byte) (*peerv1.Reply, error) {
	const hashSize = len(record.Hash{})
	if len(joined)%hashSize != 0 {
		return nil, violation("it sent part of a hash")
	}
	reply, size := new(peerv1.Reply), 0
	for hash := range slices.Chunk(joined, hashSize) {
		if size >= frameBudget || reply.Covered == maxBatch {
			break
		}
		reply.Covered++
		if blob := a.store.Blob(record.Hash(hash)); blob != nil {
			reply.Blobs = append(reply.Blobs, blob)
			size += len(blob)
		}
	}
	return reply, nil
}
