package sim

import (
	"testing"
	"time"
)

// formedFleet returns nodes that agree, each with a card. They are dealt to the regions in turn, and
// only the first region can be dialled.
func formedFleet(seed uint64, size, regions int) *trial {
	f := newEmptyTrial(seed)
	f.regions = f.newRegions(regions)
	for _, r := range f.regions[1:] {
		r.dialsOutOnly = true
	}
	for i := range size {
		m := f.addMachine(f.regions[i%regions], f.issue("team"))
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
		f := formedFleet(seed, 8, 1)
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

func TestRegionKeepsContactWhileAllButOneOfItsNodesRestart(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		f := formedFleet(seed, 20, 2)
		f.run(settleTime)
		for _, m := range f.machines[2:] {
			if m.region == f.regions[1] {
				f.restart(m)
			}
		}
		f.run(settleTime)
		if f.await(f.agreement); f.failure != nil {
			t.Errorf("seed %d: %v", seed, f.failure)
		}
	}
}
