package gossip

import (
	"sync"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An outbox holds what a link's writer has yet to do. Everything in it is bounded.
type outbox struct {
	ready chan struct{}

	mu   sync.Mutex
	work work
	// syncs numbers the resyncs asked of the peer, and waiting holds who wants to
	// know of each.
	syncs   uint64
	waiting map[uint64]chan struct{}
}

type work struct {
	ping    *peerv1.Ping
	frames  []*peerv1.Frame // at most a request and a dial-back's result
	request *peerv1.Request // the peer's, to be answered
	changes []change
	resync  uint64
	synced  uint64
	// surveys holds surveys and echoes, of surveyLoad bytes in all.
	surveys    []*peerv1.Frame
	surveyLoad int
}

// A change is a record to tell the peer of. It holds only the id, so that a slow
// peer cannot keep replaced cards in memory.
type change struct {
	id  cardstore.ID
	how telling
}

type telling uint8

const (
	// announce sends the id of a record that the peer probably has.
	announce telling = iota
	// push sends the record, and the peer asks for its card if it needs it.
	push
	// pushWithCard saves that round trip.
	pushWithCard
)

func (o *outbox) edit(change func(*work)) {
	o.mu.Lock()
	change(&o.work)
	o.mu.Unlock()
	signal(o.ready)
}

func (o *outbox) take() work {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.work
	o.work = work{}
	return taken
}

func (o *outbox) send(frame *peerv1.Frame) {
	o.edit(func(w *work) { w.frames = append(w.frames, frame) })
}

func (o *outbox) ping(wantsAnswer bool) {
	o.edit(func(w *work) { w.ping = &peerv1.Ping{WantsAnswer: wantsAnswer || w.ping.GetWantsAnswer()} })
}

func (o *outbox) ask(request *peerv1.Request) (err error) {
	o.edit(func(w *work) {
		if w.request != nil {
			err = violation("it made a request before the last was answered")
		}
		w.request = request
	})
	return err
}

// add queues changes. If they are too many, the peer is told to reconcile instead.
func (o *outbox) add(changes []change) {
	o.edit(func(w *work) {
		if len(w.changes)+len(changes) <= maxOutbox {
			w.changes = append(w.changes, changes...)
			return
		}
		o.syncs++
		w.changes, w.resync = nil, o.syncs
	})
}

// requestSync asks the peer to reconcile. The channel is closed when it has.
func (o *outbox) requestSync() <-chan struct{} {
	done := make(chan struct{})
	o.edit(func(w *work) {
		if o.waiting == nil {
			o.waiting = make(map[uint64]chan struct{})
		}
		o.syncs++
		w.resync, o.waiting[o.syncs] = o.syncs, done
	})
	return done
}

// confirm notes that the peer has done every resync up to this one.
func (o *outbox) confirm(synced uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for number, done := range o.waiting {
		if number <= synced {
			close(done)
			delete(o.waiting, number)
		}
	}
}
