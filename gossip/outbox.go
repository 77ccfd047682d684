package gossip

import (
	"slices"
	"sync"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An outbox holds what a link's writer has yet to do. Everything in it is bounded.
type outbox struct {
	ready chan struct{}

	mu   sync.Mutex
	work work
	// held is the records that the peer should be getting from another node. While
	// timing, announceRipe is due when the first ripe of them have waited for holdTime.
	held   []record.ID
	ripe   int
	timing bool
	// syncs numbers the resyncs asked of the peer, and waiting holds who wants to
	// know of each.
	syncs   uint64
	waiting map[uint64]chan struct{}
}

type work struct {
	ping    *peerv1.Ping
	frames  []*peerv1.Frame // at most a request, a dial-back's result and the end of the first sync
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
	id  record.ID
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
	// hold announces the record once it has had time to arrive another way.
	hold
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
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range changes {
		if c.how == hold {
			o.held = append(o.held, c.id)
		} else {
			o.work.changes = append(o.work.changes, c)
		}
	}
	if len(o.held) > maxOutbox {
		o.unhold(len(o.held)-maxOutbox, announce)
	}
	o.settle()
}

// release pushes what is held, so that nothing added later overtakes it.
func (o *outbox) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unhold(len(o.held), push)
	o.settle()
}

// drop lets go of held records that the peer has shown it has.
func (o *outbox) drop(ids []record.ID) {
	shown := make(map[record.ID]bool, len(ids))
	for _, id := range ids {
		shown[id] = true
	}
	isShown := func(id record.ID) bool { return shown[id] }
	o.mu.Lock()
	defer o.mu.Unlock()
	ripe, rest := slices.DeleteFunc(o.held[:o.ripe], isShown), slices.DeleteFunc(o.held[o.ripe:], isShown)
	o.held, o.ripe = slices.Concat(ripe, rest), len(ripe)
}

func (o *outbox) announceRipe() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timing = false
	o.unhold(o.ripe, announce)
	o.settle()
}

// unhold queues the n records that have been held longest.
func (o *outbox) unhold(n int, how telling) {
	for _, id := range o.held[:n] {
		o.work.changes = append(o.work.changes, change{id, how})
	}
	o.held, o.ripe = o.held[n:], max(0, o.ripe-n)
}

// settle bounds the queue, and sees that all in it and all that is held will go.
func (o *outbox) settle() {
	if len(o.work.changes) > maxOutbox {
		o.syncs++
		o.work.changes, o.work.resync = nil, o.syncs
	}
	if len(o.work.changes) > 0 || o.work.resync != 0 {
		signal(o.ready)
	}
	if len(o.held) > 0 && !o.timing {
		o.ripe, o.timing = len(o.held), true
		time.AfterFunc(holdTime, o.announceRipe)
	}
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
