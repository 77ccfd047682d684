package publisher

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fault"
)

func fails(t *testing.T, err, class error) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got %v, want an error of class %q", err, class)
	}
}

func (n *node) try(cards ...*agentcard.Card) error {
	_, err := n.Publish(cards, 0, record.Weight{})
	return err
}

func TestAcknowledgedChangesSurviveACrash(t *testing.T) {
	f := newFleet(t)
	n := f.node("a")
	matches := must(n.Publish([]*agentcard.Card{card("X", "1"), card("y", "1")}, 0, record.Weight{}))
	equal(t, "the answer", []string{matches[0].Agent, matches[1].Agent}, []string{"pay/x", "pay/y"})
	check(n.Withdraw("pay/y", ""))

	revived := f.start(n.backup())
	equal(t, "id", revived.ID(), n.ID())
	revived.shows("x 1 up")
}

func TestPublishIsAllOrNone(t *testing.T) {
	n := newFleet(t).node("a")
	n.declare("file", true, card("owned", "1"))
	fails(t, n.try(card("x", "1"), card("owned", "2")), fault.ErrConflict)
	fails(t, n.try(card("x", "1"), card("X", "2")), fault.ErrInvalid)
	fails(t, n.try(card("x", "1"), must(agentcard.Read([]byte(`{"name": "no endpoint", "skills": []}`)))), fault.ErrInvalid)
	n.reconcile()
	n.shows("owned 1 up")
}

func TestAgentGoesDownUnlessPostedWithinItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 30 * time.Second
		n := newFleet(t).node("a")
		go func() { check(n.Run(t.Context())) }()
		post := func() { must(n.Publish([]*agentcard.Card{card("x", "1")}, ttl, record.Weight{})) }
		wait := func(d time.Duration) { time.Sleep(d); synctest.Wait() }

		post()
		first := n.record("x").ID
		wait(ttl - time.Second)
		post()
		wait(ttl - time.Second)
		equal(t, "the record, kept alive", n.record("x").ID, first)
		wait(time.Second + reconcileInterval)
		n.shows("x 1 down")
		post()
		n.shows("x 1 up")
	})
}

func TestNodeWithThousandsOfAgentsRestsButEndsEachTTLOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newFleet(t).node("a")
		cards := make([]*agentcard.Card, 3*agentsPerTick)
		for i := range cards {
			cards[i] = card(fmt.Sprint("a", i), "1")
		}
		n.publish(cards...)
		must(n.Publish([]*agentcard.Card{card("x", "1")}, 3500*time.Millisecond, record.Weight{}))
		began := time.Now()
		go func() { check(n.Run(t.Context())) }()
		for _, want := range []time.Duration{0, 0, 3, 4, 4, 4, 7} {
			time.Sleep(reconcileInterval)
			synctest.Wait()
			n.mu.Lock()
			last := n.reconciledAt
			n.mu.Unlock()
			equal(t, "the last pass", last.Sub(began), want*reconcileInterval)
			equal(t, "down", n.record("x").GetInstance().GetState() == peerv1.Instance_STATE_DOWN, want >= 4)
		}
	})
}

func TestWithdrawTouchesOnlyWhatTheAPIOwns(t *testing.T) {
	n := newFleet(t).node("a")
	n.publish(card("x", "1"))
	n.declare("file", true, card("owned", "1"))
	fails(t, n.Withdraw("pay/owned", ""), fault.ErrConflict)
	fails(t, n.Withdraw("support/x", ""), fault.ErrNotFound)
	fails(t, n.Withdraw("pay/absent", ""), fault.ErrNotFound)
	fails(t, n.Withdraw("x", ""), fault.ErrInvalid)
	n.shows("owned 1 up", "x 1 up")
	equal(t, "agents", slices.Equal(n.Agents(), []Agent{{Name: "owned"}, {Name: "x"}}), true)
}

func TestDeadNodesInstanceCanBeWithdrawnAndStaysSo(t *testing.T) {
	f := newFleet(t)
	a, b := f.node("a"), f.node("b")
	a.publish(card("x", "1"))
	b.pull(a)
	fails(t, b.Withdraw("pay/x", "a"), fault.ErrConflict)
	b.store.SetContact(b.ID(), nil)
	fails(t, b.Withdraw("pay/x", "c"), fault.ErrNotFound)
	check(b.Withdraw("pay/x", "a"))
	b.shows()

	a.restart()
	a.pull(b)
	a.shows()
}

func TestTTLRunsOnWhileTheNodeIsAway(t *testing.T) {
	for name, stop := range map[string]func(*node){
		"clean stop": func(n *node) { check(errors.Join(n.Leave(), n.BackUp())) },
		"crash":      func(*node) {},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFleet(t)
				n := f.node("a")
				pass := func(d time.Duration) { time.Sleep(d); f.pass(d) }
				for range 3 {
					must(n.Publish([]*agentcard.Card{card("x", "1")}, time.Hour, record.Weight{}))
					n.reconcile()
					pass(40 * time.Minute)
				}
				stop(n)
				n.restart()
				n.shows("x 1 up")
				stop(n)
				pass(21 * time.Minute)
				n.restart()
				n.shows("x 1 down")
			})
		})
	}
}
