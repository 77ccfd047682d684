package fullsim_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

const (
	// sizeVariable names the number of nodes, which is otherwise defaultSize.
	sizeVariable = "A2A_NODE_SIM_NODES"
	defaultSize  = 20
	regionCount  = 10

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

// TestThousandNodesSpreadChangesAndRestartUnnoticed prints each figure as a line
// "figure NAME VALUE". Its times are simulated, and leave out computing.
func TestThousandNodesSpreadChangesAndRestartUnnoticed(t *testing.T) {
	size, err := strconv.Atoi(cmp.Or(os.Getenv(sizeVariable), strconv.Itoa(defaultSize)))
	if err != nil || size < 2*regionCount {
		t.Fatalf("%s must be a number of nodes, at least %d", sizeVariable, 2*regionCount)
	}
	if testing.Short() {
		t.Skip("dozens of nodes take seconds")
	}
	scenario(t, func(f fleet) {
		p := newPlanet(f, size)
		figure("nodes", size)
		figure("regions", regionCount)
		p.grow()
		p.spreadChanges()
		p.restartAll()
	})
}

func figure(name string, value any) { fmt.Println("figure", name, value) }

// A planet is a large fleet in far regions, all of which joins through two nodes.
type planet struct {
	fleet
	regions, batches []group
	// nodeRecords counts those that nodes have signed while running.
	nodeRecords atomic.Int64
}

func newPlanet(f fleet, size int) *planet {
	p := &planet{fleet: f, regions: make([]group, regionCount), batches: make([]group, batchCount)}
	for i := range size {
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
	for i, n := range rand.New(rand.NewPCG(1, 0)).Perm(size) {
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
	p.nodeRecords.Add(1)
	n.Store().Listen(func(records []*record.Verified, origin record.Origin) {
		if origin.Peer == "" && records[0].GetNode() != nil {
			p.nodeRecords.Add(1)
		}
	})
	for n.Ready() != nil {
		time.Sleep(10 * time.Millisecond)
	}
}

// rest waits until no node has changed its links for a while, and returns how many
// node records were signed for each node since the last rest.
func (p *planet) rest() string {
	last, since := int64(0), time.Now()
	p.Within(2*time.Minute, "the links come to rest", func() error {
		if now := p.nodeRecords.Load(); now != last {
			last, since = now, time.Now()
		}
		if time.Since(since) < 3*time.Second {
			return fmt.Errorf("they changed %s ago", time.Since(since))
		}
		return nil
	})
	p.check(onEach(p.Nodes, func(n *fullsim.Node) error {
		peers := slices.DeleteFunc(n.Store().Nodes(), func(peer record.Peer) bool { return !peer.InContact })
		if len(peers) != len(p.Nodes) {
			return fmt.Errorf("it is in contact with %d nodes of %d", len(peers), len(p.Nodes))
		}
		return nil
	})())
	return fmt.Sprintf("%.1f", float64(p.nodeRecords.Swap(0))/float64(len(p.Nodes)))
}

func (p *planet) grow() {
	for batch := range slices.Chunk(p.Nodes, len(p.batches[0])) {
		inTurn(batch, p.start)
	}
	figure("node_records_per_join", p.rest())

	var bytes, most int
	for _, n := range p.Nodes {
		bytes += proto.Size(n.Store().Record(record.NodeKey(n.ID())).Signed)
		most = max(most, len(neighbours(n)))
	}
	figure("node_record_bytes", bytes/len(p.Nodes))
	figure("most_links", most)
	figure("heap_bytes_per_known_node", p.heapOfCache(p.Nodes[0])/int64(len(p.Nodes)))
}

// heapOfCache is what a copy of the node's cache takes in memory, sharing nothing.
func (p *planet) heapOfCache(n *fullsim.Node) int64 {
	dir, before := string(n.Backup()), liveHeap()
	store, err := cardstore.Open(cardstore.Config{Dir: dir, Fleet: p.Authority.Fleet(), Region: n.Config.Region})
	p.check(err)
	heap := liveHeap() - before
	p.check(store.Close())
	return heap
}

// spreadChanges publishes a new card in each region in turn, and reports the worst.
func (p *planet) spreadChanges() {
	const limit = 2 * farthestRegions
	var most, all time.Duration
	for i, region := range p.regions {
		publisher, name := region[len(region)-1], fmt.Sprint("news-", i)
		began := p.Now()
		p.publish(publisher, name, "1.0.0")
		p.Within(promptly, "the change reaches all", hold(p.Nodes, i+1))
		var took []time.Duration
		for _, n := range p.Nodes {
			took = append(took, n.Store().ArrivalOf(n.Store().Record(record.InstanceKey(publisher.ID(), name)).ID).At.Sub(began))
		}
		slices.Sort(took)
		most, all = max(most, took[(99*len(took)+99)/100-1]), max(all, took[len(took)-1])
	}
	figure("spread_limit_ms", limit.Milliseconds())
	figure("spread_99_percent_ms", most.Milliseconds())
	figure("spread_all_ms", all.Milliseconds())
	if most > limit {
		p.T.Errorf("a change took %s to reach 99%% of the nodes, want at most %s", most, limit)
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
	began := time.Now()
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
	figure("restart_seconds", int(time.Since(began).Seconds()))
	figure("node_records_per_restart", p.rest())
	p.check(held())
	each(p.Nodes, watch.end)

	figure("restart_replicated_agents", agents)
	figure("restart_lapses", len(watch.lapses))
	if len(watch.lapses) > 0 {
		p.T.Errorf("a replicated agent was not up %d times, first: %q", len(watch.lapses), watch.lapses[:min(len(watch.lapses), 10)])
	}
}
