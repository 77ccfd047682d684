package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/presence"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/record"

	"testing"
	"time"
)

func TestBeingCutOffNeverEmptiesTheCache(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.hear(nodeA)
	c.pass(record.Lease - time.Millisecond)
	c.finds(t, catalog.Query{}, "pay/x 1 up@a")
	c.pass(time.Millisecond)
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
	equal(t, "records passed on", len(c.Inventory(record.Kinds(), f.now)), 0)

	c.SetContact(self, nil)
	c.pass(3 * presence.Retention)
	c.reopen()
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
}

func TestLeaseRunsAgainWhenTheClockStepsBack(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.hear(nodeA)
	c.pass(2 * record.Lease)
	c.pass(-2 * record.Lease)
	c.finds(t, catalog.Query{}, "pay/x 1 up@a")
}

func TestLapsedInstanceIsRetiredOnlyWhenTheFleetHasMovedOn(t *testing.T) {
	for name, test := range map[string]struct {
		contact   []string
		age, skew time.Duration
		left      int
	}{
		"its node is in contact":    {contact: []string{nodeA}, age: record.Lease},
		"its region mostly is":      {contact: []string{nodeB, nodeC}, age: record.Lease},
		"thirty days have passed":   {age: record.Lease + presence.Retention},
		"half its region is":        {contact: []string{nodeB}, age: record.Lease, left: 1},
		"its lease runs":            {contact: []string{nodeA}, age: record.Lease - time.Second, left: 1},
		"the peer's clock is apart": {contact: []string{nodeA}, age: record.Lease, skew: -2 * record.MaxSkew, left: 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForge()
			c := f.open(t)
			c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")), f.node(nodeA, 1, false))
			c.hear(nodeA, nodeB, nodeC)
			c.hear(test.contact...)
			c.pass(test.age)
			c.Reconciled(c.Abandoned(), test.skew)
			for range 2 {
				agents, instances := c.Counts().Agents, c.Counts().Instances
				equal(t, "matches, peers, agents and instances",
					[]int{must(c.Find(catalog.Query{})).Total, len(c.View.Peers()), agents, instances}, []int{test.left, test.left, test.left, test.left})
				c.reopen()
			}
		})
	}
}

func TestRenewalDuringAReconcileIsKept(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.hear(nodeA)
	c.pass(record.Lease)
	abandoned := c.Abandoned()
	equal(t, "abandoned", len(abandoned), 1)
	c.admit(t, f.publish(nodeA, 2, cardJSON("x", "1")))
	c.Reconciled(abandoned, 0)
	c.finds(t, catalog.Query{}, "pay/x 1 up@a")
}

func TestWithdrawnAgentStaysGoneHoweverLateItsCardReturns(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old := f.publish(nodeA, 1, cardJSON("x", "1"))
	c.admit(t, old, f.withdraw(nodeA, 2, "x"))
	c.pass(record.Lease + replica.TombstoneTTL - time.Second)
	c.reopen()
	c.pass(-record.Lease - replica.TombstoneTTL + time.Second)
	c.admit(t, old)
	c.finds(t, catalog.Query{})

	c.pass(record.Lease + replica.TombstoneTTL)
	equal(t, "records and blobs left", c.rows("records", "blobs", "cards", "words", "pages", "part-1"), 0)
	equal(t, "reason", reasonOf(c.offer(old)), record.Expired)
}
