package gossip

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/a2a-node/a2a-node/record"
)

// randomFleet has ten regions, in which each node has dialled fanout others.
func randomFleet(size int) (peers []record.Peer) {
	const regions = 10
	s, random := make(sketch), rand.New(rand.NewPCG(1, 0))
	id := func(i int) string { return fmt.Sprintf("region-%d.%016x", i%regions, i) }
	link := func(a, b int) {
		s.list(id(a), id(b))
		s.list(id(b), id(a))
	}
	for i := range size {
		for range fanout {
			link(i, i%regions+regions*random.IntN(size/regions))
		}
		if i < regions*regions {
			link(i, i%regions*regions+i/regions)
		}
	}
	for id, node := range s {
		peers = append(peers, record.Peer{ID: id, Region: node.GetRegion(), Address: node.GetAddress(), Node: node})
	}
	return peers
}

func BenchmarkContactWalk(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			peers := randomFleet(size)
			for b.Loop() {
				if reached := len(newLinkGraph(peers[0].Node, peers).regions()); reached != size {
					b.Fatalf("it reached %d nodes", reached)
				}
			}
		})
	}
}
