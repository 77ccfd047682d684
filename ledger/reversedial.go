package ledger

import (
	"context"
	"sync"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Raft needs each voter to open connections to every other, which a firewall may allow one
// way only. So each voter opens idle reverse connections to the others, which use them as
// if they had dialled. The protocol calls that "park".

// reverseConns holds the idle connections that other voters have opened for this one to
// use.
type reverseConns struct {
	mu     sync.Mutex
	queues map[string]chan *callConn
}

func (r *reverseConns) queue(id string) chan *callConn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queues[id] == nil {
		r.queues[id] = make(chan *callConn, reverseConnsPerVoter)
	}
	return r.queues[id]
}

// put stores a connection, in place of the oldest if there is no room.
func (r *reverseConns) put(id string, c *callConn) {
	for queue := r.queue(id); ; {
		select {
		case queue <- c:
			return
		default:
		}
		select {
		case oldest := <-queue:
			_ = oldest.Close()
		default:
		}
	}
}

// take waits for a connection from the voter id.
func (r *reverseConns) take(ctx context.Context, id string) (*callConn, error) {
	select {
	case c := <-r.queue(id):
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keep closes the connections of voters that are not wanted.
func (r *reverseConns) keep(wanted func(id string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, queue := range r.queues {
		if wanted(id) {
			continue
		}
		delete(r.queues, id)
		for range reverseConnsPerVoter {
			select {
			case c := <-queue:
				_ = c.Close()
			default:
			}
		}
	}
}

// maintainReverseConns keeps reverse connections open at each other voter in contact.
func (v *voter) maintainReverseConns(ctx context.Context, voters roster) {
	wanted := func(id string) bool { return voters[id].InContact && id != v.self.ID() }
	v.reverseConns.keep(func(id string) bool { return voters[id].ID != "" })
	for id, stop := range v.reverseDials {
		if !wanted(id) {
			stop()
			delete(v.reverseDials, id)
		}
	}
	for id := range voters {
		if wanted(id) && v.reverseDials[id] == nil {
			dialCtx, stop := context.WithCancel(ctx)
			v.reverseDials[id] = stop
			for range reverseConnsPerVoter {
				v.tasks.Go(func() { v.reverseDial(ctx, dialCtx, id) })
			}
		}
	}
}

// reverseDial keeps one idle connection open to a voter until dialCtx ends. It serves each
// one that the voter uses until ctx ends.
func (v *voter) reverseDial(ctx, dialCtx context.Context, id string) {
	for dialCtx.Err() == nil {
		c, err := v.dial(dialCtx, id)
		if err != nil {
			sleep.For(dialCtx, reverseDialRetry)
			continue
		}
		stop := c.closeWith(dialCtx)
		err = c.send(&peerv1.Greeting{Node: v.self.ID(), Park: true}, messageTimeout)
		if err == nil {
			err = c.receive(new(peerv1.Greeting), maxCallSize, reverseConnLife)
		}
		stop()
		if err != nil {
			_ = c.Close()
			sleep.For(dialCtx, reverseDialRetry)
			continue
		}
		v.tasks.Go(func() { v.serve(ctx, c) })
	}
}
