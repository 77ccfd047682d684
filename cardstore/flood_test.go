package cardstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
)

// flood has a node sign more withdrawals than its namespace may hold.
func (c *cache) flood(t *testing.T, node string) {
	c.pass(time.Second)
	var records []*record.Unverified
	for i := range 4200 {
		records = append(records, c.forge.withdraw(node, 1, fmt.Sprint("flood-", i)))
	}
	c.admit(t, records...)
	c.Sweep()
}

func TestAFloodBringsBackNoCardThatWasWithdrawnOrReplaced(t *testing.T) {
	t.Parallel()
	f := newForge()
	c := f.open(t)
	c.setQuota(64 << 10)
	withdrawn, replaced := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 1, cardJSON("y", "1"))
	bystander := f.publish(nodeC, 1, cardJSON("z", "1"))
	c.admit(t, withdrawn, replaced)
	c.pass(time.Second)
	withdrawal, tooLarge := f.withdraw(nodeA, 2, "x"), f.publish(nodeA, 2, described("y", "2", strings.Repeat("long ", 20<<10)))
	equal(t, "the reason", reasonOf(c.offer(withdrawal, tooLarge)), record.OverQuota)
	c.flood(t, nodeB)
	equal(t, "the later records are held", c.Has(withdrawal.ID) || c.Has(tooLarge.ID), false)

	for _, event := range []func(){func() {}, c.reopen, func() { check(c.Rebuild()) }, c.crash} {
		event()
		_ = c.offer(withdrawn, replaced) // The lookup shows whether they were refused.
		c.finds(t, catalog.Query{})
	}

	c.hear(nodeA, nodeC)
	c.admit(t, bystander, f.publish(nodeA, 3, cardJSON("x", "3")))
	c.finds(t, catalog.Query{}, "pay/x 3 up@a", "pay/z 1 up@c")
}
