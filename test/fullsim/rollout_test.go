package fullsim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

const (
	planetSize  = 20
	regionCount = 10

	// Round trips.
	withinRegion    = time.Millisecond
	nearestRegions  = 40 * time.Millisecond
	farthestRegions = 250 * time.Millisecond

	// Nodes start and restart in batches. Those of one batch are signalled in the
	// course of batchSpread, and all are down together for downtime. The next batch
	// waits until they have been ready for minReady.
	batchCount  = 10
	batchSpread = 500 * time.Millisecond
	downtime    = time.Second
	minReady    = time.Second
)

// Its times are simulated, and leave out computing.
func TestTwentyNodesInTenRegionsSpreadChangesAndRestartUnnoticed(t *testing.T) {
	if testing.Short() {
		t.Skip("twenty nodes take seconds")
	}
	scenario(t, func(f fleet) {
		p := newPlanet(f)
		p.grow()
		p.spreadChanges()
		p.restartAll()
	})
}

// A planet is a fleet in far regions, all of which joins through two nodes.
type planet struct {
	fleet
	regions, batches []group
}

func newPlanet(f fleet) *planet {
	p := &planet{fleet: f, regions: make([]group, regionCount), batches: make([]group, batchCount)}
	for i := range planetSize {
		region := i % regionCount
		n := f.Add(fmt.Sprint("node-", i), fmt.Sprint("region-", region), "shop", f.Nodes[:min(i, 2)]...)
		p.regions[region] = append(p.regions[region], n)
	}
	f.Nodes[0].Config.Join = []string{f.Nodes[1].Address()}
	for i, a := range p.regions {
		for j, b := range p.regions[:i+1] {
			f.SetPaths(a, b, simnet.Path{Delay: roundTrip(i-j) / 2})
		}
	}
	for i, n := range rand.New(rand.NewPCG(1, 0)).Perm(planetSize) {
		p.batches[i%batchCount] = append(p.batches[i%batchCount], f.Nodes[n])
	}
	return p
}

// roundTrip puts the regions on a ring, so that each has one that is farthest.
func roundTrip(apart int) time.Duration {
	if apart == 0 {
		return withinRegion
	}
	steps := time.Duration(min(apart, regionCount-apart) - 1)
	return nearestRegions + steps*(farthestRegions-nearestRegions)/(regionCount/2-1)
}

// inTurn runs do on each node at once, but for a stagger, and waits for all.
func inTurn(batch group, do func(*fullsim.Node)) {
	var all sync.WaitGroup
	for _, n := range batch {
		all.Go(func() { do(n) })
		time.Sleep(batchSpread / time.Duration(len(batch)))
	}
	all.Wait()
}

// start runs a node, and returns once it passes its readiness probe.
func (p *planet) start(n *fullsim.Node) {
	n.Start()
	for n.Ready() != nil {
		time.Sleep(10 * time.Millisecond)
	}
}

func (p *planet) grow() {
	for batch := range slices.Chunk(p.Nodes, len(p.batches[0])) {
		inTurn(batch, p.start)
	}
	p.settle()
}

// spreadChanges publishes a new card in each region in turn.
func (p *planet) spreadChanges() {
	const limit = 2 * farthestRegions
	for i, region := range p.regions {
		publisher, name := region[len(region)-1], fmt.Sprint("news-", i)
		began := p.Now()
		p.publish(publisher, name, "1.0.0")
		p.Within(promptly, "the change reaches all", hold(p.Nodes, i+1))
		for _, n := range p.Nodes {
			if took := n.Store().ArrivalOf(n.Store().Record(record.InstanceKey(publisher.ID(), name)).ID).At.Sub(began); took > limit {
				p.T.Errorf("%s took %s to reach %s, want at most %s", name, took, n.Config.Name, limit)
			}
		}
	}
}

// restartAll restarts every node, a batch at a time, while every node that is ready
// watches agents whose two replicas are in different batches.
func (p *planet) restartAll() {
	agents := len(p.Nodes) / 10
	for i := range agents {
		for replica := range 2 {
			batch := p.batches[(i+replica)%batchCount]
			p.publish(batch[(2*(i/batchCount)+replica)%len(batch)], fmt.Sprint(replicated, i), "1.0.0")
		}
	}
	held := hold(p.Nodes, regionCount+2*agents)
	p.Within(promptly, "all have every replica", held)

	watch := newVigil(p.T, agents)
	each(p.Nodes, watch.begin)
	for _, batch := range p.batches {
		inTurn(batch, func(n *fullsim.Node) {
			watch.end(n)
			n.Stop()
		})
		time.Sleep(downtime)
		inTurn(batch, func(n *fullsim.Node) {
			p.start(n)
			watch.begin(n)
		})
		time.Sleep(minReady)
	}
	p.settle()
	p.check(held())
	each(p.Nodes, watch.end)

	if len(watch.lapses) > 0 {
		p.T.Errorf("a replicated agent was not up %d times, first: %q", len(watch.lapses), watch.lapses[:min(len(watch.lapses), 10)])
	}
}
