package gossip

import (
	"context"
	"math/rand/v2"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/gossip/core"
	"github.com/a2a-node/a2a-node/gossip/survey"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// errNoPeer reports that no peer confirmed that it holds this node's records.
var errNoPeer = fault.Errorf(fault.ErrUnavailable, "no peer has confirmed it")

// waiters is the callers that wait for one of the core's actions.
type waiters struct {
	lastFlush uint64
	// confirmed is the last revocation of this node that an unrevoked peer has sent back.
	confirmed record.ID
	// isDone holds a function for each caller, which is given every such action.
	isDone map[chan struct{}]func(core.Action) bool
}

func newWaiters() waiters {
	return waiters{lastFlush: 1, isDone: make(map[chan struct{}]func(core.Action) bool)}
}

func (w *waiters) deliver(action core.Action) {
	if a, ok := action.(core.RevocationConfirmed); ok {
		w.confirmed = a.Revocation
	}
	for done, isDone := range w.isDone {
		if isDone(action) {
			close(done)
			delete(w.isDone, done)
		}
	}
}

// await calls begin, and then isDone with each action until that returns true or ctx ends. Both run
// under mu.
func (g *Gossip) await(ctx context.Context, begin func(), isDone func(core.Action) bool) error {
	done := make(chan struct{})
	g.mu.Lock()
	g.waiters.isDone[done] = isDone
	begin()
	g.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.waiters.isDone, done)
		return ctx.Err()
	}
}

// Flush waits until one peer holds all that this node does. With no link it fails at once.
func (g *Gossip) Flush(ctx context.Context) error {
	var number uint64
	var flushed core.Flushed
	err := g.await(ctx, func() {
		g.waiters.lastFlush++
		number = g.waiters.lastFlush
		g.stepLocked(core.Flush{Number: number})
	}, func(action core.Action) bool {
		flushed, _ = action.(core.Flushed)
		return flushed.Number >= number
	})
	if err != nil || !flushed.Confirmed {
		return errNoPeer
	}
	return nil
}

// AwaitRevocation waits until a peer that is not revoked shows that it holds this revocation, which
// is one that covers this node.
func (g *Gossip) AwaitRevocation(ctx context.Context, revocation record.ID) error {
	err := g.await(ctx, func() { g.waiters.deliver(nil) }, func(core.Action) bool { return g.waiters.confirmed == revocation })
	if err != nil {
		return errNoPeer
	}
	return nil
}

// Survey puts a question to every node in contact, over the links, and chooses its id. It returns a
// finding for each, this node included, within a few seconds.
func (g *Gossip) Survey(ctx context.Context, question *peerv1.Survey) ([]survey.Finding, error) {
	question = proto.CloneOf(question)
	question.Id = rand.Uint64()
	if proto.Size(question) > survey.MaxSize {
		return nil, fault.Errorf(fault.ErrInvalid, "the question takes over %d bytes: skip fewer regions", survey.MaxSize)
	}
	waiting, cancel := context.WithTimeout(ctx, survey.Timeout)
	defer cancel()
	var answers []*peerv1.SurveyAnswer
	// At the timeout, the nodes that have not answered count against it.
	_ = g.await(waiting, func() { g.stepLocked(core.Ask{Survey: question}) }, func(action core.Action) bool {
		answered, ok := action.(core.Answered)
		if !ok || answered.Echo.GetId() != question.GetId() {
			return false
		}
		answers = append(answers, answered.Echo.GetAnswers()...)
		return answered.Echo.GetLast()
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(answers) == 0:
		return nil, fault.Errorf(fault.ErrUnavailable, "this node is passing on too many questions to the whole fleet: try again in %s", survey.Life)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.core.Findings(answers), nil
}
