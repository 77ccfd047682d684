package topology_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A fleet is node records, which a test may change until it takes a view of them.
type fleet struct {
	*rand.Rand
	nodes []*peerv1.Node
}

func newFleet(seed uint64) *fleet { return &fleet{Rand: rand.New(rand.NewPCG(seed, 0))} }

func forSeeds(t *testing.T, seeds uint64, check func(*testing.T, *fleet)) {
	t.Helper()
	for seed := range seeds {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { check(t, newFleet(seed)) }) {
			return
		}
	}
}

// region adds nodes that each link to a few earlier ones, and so are connected.
func (f *fleet) region(name string, size int) (nodes []*peerv1.Node) {
	for range size {
		node := &peerv1.Node{Id: fmt.Sprint("node-", len(f.nodes)), Start: f.Uint64(), Region: name, Reachable: true, Protocol: 1, LinksVersion: 2}
		for range min(len(nodes), 3) {
			f.link(node, f.oneOf(nodes))
		}
		nodes, f.nodes = append(nodes, node), append(f.nodes, node)
	}
	return nodes
}

func (f *fleet) oneOf(nodes []*peerv1.Node) *peerv1.Node { return nodes[f.IntN(len(nodes))] }

// link has one end list the other, and at times the other too. It reports whether the link is new.
func (f *fleet) link(a, b *peerv1.Node) (isNew bool) {
	if slices.ContainsFunc(a.GetLinks(), naming(b.GetId())) || slices.ContainsFunc(b.GetLinks(), naming(a.GetId())) {
		return false
	}
	a.Links = append(a.Links, listingOf(b))
	if f.IntN(2) == 0 {
		b.Links = append(b.Links, listingOf(a))
	}
	return true
}

// bridge adds this many links between two regions.
func (f *fleet) bridge(a, b []*peerv1.Node, count int) {
	for count > 0 {
		if f.link(f.oneOf(a), f.oneOf(b)) {
			count--
		}
	}
}

func listingOf(node *peerv1.Node) *peerv1.Neighbour {
	return &peerv1.Neighbour{Id: node.GetId(), Start: node.GetStart(), Version: node.GetLinksVersion()}
}

func naming(id string) func(*peerv1.Neighbour) bool {
	return func(link *peerv1.Neighbour) bool { return link.GetId() == id }
}

// viewOf returns the graph of a node that has had the records in an order of its own.
func (f *fleet) viewOf(self *peerv1.Node) *topology.Graph {
	g := topology.New(topology.NewIndex(), self)
	for _, i := range f.Perm(len(f.nodes)) {
		if g.Put(f.nodes[i]); f.IntN(len(f.nodes)) < 4 {
			g.Walk(nil, nil)
			g.Tree()
		}
	}
	g.Walk(nil, nil)
	return g
}
