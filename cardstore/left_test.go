package cardstore_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/record"
)

func TestOneRecordWithdrawsTheAgentsOfANodeThatLeft(t *testing.T) {
	for name, order := range map[string][]string{
		"its record overtakes the loss of its link": {"cards", "left", "lost"},
		"its link is lost first":                    {"cards", "lost", "left"},
		"its cards come last":                       {"left", "lost", "cards"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForge()
			c := f.open(t)
			c.hear(nodeA, nodeB)
			c.admit(t, f.node(nodeA, 1, false), f.publish(nodeB, 1, cardJSON("y", "1")))
			for _, event := range order {
				switch event {
				case "cards":
					c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 1, cardJSON("y", "2")))
				case "left":
					c.admit(t, f.node(nodeA, 2, true))
				case "lost":
					c.hear(nodeB)
				}
			}
			for _, then := range []func(){c.reopen, func() { check(c.Rebuild()) }, func() {}} {
				c.hear(nodeB)
				c.finds(t, catalog.Query{}, "pay/y 1 up@b")
				equal(t, "instances of y", len(must(c.Get("pay/y")).Instances), 1)
				equal(t, "agents and instances", []int{c.Counts().Agents, c.Counts().Instances}, []int{1, 1})
				equal(t, "verdict", must(explain.Why(c.View, "pay/x", catalog.Query{})).Verdict, explain.VerdictWithdrawn)
				then()
			}

			// The index is merged many times over before the node returns.
			for n := range 20 {
				c.admit(t, f.publish(nodeS, 1, cardJSON(fmt.Sprint("other-", n), "1")))
			}
			c.admit(t, f.node(nodeA, 3, false))
			c.hear(nodeA, nodeB)
			c.finds(t, catalog.Query{Namespaces: []string{"pay"}, Exclude: []string{nodeB}}, "pay/x 1 up@a", "pay/y 2 up@a")
		})
	}
}

func TestSearchReportsAnAgentWhoseNodeLeft(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("refunds", "1")))
	c.admit(t, f.node(nodeA, 1, true))
	if page := must(c.Find(catalog.Query{Text: "refunds"})); page.Total != 0 || page.Departed == nil {
		t.Fatalf("the search gives %+v", page)
	}
}

func TestAgentsOfANodeThatLeftDoNotOutlastItsRecord(t *testing.T) {
	for _, step := range []time.Duration{time.Hour, record.Lease + replica.TombstoneTTL} {
		f := newForge()
		c := f.open(t)
		c.admit(t, f.node(nodeA, 1, true))
		c.pass(time.Minute)
		c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
		for end := f.now.Add(3 * record.Lease); f.now.Before(end); {
			c.pass(step)
			c.finds(t, catalog.Query{})
		}
		equal(t, "records left", c.rows("records"), 0)
	}
}

func TestKilledReplicaStaysPassedOverWhenTheLiveOneLeaves(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.hear(nodeA, nodeB)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "2")), f.publish(nodeB, 1, cardJSON("x", "1")))
	c.hear(nodeB)
	c.admit(t, f.node(nodeB, 1, true))
	c.hear()
	c.finds(t, catalog.Query{})
}

func TestJustSignedCardIsUpBeforeItsNodeIsInContact(t *testing.T) {
	const fresh = 10 * time.Second
	for name, test := range map[string]struct {
		before, after func(*cache)
		age           time.Duration
		want          string
	}{
		"at once":                         {want: "up"},
		"by a clock that is ahead":        {age: -fresh + time.Second, want: "up"},
		"by one too far ahead":            {age: -fresh, want: "stale"},
		"late, from a new node":           {age: 3*fresh - time.Second, want: "up"},
		"too long ago":                    {age: 3 * fresh, want: "stale"},
		"late, from a node that was lost": {age: fresh, before: func(c *cache) { c.hear(nodeA); c.hear(); c.pass(2 * fresh) }, want: "stale"},
		"until its time is over":          {age: time.Second, after: func(c *cache) { c.pass(fresh) }, want: "stale"},
		"for as long, if it came late":    {age: fresh - time.Second, after: func(c *cache) { c.pass(fresh - time.Second) }, want: "up"},
		"until contact changes":           {after: func(c *cache) { c.hear(nodeA); c.hear() }, want: "stale"},
		"while other contact changes":     {after: func(c *cache) { c.hear(nodeB) }, want: "up"},
		"before its node was lost":        {age: time.Second, before: func(c *cache) { c.hear(nodeA); c.hear() }, want: "stale"},
		"so, by a clock that is ahead":    {age: -time.Second, before: func(c *cache) { c.hear(nodeA); c.hear() }, want: "stale"},
		"after its node was lost":         {before: func(c *cache) { c.hear(nodeA); c.hear(); c.pass(time.Second) }, want: "up"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForge()
			c := f.open(t)
			c.hear()
			c.admit(t, f.publish(nodeA, 1, cardJSON("before-the-sync", "1")))
			if c.SetSynced(); test.before != nil {
				test.before(c)
			}
			c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1"), signedAt(f.now.Add(-test.age))))
			if test.after != nil {
				test.after(c)
			}
			got := lines(must(c.Find(catalog.Query{})).Matches)
			slices.Sort(got)
			equal(t, "agents", got, []string{"pay/before-the-sync 1 stale@a", "pay/x 1 " + test.want + "@a"})
		})
	}
}

func TestJustSignedCardDoesNotUndoALeave(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.SetSynced()
	c.admit(t, f.node(nodeA, 1, true), f.publish(nodeA, 1, cardJSON("x", "1")))
	c.finds(t, catalog.Query{})
}
