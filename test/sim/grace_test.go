package sim

import (
	"testing"
	"time"
)

// formedFleet returns one region of nodes that agree, each with a card.
func formedFleet(seed uint64, size int) *trial {
	f := newEmptyTrial(seed)
	f.regions = f.newRegions(1)
	for range size {
		m := f.addMachine(f.regions[0], f.issue("team"))
		f.seeds = []string{f.machines[0].address}
		m.edit("agent", cardSize)
		m.run(f.seeds)
	}
	f.await(f.agreement)
	f.hasFormed = true
	return f
}

func TestNodeThatWasKilledInItsFirstSyncServesNoOldCardOfANodeInGrace(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		f := formedFleet(seed, 8)
		publisher, leaver := f.machines[1], f.machines[2]
		joiner := f.addMachine(f.regions[0], f.issue("team"))
		joiner.run(f.seeds)
		f.await(f.agreement)
		joiner.process.kill()
		joiner.store.(*tableStore).synced = false // It had every record, and had yet to note that.

		publisher.edit("agent", cardSize)
		publisher.process.publish()
		f.run(settleTime)

		leaver.process.stop()
		f.run(time.Second)
		joiner.run(f.seeds)
		if f.await(f.agreement); f.failure != nil {
			t.Errorf("seed %d: %v", seed, f.failure)
		}
	}
}
