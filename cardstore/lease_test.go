package cardstore

import (
	"testing"
	"time"
)

func TestBeingCutOffNeverEmptiesTheCache(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.hear(nodeA)
	c.pass(Lease - time.Millisecond)
	c.finds(t, Query{}, "pay/x 1 up@a")
	c.pass(time.Millisecond)
	c.finds(t, Query{}, "pay/x 1 stale@a")
	equal(t, "records passed on", len(c.Inventory(Kinds(), f.now)), 0)

	c.SetContact(self, nil)
	c.pass(3 * retention)
	c.reopen()
	c.finds(t, Query{}, "pay/x 1 stale@a")
}

func TestLeaseRunsAgainWhenTheClockStepsBack(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.hear(nodeA)
	c.pass(2 * Lease)
	c.pass(-2 * Lease)
	c.finds(t, Query{}, "pay/x 1 up@a")
}

func TestLapsedInstanceIsRetiredOnlyWhenTheFleetHasMovedOn(t *testing.T) {
	for name, test := range map[string]struct {
		contact   []string
		age, skew time.Duration
		left      int
	}{
		"its node is in contact":    {contact: []string{nodeA}, age: Lease},
		"its region mostly is":      {contact: []string{nodeB, nodeC}, age: Lease},
		"thirty days have passed":   {age: Lease + retention},
		"half its region is":        {contact: []string{nodeB}, age: Lease, left: 1},
		"its lease runs":            {contact: []string{nodeA}, age: Lease - time.Second, left: 1},
		"the peer's clock is apart": {contact: []string{nodeA}, age: Lease, skew: -2 * MaxSkew, left: 1},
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
				agents, instances := c.Size()
				equal(t, "matches, peers, agents and instances",
					[]int{must(c.Find(Query{})).Total, len(c.Peers()), agents, instances}, []int{test.left, test.left, test.left, test.left})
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
	c.pass(Lease)
	abandoned := c.Abandoned()
	equal(t, "abandoned", len(abandoned), 1)
	c.admit(t, f.publish(nodeA, 2, cardJSON("x", "1")))
	c.Reconciled(abandoned, 0)
	c.finds(t, Query{}, "pay/x 1 up@a")
}

func TestWithdrawnAgentStaysGoneHoweverLateItsCardReturns(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old := f.publish(nodeA, 1, cardJSON("x", "1"))
	c.admit(t, old, f.withdraw(nodeA, 2, "x"))
	c.pass(Lease + remembrance - time.Second)
	c.reopen()
	c.pass(-Lease - remembrance + time.Second)
	c.admit(t, old)
	c.finds(t, Query{})

	c.pass(Lease + remembrance)
	equal(t, "records and blobs left", len(c.table.byID)+len(c.table.blobs), 0)
	equal(t, "reason", reasonOf(c.offer(old)), Expired)
}
