package ledger

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
)

// An inbox holds events until the voter's next tick, since the cache's listener
// must not wait for the disk.
type inbox struct {
	mu         sync.Mutex
	events     []event
	size       int
	overflowed bool
}

func (in *inbox) add(e event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.size >= maxInbox {
		in.overflowed = true
		return
	}
	in.events, in.size = append(in.events, e), in.size+proto.Size(e.proof)
}

// drain passes the events to save, and removes them unless that fails.
func (in *inbox) drain(save func(events []event, overflowed bool) error) error {
	in.mu.Lock()
	events, size, overflowed := slices.Clone(in.events), in.size, in.overflowed
	in.overflowed = false
	in.mu.Unlock()

	err := save(events, overflowed)
	in.mu.Lock()
	defer in.mu.Unlock()
	if err != nil {
		in.overflowed = in.overflowed || overflowed
		return err
	}
	in.events, in.size = slices.Clone(in.events[len(events):]), in.size-size
	return nil
}
