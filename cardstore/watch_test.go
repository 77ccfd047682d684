package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"

	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
)

// drain gives the events that are ready.
func drain(w *cardstore.Watch) (events []string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for {
		event, err := w.Next(ctx)
		switch {
		case errors.Is(err, context.Canceled):
			return events
		case err != nil:
			return append(events, err.Error())
		case event.Kind == cardstore.Put:
			events = append(events, "put "+line(event.Match))
		default:
			events = append(events, fmt.Sprint(event.Kind, " ", event.Agent))
		}
	}
}

func TestWatchReportsChangesOfItsAnswerAndNothingElse(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA)
	c.admit(t, f.publish(nodeA, 1, cardJSON("y", "1")), f.publish(nodeA, 1, cardJSON("x", "1")))
	w := must(c.Watch(catalog.Query{Version: "<3"}))
	defer w.Close()

	gives := func(change *record.Unverified, want ...string) {
		t.Helper()
		c.admit(t, change)
		equal(t, "events", drain(w), want)
	}
	equal(t, "at first", drain(w), []string{"put pay/x 1 up@a", "put pay/y 1 up@a", "synced "})
	gives(f.publish(nodeA, 2, cardJSON("x", "1"), sameBodyAs(c.Record(record.InstanceKey(nodeA, "x"))))) // a renewal
	gives(f.publish(nodeA, 1, cardJSON("z", "3")))
	gives(f.publish(nodeA, 3, cardJSON("x", "2")), "put pay/x 2 up@a")
	gives(f.publish(nodeA, 2, cardJSON("y", "3")), "delete pay/y")
	gives(f.publish(nodeA, 4, cardJSON("x", "2"), down), "delete pay/x")
	c.hear()
	gives(f.publish(nodeA, 5, cardJSON("x", "2")), "put pay/x 2 stale@a")
	gives(f.withdraw(nodeA, 6, "x"), "delete pay/x")
}

func sameBodyAs(held *record.Verified) edit {
	return func(r *peerv1.Record) {
		r.GetInstance().Body, r.GetInstance().BodySize = held.GetInstance().GetBody(), held.GetInstance().GetBodySize()
	}
}

func TestWatchThatReadsLateGetsTheLatestAnswerOnce(t *testing.T) {
	f := newForge()
	c := f.open(t)
	w := must(c.Watch(catalog.Query{}))
	defer w.Close()
	drain(w)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 1, cardJSON("gone", "1")))
	c.admit(t, f.publish(nodeA, 2, cardJSON("x", "2")), f.withdraw(nodeA, 2, "gone"))
	equal(t, "events", drain(w), []string{"put pay/x 2 stale@a"})
}

func TestWatchOfWordsBeginsWithEveryAgentThatHasOne(t *testing.T) {
	f := newForge()
	c := f.open(t)
	var want []string
	for i := range 900 {
		name := fmt.Sprintf("a%03d-%s", i, []string{"fraud", "refund", "weather"}[i%3])
		if c.admit(t, f.publish(nodeA, 1, cardJSON(name, "1"))); i%3 != 2 {
			want = append(want, "put pay/"+name+" 1 stale@a")
		}
	}
	w := must(c.Watch(catalog.Query{Text: "refund fraud"}))
	defer w.Close()
	equal(t, "events", drain(w), append(want, "synced "))
}

func TestWaitingWatchWakesOnAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForge()
		c := f.open(t)
		w := must(c.Watch(catalog.Query{}))
		defer w.Close()
		drain(w)
		next := make(chan cardstore.Event)
		go func() { next <- must(w.Next(t.Context())) }()
		synctest.Wait()
		c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
		equal(t, "agent", (<-next).Agent, "pay/x")
	})
}

func TestLaggardIsEndedWhileAPromptWatchMissesNothing(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	prompt, laggard := must(c.Watch(catalog.Query{})), must(c.Watch(catalog.Query{}))
	defer prompt.Close()
	defer laggard.Close()
	drain(prompt)
	drain(laggard)
	for range 4096 {
		c.hear(nodeA)
		equal(t, "events", drain(prompt), []string{"put pay/x 1 up@a"})
		c.hear()
		equal(t, "events", drain(prompt), []string{"put pay/x 1 stale@a"})
	}
	if _, err := laggard.Next(t.Context()); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("the laggard got %v, want a limit", err)
	}
}
