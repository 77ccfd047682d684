package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
)

// A service is replicas of one agent, and a caller with the official SDK and only the agent's stable URL.
type service struct {
	t        *testing.T
	fleet    *Fleet
	caller   *Node
	replicas []*replica
	journal  string
	sdk      *a2aclient.Client
}

func newService(t *testing.T, replicas int) *service {
	t.Helper()
	s := &service{t: t, fleet: newFleet(t, "acme"), journal: filepath.Join(t.TempDir(), "journal")}
	s.caller = start(t, s.fleet, Spec{Name: "caller", Namespace: "support"})
	for range replicas {
		s.add("1.0.0")
	}
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), "http://"+s.caller.API+"/call/payments/scorer/")
	check(t, err)
	s.sdk, err = a2aclient.NewFromCard(t.Context(), card, a2aclient.WithJSONRPCTransport(&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}))
	check(t, err)
	return s
}

func (s *service) add(version string, flags ...string) {
	s.t.Helper()
	address, err := FreeAddress()
	check(s.t, err)
	r := &replica{address: address, journal: s.journal}
	r.startAgent(s.t)
	r.node = start(s.t, s.fleet, Spec{
		Name: fmt.Sprint("replica-", len(s.replicas)), Namespace: "payments", Join: []*Node{s.caller},
		Flags: append(flags, "--card", cardFile(s.t, r.card(version))),
	})
	s.replicas = append(s.replicas, r)
	s.awaitAllUp()
}

func (s *service) awaitAllUp() {
	s.t.Helper()
	eventually(s.t, func() error {
		body, err := s.caller.Get(s.t.Context(), "/v1/agents/payments/scorer")
		_, instances, _ := strings.Cut(string(body), `"instances":[`)
		if up := strings.Count(instances, `"status":"up"`); err == nil && up != len(s.replicas) {
			return fmt.Errorf("%d replicas of %d are up", up, len(s.replicas))
		}
		return err
	})
}

// call sends a message, and returns its task if that ends in the state wanted.
func (s *service) call(ctx context.Context, message *a2a.Message, isStreamed bool, want a2a.TaskState) (task a2a.TaskInfo, _ error) {
	var last a2a.Event
	var err error
	if request := (&a2a.SendMessageRequest{Message: message}); isStreamed {
		for last, err = range s.sdk.SendStreamingMessage(ctx, request) {
			continue
		}
	} else {
		last, err = s.sdk.SendMessage(ctx, request)
	}
	var state a2a.TaskState
	switch event := last.(type) {
	case *a2a.Task:
		state = event.Status.State
	case *a2a.TaskStatusUpdateEvent:
		state = event.Status.State
	}
	if err != nil || state != want {
		return task, fmt.Errorf("message %s ended as %q: %w", message.ID, state, err)
	}
	return last.TaskInfo(), nil
}

func say(text string) *a2a.Message { return a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text)) }

// converse makes a plain call, a streamed one, or a task of two turns.
func (s *service) converse(ctx context.Context, number int64) error {
	isStreamed := number%2 == 0
	if number%3 > 0 {
		_, err := s.call(ctx, say("score"), isStreamed, a2a.TaskStateCompleted)
		return err
	}
	task, err := s.call(ctx, say("ask"), isStreamed, a2a.TaskStateInputRequired)
	if err == nil {
		_, err = s.call(ctx, a2a.NewMessageForTask(a2a.MessageRoleUser, task, a2a.NewTextPart("more")), !isStreamed, a2a.TaskStateCompleted)
	}
	return err
}

const callers = 4

// A load is conversations, one after another from each of a few callers.
type load struct {
	begun    atomic.Int64
	isOver   atomic.Bool
	running  sync.WaitGroup
	mu       sync.Mutex
	failures []error
}

func (s *service) startLoad() *load {
	l := new(load)
	for range callers {
		l.running.Go(func() {
			for !l.isOver.Load() {
				if err := s.converse(s.t.Context(), l.begun.Add(1)); err != nil {
					l.mu.Lock()
					l.failures = append(l.failures, err)
					l.mu.Unlock()
				}
			}
		})
	}
	s.t.Cleanup(l.stop)
	return l
}

func (l *load) awaitMore(t *testing.T, conversations int64) {
	t.Helper()
	// Each wait has its own limit, so a slow machine only takes longer.
	for goal := l.begun.Load() + conversations; l.begun.Load() < goal; {
		step := min(goal, l.begun.Load()+100)
		eventually(t, func() error {
			if begun := l.begun.Load(); begun < step {
				return fmt.Errorf("the calls have stalled at %d", begun)
			}
			return nil
		})
	}
}

func (l *load) stop() {
	l.isOver.Store(true)
	l.running.Wait()
}

// deliveries empties the journal, and counts its messages by replica. It fails the test if one came twice.
func (s *service) deliveries() (byAddress map[string]int, total int) {
	s.t.Helper()
	text, err := os.ReadFile(s.journal)
	check(s.t, err)
	check(s.t, os.Truncate(s.journal, 0))
	byAddress, seen := make(map[string]int), make(map[string]bool)
	for line := range strings.Lines(string(text)) {
		id, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seen[id] {
			s.t.Errorf("message %s was delivered twice", id)
		}
		seen[id] = true
		byAddress[address]++
	}
	return byAddress, len(seen)
}

// shares makes 2,000 calls, and returns the percentage of each replica.
func (s *service) shares() (percents []float64) {
	s.t.Helper()
	for range 2000 {
		_, err := s.call(s.t.Context(), say("score"), false, a2a.TaskStateCompleted)
		check(s.t, err)
	}
	byAddress, total := s.deliveries()
	for _, r := range s.replicas {
		percents = append(percents, 100*float64(byAddress[r.address])/float64(total))
	}
	s.t.Logf("of %d calls: %.1f%%", total, percents)
	return percents
}

func TestCallsSpreadOverFiveReplicasAndAKillFailsOnlyThoseInFlight(t *testing.T) {
	t.Parallel()
	s := newService(t, 5)
	for i, percent := range s.shares() {
		if percent < 15 || percent > 25 {
			t.Errorf("replica %d got %.1f%%", i, percent)
		}
	}

	l := s.startLoad()
	l.awaitMore(t, 200)
	s.replicas[0].killAgent(t)
	l.awaitMore(t, 1000)
	l.stop()
	_, total := s.deliveries()
	if t.Logf("%d messages were delivered, and %d calls failed: %v", total, len(l.failures), l.failures); len(l.failures) > callers {
		t.Errorf("only %d can have been under way", callers)
	}
}

func TestCanaryGetsItsWeightsShareAndNoneWithoutOne(t *testing.T) {
	t.Parallel()
	s := newService(t, 1)
	s.add("1.1.0-canary.1", "--weight", "5")
	s.add("1.1.0-canary.2")
	if percents := s.shares(); percents[1] < 3 || percents[1] > 7 || percents[2] > 0 {
		t.Errorf("the shares are %.1f%%", percents)
	}
}

func TestRollingRestartWithDrainFailsNoneOfTenThousandCalls(t *testing.T) {
	t.Parallel()
	s := newService(t, 5)
	l := s.startLoad()
	for _, r := range s.replicas {
		l.awaitMore(t, 1500)
		_, err := r.node.Run(t.Context(), "drain", "--wait", "1m")
		check(t, err)
		r.killAgent(t)
		check(t, r.node.Stop())
		r.startAgent(t)
		check(t, r.node.Start(t.Context()))
		s.awaitAllUp()
	}
	l.stop()
	if _, total := s.deliveries(); len(l.failures) > 0 || total < 10_000-2*callers {
		t.Errorf("%d calls were delivered, and %d failed: %v", total, len(l.failures), l.failures)
	} else {
		t.Logf("%d calls were delivered", total)
	}
}

func TestDrainIsKnownEverywhereWhenItReturnsAndEndsByUndoOrARestart(t *testing.T) {
	t.Parallel()
	first, _, last := chain(t)
	publish(t, first, card("One", "1.0.0"))
	publish(t, first, card("Two", "1.0.0"))
	awaitFound(t, last, "", "payments/one 1.0.0 up", "payments/two 1.0.0 up")
	drain := func(one, two string, args ...string) {
		t.Helper()
		_, err := first.Run(t.Context(), append([]string{"drain"}, args...)...)
		check(t, err)
		agents, err := last.Find(t.Context(), "status=up&status=down&q=score")
		if one == "down" && two == "up" {
			agents[0], agents[1] = agents[1], agents[0]
		}
		check(t, are(agents, err, "payments/one 1.0.0 "+one, "payments/two 1.0.0 "+two))
	}
	eventually(t, func() error { _, err := first.Run(t.Context(), "wait", "payments/two", "--everywhere"); return err })
	drain("down", "up", "payments/one")
	publish(t, first, card("One", "1.0.0"))
	drain("down", "down", "payments/two")
	drain("up", "up", "--undo")
	drain("down", "down")
	drain("up", "down", "payments/one", "--undo")
	if body, err := last.Get(t.Context(), "/v1/agents/payments/two"); !strings.Contains(string(body), `"weight":100,"draining":true`) {
		t.Errorf("get gives %s, %v", body, err)
	}
	if _, err := first.Run(t.Context(), "drain", "payments/three"); err == nil || !strings.Contains(err.Error(), "does not publish") {
		t.Errorf("draining an unknown agent gives %v", err)
	}
	first.Kill()
	check(t, first.Start(t.Context(), "--join", last.Peer))
	awaitFound(t, last, "", "payments/one 1.0.0 up", "payments/two 1.0.0 up")
}
