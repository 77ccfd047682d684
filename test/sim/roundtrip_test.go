package sim

import (
	"maps"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
)

func TestEveryNodeOfARegionKnowsHowFarTheOthersAreThoughTheyStartShortOfCPU(t *testing.T) {
	t.Parallel()
	f := newEmptyTrial(1)
	f.regions, f.overload = f.newRegions(4), 200*time.Millisecond
	for i := range 24 {
		m := f.addMachine(f.regions[i%4], f.issue("team"))
		f.seeds = []string{f.machines[0].address}
		m.run(f.seeds)
	}
	f.await(f.agreement)
	f.overload = 0
	f.run(30 * time.Minute)
	if f.failure != nil {
		t.Fatal(f.failure)
	}
	for i, p := range f.running() {
		if first := f.machines[i%4].process; !maps.Equal(p.roundTrips, first.roundTrips) || len(p.roundTrips) != 3 {
			t.Fatalf("%s has %v, and %s %v", p.name, p.roundTrips, first.name, first.roundTrips)
		}
		for _, far := range f.regions {
			trip := 2 * delay(p.region, far)
			if got := p.roundTrips[far.name]; far != p.region && (got < topology.RoundTripMillis(trip) || got > topology.RoundTripMillis(trip*9/8)) {
				t.Errorf("%s has %d ms to %s, which is %s away", p.name, got, far.name, trip)
			}
		}
	}
}
