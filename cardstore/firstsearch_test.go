package cardstore

import (
	"fmt"
	"sync"
	"testing"
)

func TestAFirstSearchAmidChangesLeavesTheSameAnswersAsAnEarlyOne(t *testing.T) {
	f := newForge()
	var first, changes []*Claim
	for i := range 2*textBatch + 1 {
		name := fmt.Sprint("agent-", i)
		first = append(first, f.publish(nodeA, 1, cardJSON(name, "1.0.0", fields{"description": "Fraud " + word(uint64(i))})))
		switch i % 8 {
		case 0:
			changes = append(changes, f.withdraw(nodeA, 2, name))
		case 1:
			changes = append(changes, f.publish(nodeA, 2, cardJSON(name, "2.0.0", fields{"description": "Refund scoring"})))
		case 2:
			changes = append(changes, f.publish(nodeB, 1, cardJSON("new-"+name, "1.0.0", fields{"description": "Refund"})))
		}
	}
	early, late := f.open(t), f.open(t)
	early.finds(t, Query{Text: "fraud"})
	early.admit(t, first...)
	early.admit(t, changes...)

	late.admit(t, first...)
	var search sync.WaitGroup
	search.Go(func() { must(late.Find(Query{Text: "fraud"})) })
	for _, claim := range changes {
		late.admit(t, claim)
	}
	search.Wait()
	equal(t, "state", late.state(), early.state())
}
