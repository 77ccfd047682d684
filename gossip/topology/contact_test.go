package topology_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// nextRecord returns a node's record after a random change.
func (f *fleet) nextRecord(old *peerv1.Node, mayLeave bool) *peerv1.Node {
	node := proto.CloneOf(old)
	node.Left = false
	node.LinksVersion++
	switch draw := f.IntN(12); {
	case draw == 0:
		node.Start, node.LinksVersion, node.Links = f.Uint64(), 1, nil
	case draw == 1:
		node.Left = mayLeave
	case draw == 2:
		node.Region = f.oneOf(f.nodes).GetRegion()
	case draw <= 4:
		node.Links = slices.DeleteFunc(node.Links, func(*peerv1.Neighbour) bool { return f.IntN(2) == 0 })
	default:
		if other := f.oneOf(f.nodes); other != old {
			listing := listingOf(other)
			listing.Version = f.Uint32N(listing.GetVersion() + 4)
			node.Links = append(slices.DeleteFunc(node.Links, naming(other.GetId())), listing)
		}
	}
	return node
}

// naiveWalk returns the region of each node to which record.Links leads from the roots.
func (f *fleet) naiveWalk(roots []topology.Incarnation) map[string]string {
	var peers []record.Peer
	var queue []string
	regions, reached := make(map[string]string), make(map[string]string)
	for _, node := range f.nodes {
		if node.GetLeft() {
			continue
		}
		peers, regions[node.GetId()] = append(peers, record.Peer{ID: node.GetId(), Node: node}), node.GetRegion()
		if slices.Contains(roots, topology.IncarnationOf(node)) {
			queue = append(queue, node.GetId())
		}
	}
	for links := record.Links(peers); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; reached[id] == "" {
			reached[id], queue = regions[id], append(queue, links[id]...)
		}
	}
	return reached
}

// someLinks draws this node's open links: to known nodes, and to starts and nodes that have no record.
func (f *fleet) someLinks() (linked []topology.Peer) {
	for range f.IntN(4) {
		node := f.oneOf(f.nodes[1:])
		peer := topology.Peer{Incarnation: topology.IncarnationOf(node), Region: node.GetRegion()}
		switch f.IntN(4) {
		case 0:
			peer.Start++
		case 1:
			peer.ID, peer.Region = "stranger", "eu"
		}
		linked = append(linked, peer)
	}
	return linked
}

func TestChangesOfEachWalkAddUpToAWalkFromNothing(t *testing.T) {
	t.Parallel()
	forSeeds(t, 40, func(t *testing.T, f *fleet) {
		eu, us, ap := f.region("eu", 6), f.region("us", 5), f.region("ap", 3)
		f.bridge(eu, us, 2)
		f.bridge(us, ap, 1)
		g, contact := topology.New(topology.NewIndex(), f.nodes[0]), make(map[string]string)
		for _, node := range f.nodes {
			g.Put(node)
		}
		var linked []topology.Peer
		for step := range 300 {
			for range f.IntN(4) {
				at := f.IntN(len(f.nodes))
				f.nodes[at] = f.nextRecord(f.nodes[at], at != 0)
				g.Put(f.nodes[at])
				if slices.ContainsFunc(linked, func(p topology.Peer) bool { return p.ID == f.nodes[at].GetId() && p.Region != f.nodes[at].GetRegion() }) {
					linked = nil // No link outlasts a move.
				}
			}
			if f.IntN(3) == 0 {
				linked = f.someLinks()
			}
			var presumed []topology.Incarnation
			for range f.IntN(2) {
				presumed = append(presumed, topology.IncarnationOf(f.oneOf(f.nodes)))
			}

			change := g.Walk(linked, presumed)
			for _, id := range change.Gone {
				delete(contact, id)
			}
			for _, peer := range change.Came {
				contact[peer.ID] = peer.Region
			}

			roots := append([]topology.Incarnation{topology.IncarnationOf(f.nodes[0])}, presumed...)
			for _, peer := range linked {
				roots = append(roots, peer.Incarnation)
			}
			want := f.naiveWalk(roots)
			for _, peer := range linked {
				want[peer.ID] = peer.Region
			}
			if !maps.Equal(contact, want) {
				t.Fatalf("step %d: after %+v contact is\n%v, want\n%v", step, change, contact, want)
			}
		}
	})
}

func worldOf(regions, size int) *fleet {
	f := newFleet(1)
	for i := range regions {
		added := f.region(fmt.Sprint("region-", i), size)
		for earlier := range slices.Chunk(f.nodes[:i*size], size) {
			f.bridge(added, earlier, 2)
		}
	}
	return f
}

func TestWalkReadsOnlyTheRegionThatChanged(t *testing.T) {
	t.Parallel()
	f := worldOf(5, 200)
	g := f.viewOf(f.nodes[0])
	g.Put(proto.CloneOf(f.oneOf(f.nodes)))
	if work := g.Walk(nil, nil).Work; work < 200 || work >= 2*200 {
		t.Errorf("one record in a region of 200 had the walk read %d", work)
	}
}

func BenchmarkWalkOfTenThousandNodesAfterOneRecord(b *testing.B) {
	f := worldOf(20, 500)
	g := f.viewOf(f.nodes[0])
	for b.Loop() {
		g.Put(f.oneOf(f.nodes))
		g.Walk(nil, nil)
	}
}
