package ledger

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An event is a record that may be news, with its blobs, which the cache keeps
// only until the record is replaced.
type event struct {
	claim *cardstore.Claim
	proof *peerv1.Entry
}

// A backlog is the events that a voter has met and its history lacks. Every voter
// keeps one, so what passed without a leader can be recorded by the next.
type backlog struct {
	mu     sync.Mutex
	events []event
	size   int
	// overflowed is set when an event found no room.
	overflowed atomic.Bool
}

// eventOf reports false if the cache has let go of the record's card already.
func (l *Ledger) eventOf(record *cardstore.Record) (event, bool) {
	proof := &peerv1.Entry{Record: record.Signed}
	if record.Signer != nil {
		proof.Chain = record.Signer.Chain()
	}
	if record.Published() {
		proof.Body = l.store.Blob(cardstore.Hash(record.GetInstance().GetBody()))
	}
	return event{&record.Claim, proof}, !record.Published() || proof.Body != nil
}

func (q *backlog) add(e event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size >= maxBacklog {
		q.overflowed.Store(true)
		return
	}
	q.events, q.size = append(q.events, e), q.size+proto.Size(e.proof)
}

func (q *backlog) list() []event {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.events)
}

// sift takes in more events, drops all that the history has no use for, and returns
// the rest in order. Only one goroutine may call it.
func (q *backlog) sift(f *file, now time.Time, more []event) (news []event, err error) {
	held := q.list()
	events := slices.Concat(held, more)
	if len(events) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.claim.GetSignedAt(), b.claim.GetSignedAt()), cmp.Compare(a.claim.GetSequence(), b.claim.GetSequence()))
	})
	err = f.read(func(b book) (err error) {
		news, err = newsAmong(events, b, now)
		return err
	})
	if err != nil {
		return nil, err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	q.events, q.size = slices.Concat(news, q.events[len(held):]), 0
	for _, e := range q.events {
		q.size += proto.Size(e.proof)
	}
	return news, nil
}

// newsAmong returns the events that b would take, if it were given all in order.
func newsAmong(events []event, b book, now time.Time) (news []event, err error) {
	latest := make(map[cardstore.Key]*cardstore.Claim)
	for _, e := range events {
		last := latest[e.claim.Key]
		if last == nil {
			if last, err = b.last(e.claim.Key); err != nil {
				return nil, err
			}
		}
		if isNews(e.claim, last) && !b.overBudget(e.claim.Namespace(), now.UnixMilli()) {
			news, latest[e.claim.Key] = append(news, e), e.claim
		}
	}
	return news, nil
}
