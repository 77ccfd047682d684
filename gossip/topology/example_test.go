package topology_test

import (
	"fmt"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A node is in contact while a chain of links leads to it, whatever its own record says.
func ExampleGraph_Walk() {
	toB := []*peerv1.Neighbour{{Id: "b", Start: 2, Version: 1}}
	g := topology.New(topology.NewIndex(), &peerv1.Node{Id: "a", Start: 1, Region: "eu", Links: toB})
	g.Put(&peerv1.Node{Id: "b", Start: 2, Region: "eu", LinksVersion: 1})
	g.Put(&peerv1.Node{Id: "c", Start: 3, Region: "us", Links: toB})
	for _, peer := range g.Walk(nil, nil).Came {
		fmt.Println("came:", peer.ID, peer.Region)
	}

	// c dies, and b's next record lists only a.
	g.Put(&peerv1.Node{Id: "b", Start: 2, Region: "eu", LinksVersion: 2, Links: []*peerv1.Neighbour{{Id: "a", Start: 1}}})
	fmt.Println("gone:", g.Walk(nil, nil).Gone)
	// Output:
	// came: a eu
	// came: b eu
	// came: c us
	// gone: [c]
}
