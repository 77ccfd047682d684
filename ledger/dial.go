package ledger

import (
	"context"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// dial connects to the address that a node last gossiped, so voters may move.
func (l *Ledger) dial(ctx context.Context, id string) (*callConn, error) {
	rec := l.store.Record(record.NodeKey(id))
	if rec == nil {
		return nil, unavailable("the address of voter %s is not known", id)
	}
	c, err := l.port.Dial(ctx, rec.GetNode().GetAddress())
	if err != nil {
		return nil, err
	}
	return newCallConn(l.port, c), nil
}

// A dialOption is one way to get a connection to a voter.
type dialOption struct {
	id   string
	open func(context.Context, string) (*callConn, error)
	// retry is set where the next connection may be sound though one was not.
	retry bool
}

// connect returns a connection that has been greeted, or nil.
func (r dialOption) connect(ctx context.Context, self string) *callConn {
	for ctx.Err() == nil {
		c, err := r.open(ctx, r.id)
		if err == nil && c.greet(ctx, self, r.id) == nil {
			return c
		}
		if !r.retry {
			break
		}
	}
	return nil
}

// connect returns a connection to whichever of these voters answers first, with a head
// start for those that are listed earlier.
func (l *Ledger) connect(ctx context.Context, ids ...string) (*callConn, string, error) {
	var routes []dialOption
	for _, id := range ids {
		if l.voter != nil {
			routes = append(routes, dialOption{id: id, open: l.voter.reverseConns.take, retry: true})
		}
		routes = append(routes, dialOption{id: id, open: l.dial})
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	var (
		trying sync.WaitGroup
		first  sync.Once
		won    *callConn
		winner string
	)
	for i, r := range routes {
		trying.Go(func() {
			if !sleep.For(ctx, time.Duration(i)*hedgeDelay) {
				return
			}
			c := r.connect(ctx, l.self.ID())
			if c == nil {
				return
			}
			first.Do(func() { won, winner = c, r.id })
			cancel()
			if won != c {
				_ = c.Close()
			}
		})
	}
	trying.Wait()
	if won == nil {
		return nil, "", unavailable("this node cannot connect to voter %s", l.roster().names(ids))
	}
	return won, winner, nil
}

// callVoter makes a call of one voter, which may be this node.
func (l *Ledger) callVoter(ctx context.Context, id string, call *peerv1.Call, take answerFunc) error {
	if l.voter != nil && id == l.self.ID() {
		return l.voter.answer(ctx, call, take)
	}
	c, _, err := l.connect(ctx, id)
	if err != nil {
		return err
	}
	return c.call(ctx, call, take)
}
