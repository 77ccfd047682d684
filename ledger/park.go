package ledger

import (
	"context"
	"sync"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Raft needs each voter to open connections to every other, which a firewall may
// allow one way only. So each voter parks connections at the others, for them to
// use as if they had dialled.

// A lot holds the lines that other voters have parked here.
type lot struct {
	mu     sync.Mutex
	spaces map[string]chan *line
}

func (p *lot) space(id string) chan *line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spaces[id] == nil {
		p.spaces[id] = make(chan *line, parkedLines)
	}
	return p.spaces[id]
}

// put parks a line, in place of the oldest if there is no room.
func (p *lot) put(id string, c *line) {
	for space := p.space(id); ; {
		select {
		case space <- c:
			return
		default:
		}
		select {
		case oldest := <-space:
			_ = oldest.Close()
		default:
		}
	}
}

// take waits for a line from the voter id.
func (p *lot) take(ctx context.Context, id string) (*line, error) {
	select {
	case c := <-p.space(id):
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keep closes the lines of voters that are not wanted.
func (p *lot) keep(wanted func(id string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, space := range p.spaces {
		if wanted(id) {
			continue
		}
		delete(p.spaces, id)
		for range parkedLines {
			select {
			case c := <-space:
				_ = c.Close()
			default:
			}
		}
	}
}

// park keeps lines ready at each other voter in contact.
func (v *voter) park(ctx context.Context, voters roster) {
	wanted := func(id string) bool { return voters[id].InContact && id != v.self.ID() }
	v.lot.keep(func(id string) bool { return voters[id].ID != "" })
	for id, stop := range v.parking {
		if !wanted(id) {
			stop()
			delete(v.parking, id)
		}
	}
	for id := range voters {
		if wanted(id) && v.parking[id] == nil {
			parking, stop := context.WithCancel(ctx)
			v.parking[id] = stop
			for range parkedLines {
				v.tasks.Go(func() { v.parkAt(ctx, parking, id) })
			}
		}
	}
}

// parkAt parks one line after another until parking ends, and serves those that
// are used until ctx does.
func (v *voter) parkAt(ctx, parking context.Context, id string) {
	for parking.Err() == nil {
		c, err := v.dial(parking, id)
		if err != nil {
			sleep.For(parking, parkRetry)
			continue
		}
		stop := c.closeWith(parking)
		err = c.send(&peerv1.Greeting{Node: v.self.ID(), Park: true}, messageTimeout)
		if err == nil {
			err = c.receive(new(peerv1.Greeting), maxCallSize, parkedLife)
		}
		if stop(); err != nil {
			_ = c.Close()
			sleep.For(parking, parkRetry)
			continue
		}
		v.tasks.Go(func() { v.serve(ctx, c) })
	}
}
