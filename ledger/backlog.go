package ledger

import (
	"cmp"
	"context"
	"slices"
	"sync"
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
// keeps one, so whichever leads next can record what passed without a leader.
type backlog struct {
	mu      sync.Mutex
	arrived []event
	size    int // of arrived and waiting
	// overflowed is set when an event found no room.
	overflowed bool

	// These belong to the voter's own goroutine.
	waiting []event
	scanned time.Time // zero while it does not lead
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
		q.overflowed = true
		return
	}
	q.arrived, q.size = append(q.arrived, e), q.size+proto.Size(e.proof)
}

// sift takes in what has arrived, and drops all that the history has no use for.
func (q *backlog) sift(f *file, now time.Time) error {
	q.mu.Lock()
	q.waiting, q.arrived = append(q.waiting, q.arrived...), nil
	if q.overflowed {
		q.overflowed, q.scanned = false, time.Time{}
	}
	q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}

	slices.SortStableFunc(q.waiting, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.claim.GetSignedAt(), b.claim.GetSignedAt()), cmp.Compare(a.claim.GetSequence(), b.claim.GetSequence()))
	})
	err := f.read(func(b book) (err error) {
		q.waiting, err = newsAmong(q.waiting, b, now)
		return err
	})
	size := 0
	for _, e := range q.waiting {
		size += proto.Size(e.proof)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.size = size
	return err
}

// newsAmong returns the events that b would take, if it were given all in order.
func newsAmong(events []event, b book, now time.Time) (news []event, err error) {
	latest := make(map[cardstore.Key]*cardstore.Claim)
	for _, e := range events {
		last := latest[e.claim.Key]
		if last == nil {
			if last, err = b.last(e.claim.Key); err != nil {
				return events, err
			}
		}
		if isNews(e.claim, last) && !b.overBudget(e.claim.Namespace(), now.UnixMilli()) {
			news, latest[e.claim.Key] = append(news, e), e.claim
		}
	}
	return news, nil
}

// record is a leader's duty: it commits the backlog, a batch at a time.
func (v *voter) record(ctx context.Context, g *group) error {
	q := &v.backlog
	if q.scanned.IsZero() || time.Since(q.scanned) >= rescanInterval {
		q.scanned = time.Now()
		for _, record := range v.store.Records(historic()...) {
			if e, whole := v.eventOf(record); whole {
				q.waiting = append(q.waiting, e)
			}
		}
	}
	if err := q.sift(v.file, v.now()); err != nil {
		return err
	}
	for events := q.waiting; len(events) > 0; {
		command := &peerv1.Command{At: v.now().UnixMilli()}
		for size := 0; size < batchSize && len(events) > 0; events = events[1:] {
			command.Observed = append(command.Observed, events[0].proof)
			size += proto.Size(events[0].proof)
		}
		if _, err := g.commit(ctx, command); err != nil {
			break // They stay in the backlog until the history has them.
		}
	}
	return nil
}
