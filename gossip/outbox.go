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
	// delayed is the records that the peer should be getting from another node. While
	// timerSet, a timer will call announceDue to send the first due of them.
	delayed  []record.ID
	due      int
	timerSet bool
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
	id   record.ID
	mode sendMode
}

type sendMode uint8

const (
	// sendID sends the id of a record that the peer probably has.
	sendID sendMode = iota
	// sendRecord sends the record, and the peer asks for its card if it needs it.
	sendRecord
	// sendWithCard saves that round trip.
	sendWithCard
	// sendIDLater announces the record once it has had time to arrive another way.
	sendIDLater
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
		if c.mode == sendIDLater {
			o.delayed = append(o.delayed, c.id)
		} else {
			o.work.changes = append(o.work.changes, c)
		}
	}
	if len(o.delayed) > maxOutbox {
		o.queueDelayed(len(o.delayed)-maxOutbox, sendID)
	}
	o.schedule()
}

// release queues all delayed records, so that nothing added later overtakes it.
func (o *outbox) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queueDelayed(len(o.delayed), sendRecord)
	o.schedule()
}

// drop removes the delayed records that the peer has shown it has.
func (o *outbox) drop(ids []record.ID) {
	shown := make(map[record.ID]bool, len(ids))
	for _, id := range ids {
		shown[id] = true
	}
	isShown := func(id record.ID) bool { return shown[id] }
	o.mu.Lock()
	defer o.mu.Unlock()
	due, rest := slices.DeleteFunc(o.delayed[:o.due], isShown), slices.DeleteFunc(o.delayed[o.due:], isShown)
	o.delayed, o.due = slices.Concat(due, rest), len(due)
}

func (o *outbox) announceDue() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timerSet = false
	o.queueDelayed(o.due, sendID)
	o.schedule()
}

// queueDelayed queues the n records that have been delayed longest.
func (o *outbox) queueDelayed(n int, mode sendMode) {
	for _, id := range o.delayed[:n] {
		o.work.changes = append(o.work.changes, change{id, mode})
	}
	o.delayed, o.due = o.delayed[n:], max(0, o.due-n)
}

// schedule bounds the queue, wakes the writer, and sets the timer for delayed records.
func (o *outbox) schedule() {
	if len(o.work.changes) > maxOutbox {
		o.syncs++
		o.work.changes, o.work.resync = nil, o.syncs
	}
	if len(o.work.changes) > 0 || o.work.resync != 0 {
		signal(o.ready)
	}
	if len(o.delayed) > 0 && !o.timerSet {
		o.due, o.timerSet = len(o.delayed), true
		time.AfterFunc(sendIDDelay, o.announceDue)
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
