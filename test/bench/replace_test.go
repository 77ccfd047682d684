package main

import (
	"slices"
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestEverySlotIsReplacedOnceAndNeverWithItsReplica(t *testing.T) {
	for size := 2 * replaceBatch; size <= 250; size += 2 {
		batches := replacementBatches(size)
		all := slices.Concat(batches...)
		slices.Sort(all)
		if len(all) != size || len(slices.Compact(all)) != size {
			t.Fatalf("the batches of %d are %v", size, batches)
		}
		for _, batch := range batches {
			if slices.ContainsFunc(batch, func(slot int) bool { return slices.Contains(batch, slot^1) }) {
				t.Fatalf("among %d, batch %v has both replicas of an agent", size, batch)
			}
		}
	}
}

func TestAWitnessCountsMissingAgentsAndTellsFalseStaleFromTrue(t *testing.T) {
	event := func(kind a2anodev1.WatchEvent_Kind, id, node string) *a2anodev1.WatchEvent {
		return &a2anodev1.WatchEvent{Kind: kind, Agent: &a2anodev1.Agent{Id: id, Node: node}}
	}
	const put, remove, synced = a2anodev1.WatchEvent_KIND_PUT, a2anodev1.WatchEvent_KIND_DELETE, a2anodev1.WatchEvent_KIND_SYNCED
	w, up := newWitness(3), map[string]bool{}
	w.release(&e2e.Node{Name: "old"})
	for _, e := range []*a2anodev1.WatchEvent{
		event(put, "a", "old"), event(put, "a", "new"), event(put, "b", "new"), {Kind: synced},
		event(put, "c", "new"), event(remove, "a", ""),
	} {
		w.noteUp(up, e)
	}
	for _, e := range []*a2anodev1.WatchEvent{
		{Kind: synced}, event(put, "a", "old"), event(put, "b", "new"), event(remove, "b", ""), event(put, "b", "new"),
	} {
		w.noteStale(e)
	}
	if want := (incidents{lapses: 2, lapsesAtFirst: 1, falseStale: 2, stoppedStale: 1}); w.seen != want {
		t.Errorf("got %+v, want %+v", w.seen, want)
	}
}
