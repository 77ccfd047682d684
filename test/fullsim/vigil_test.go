package fullsim_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

// replicated begins the name of each agent that a vigil follows.
const replicated = "replicated-"

// A vigil notes each time that a node's answer for a replicated agent is not `up`.
// It watches and does not poll, so no lapse is too brief for it.
type vigil struct {
	t      *testing.T
	agents int

	mu     sync.Mutex
	stops  map[*fullsim.Node]func()
	lapses []string
}

func newVigil(t *testing.T, agents int) *vigil {
	return &vigil{t: t, agents: agents, stops: make(map[*fullsim.Node]func())}
}

func (v *vigil) begin(n *fullsim.Node) {
	watch, err := n.Store().View(cardstore.Caller{}).Watch(catalog.Query{})
	if err != nil {
		v.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(v.t.Context())
	var following sync.WaitGroup
	following.Go(func() { v.follow(ctx, n.Config.Name, watch) })
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stops[n] = func() {
		cancel()
		following.Wait()
	}
}

func (v *vigil) end(n *fullsim.Node) {
	v.mu.Lock()
	stop := v.stops[n]
	v.mu.Unlock()
	stop()
}

func (v *vigil) follow(ctx context.Context, node string, watch *cardstore.Watch) {
	defer watch.Close()
	for seen := 0; ; {
		switch event, err := watch.Next(ctx); {
		case err != nil:
			if ctx.Err() == nil {
				v.note(node, err.Error())
			}
			return
		case event.Kind == cardstore.Synced && seen != v.agents:
			v.note(node, fmt.Sprintf("it is ready with %d agents of %d", seen, v.agents))
		case !strings.Contains(event.Agent, replicated):
		case event.Kind == cardstore.Delete:
			v.note(node, event.Agent+" is gone")
		case event.Match.Status != catalog.Up:
			v.note(node, fmt.Sprint(event.Agent, " is ", event.Match.Status))
			fallthrough
		default:
			seen++
		}
	}
}

func (v *vigil) note(node, what string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.lapses = append(v.lapses, fmt.Sprint(time.Now().Format("04:05.000 "), node, ": ", what))
}
