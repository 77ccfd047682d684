package gossip

import (
	"sync"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An inbox holds what a link's puller has yet to do.
type inbox struct {
	ready chan struct{}

	mu        sync.Mutex
	changes   []*peerv1.Changes
	size      int
	reconcile bool
	// confirm is the number to echo once the reconcile is done.
	confirm uint64
}

// add queues changes. If they are too many, a reconcile takes their place.
func (in *inbox) add(changes *peerv1.Changes) {
	const itemOverhead = 128
	size := proto.Size(changes) + itemOverhead*(1+len(changes.GetRecords())+len(changes.GetBlobs()))
	in.mu.Lock()
	in.changes, in.size = append(in.changes, changes), in.size+size
	if in.size > maxInboxSize {
		in.changes, in.size, in.reconcile = nil, 0, true
	}
	in.mu.Unlock()
	signal(in.ready)
}

// resync asks for a reconcile. number is zero when the peer did not ask for it.
func (in *inbox) resync(number uint64) {
	in.mu.Lock()
	in.reconcile, in.confirm = true, max(in.confirm, number)
	in.mu.Unlock()
	signal(in.ready)
}

func (in *inbox) take() (changes []*peerv1.Changes, reconcile bool, confirm uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	changes, reconcile, confirm = in.changes, in.reconcile, in.confirm
	in.changes, in.size, in.reconcile, in.confirm = nil, 0, false, 0
	return changes, reconcile, confirm
}
