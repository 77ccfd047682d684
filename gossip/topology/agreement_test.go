package topology_test

import (
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func TestAllNodesAgreeOnOneSpanningTree(t *testing.T) {
	t.Parallel()
	forSeeds(t, 30, func(t *testing.T, f *fleet) {
		eu := f.region("eu", 1+f.IntN(40))
		f.bridge(eu, f.region("us", 3), 2)
		tree, ends := make(map[topology.Incarnation][]topology.Incarnation), 0
		for _, node := range eu {
			neighbours := f.viewOf(node).Tree()
			tree[topology.IncarnationOf(node)], ends = neighbours, ends+len(neighbours)
		}
		reached := []topology.Incarnation{topology.IncarnationOf(eu[0])}
		for i := 0; i < len(reached); i++ {
			for _, next := range tree[reached[i]] {
				if !slices.Contains(tree[next], reached[i]) {
					t.Errorf("%s has %s in its tree, and not the reverse", reached[i].ID, next.ID)
				}
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
		if len(reached) != len(eu) || ends != 2*(len(eu)-1) {
			t.Errorf("the tree joins %d of %d nodes, with %d links", len(reached), len(eu), ends/2)
		}
	})
}

func TestClosingEverySurplusAtOnceKeepsTwoBridges(t *testing.T) {
	t.Parallel()
	forSeeds(t, 30, func(t *testing.T, f *fleet) {
		// The last two share a name, but no link within their region.
		eu, us, otherUS := f.region("eu", 8), f.region("us", 5), f.region("us", 4)
		toUS, toOtherUS := 1+f.IntN(10), 1+f.IntN(10)
		f.bridge(eu, us, toUS)
		f.bridge(otherUS, eu, toOtherUS)
		closes := make(map[[2]string]bool)
		for _, node := range f.nodes {
			for _, peer := range f.viewOf(node).Surplus(2) {
				closes[[2]string{node.GetId(), peer.ID}], closes[[2]string{peer.ID, node.GetId()}] = true, true
			}
		}
		kept := func(site []*peerv1.Node) (count int) {
			for _, node := range site {
				_, far := f.viewOf(node).Linked()
				for _, peer := range far {
					if !closes[[2]string{node.GetId(), peer.ID}] {
						count++
					}
				}
			}
			return count
		}
		if a, b := kept(us), kept(otherUS); a != min(toUS, 2) || b != min(toOtherUS, 2) {
			t.Errorf("%d of %d bridges stay to one site, and %d of %d to the other", a, toUS, b, toOtherUS)
		}
	})
}

func TestRelievingCrowdedNodesAtOnceLeavesEachGroupItsShare(t *testing.T) {
	t.Parallel()
	forSeeds(t, 30, func(t *testing.T, f *fleet) {
		const limit, keep = 24, 3
		// Only the seeds join the sites, and the last nodes can reach nothing else.
		seeds, sites := f.region("eu", 2), [][]*peerv1.Node{f.region("eu", 20), f.region("eu", 1+f.IntN(12)), f.region("eu", 1)}
		for range 5 {
			sites = append(sites, f.region("eu", 1))
		}
		for _, node := range slices.Concat(sites...) {
			f.link(node, seeds[0])
			f.link(node, seeds[1])
		}
		for _, seed := range seeds {
			if surplus := f.viewOf(seed).SurplusToCrowded(limit, keep); len(surplus) > 0 {
				t.Errorf("a crowded node would close its links to %v", surplus)
			}
			for _, site := range sites {
				kept := 0
				for _, node := range site {
					view := f.viewOf(node)
					if len(view.SurplusToCrowded(len(f.nodes), keep)) > 0 {
						t.Fatal("the limit does not decide who is crowded")
					}
					if !slices.Contains(view.SurplusToCrowded(limit, keep), topology.IncarnationOf(seed)) {
						kept++
					}
				}
				if kept != min(len(site), keep) {
					t.Errorf("a site of %d keeps %d links to a seed", len(site), kept)
				}
			}
		}
	})
}

func TestAsManyNodesHaveATurnAsLinksAreLacking(t *testing.T) {
	t.Parallel()
	forSeeds(t, 30, func(t *testing.T, f *fleet) {
		const want = 3
		eu, us, hub := f.region("eu", want+f.IntN(20)), f.region("us", want+f.IntN(20)), f.region("hub", 3)
		f.bridge(eu, hub, want)
		f.bridge(us, hub, want)
		lacking := f.IntN(want + 1)
		f.bridge(eu, us, want-lacking)

		turns := func(region []*peerv1.Node) (byRound [3]int) {
			for _, node := range region {
				g := f.viewOf(node)
				for _, s := range g.Shortages(want) {
					for round := range byRound {
						if g.HasTurn(s, round) {
							byRound[round]++
						}
					}
				}
			}
			return byRound
		}
		wantEU, wantUS := [3]int{lacking, lacking, lacking}, [3]int{lacking, lacking, lacking}
		if lacking < want {
			wantUS[0] = 0 // While a link is left, the first round is one side's.
		}
		if inEU, inUS := turns(eu), turns(us); inEU != wantEU || inUS != wantUS {
			t.Errorf("by round, %v and %v nodes have a turn, want %v and %v", inEU, inUS, wantEU, wantUS)
		}
	})
}

func TestRegionOfAnySizeIsPartedIntoPoolsThatAgree(t *testing.T) {
	t.Parallel()
	forSeeds(t, 24, func(t *testing.T, f *fleet) {
		size, eu := 2+f.IntN(11), f.region("eu", 2+f.IntN(1<<(1+f.IntN(7))))
		f.bridge(eu, f.region("us", 3), 2)
		eu[0].Reachable = false
		eligible := eu[1:]
		if others := f.viewOf(eu[0]).Pool(size); others != nil {
			t.Errorf("a node that nobody can dial is in a pool with %d", len(others))
		}

		pools := make(map[string][]string)
		for _, node := range eligible {
			pool := []string{node.GetId()}
			for _, other := range f.viewOf(node).Pool(size) {
				pool = append(pool, other.GetId())
			}
			slices.Sort(pool)
			pools[node.GetId()] = pool
		}
		for id, pool := range pools {
			if len(pool) > size || len(eligible) <= size && len(pool) != len(eligible) {
				t.Errorf("%s is in a pool of %d, with %d in its region and a limit of %d", id, len(pool), len(eligible), size)
			}
			for _, other := range pool {
				if !slices.Equal(pools[other], pool) {
					t.Fatalf("the pool of %s is %v, and that of %s is %v", id, pool, other, pools[other])
				}
			}
		}
	})
}
