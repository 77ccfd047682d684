package cardstore

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
)

// drain gives the events that are ready.
func drain(w *Watch) (events []string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for {
		event, err := w.Next(ctx)
		switch {
		case errors.Is(err, context.Canceled):
			return events
		case err != nil:
			return append(events, err.Error())
		case event.Kind == Put:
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
	w := must(c.Watch(Query{Version: "<3"}))
	defer w.Close()

	c.admit(t, f.publish(nodeA, 2, cardJSON("x", "1"))) // a renewal
	c.admit(t, f.publish(nodeA, 1, cardJSON("z", "3"))) // no match
	c.admit(t, f.publish(nodeA, 3, cardJSON("x", "2")))
	c.admit(t, f.publish(nodeA, 2, cardJSON("y", "3")))
	c.admit(t, f.publish(nodeA, 4, cardJSON("x", "2"), down))
	c.hear()
	c.admit(t, f.publish(nodeA, 5, cardJSON("x", "2")))
	c.admit(t, f.withdraw(nodeA, 6, "x"))
	equal(t, "events", drain(w), []string{
		"put pay/x 1 up@a", "put pay/y 1 up@a", "synced ",
		"put pay/x 2 up@a", "delete pay/y", "delete pay/x", "put pay/x 2 stale@a", "delete pay/x",
	})
}

func TestWaitingWatchWakesOnAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newForge()
		c := f.open(t)
		w := must(c.Watch(Query{}))
		defer w.Close()
		drain(w)
		next := make(chan Event)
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
	prompt, laggard := must(c.Watch(Query{})), must(c.Watch(Query{}))
	defer prompt.Close()
	defer laggard.Close()
	drain(prompt)
	drain(laggard)
	for range minWatchBacklog {
		c.hear(nodeA)
		c.hear()
		equal(t, "events", drain(prompt), []string{"put pay/x 1 up@a", "put pay/x 1 stale@a"})
	}
	if _, err := laggard.Next(t.Context()); !errors.Is(err, ErrLimit) {
		t.Errorf("the laggard got %v, want a limit", err)
	}
}
