package core

import (
	"runtime"
	"testing"
	"weak"
)

func TestQueueLetsGoOfAnOfferThatIsTaken(t *testing.T) {
	queue := []*offer{{weight: 1}, {weight: 2}}
	first := weak.Make(queue[0])
	if o := pop(&queue); o.weight != 1 {
		t.Fatalf("took offer %d", o.weight)
	}
	runtime.GC()
	if first.Value() != nil {
		t.Error("the offer is still in memory")
	}
	if len(queue) != 1 || queue[0].weight != 2 {
		t.Errorf("the queue is %v", queue)
	}
}
