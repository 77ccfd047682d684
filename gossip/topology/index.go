package topology

import (
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// An Index numbers nodes and regions, so that a walk compares no strings. It only grows.
// Graphs that one goroutine uses may share one, and then share each record's links too.
type Index struct {
	nodes   map[string]int32
	regions map[string]int32
	// advertisers is, by address, the nodes that have had it.
	advertisers map[string][]int32
	// latest is, by number, the record that was last read.
	latest []*vertex
	// adjacency and bridges are memory that is used again.
	adjacency adjacency
	bridges   []bridge
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{nodes: make(map[string]int32), regions: make(map[string]int32), advertisers: make(map[string][]int32)}
}

// A vertex is a node's record, with numbers for names. It never changes.
type vertex struct {
	number, region int32
	start          uint64
	version        uint32
	joining, older bool
	links          []listing
	*peerv1.Node
}

// A listing is one entry in a record's links.
type listing struct {
	start   uint64
	to      int32
	version uint32
}

func (x *Index) number(id string) int32 {
	number, known := x.nodes[id]
	if !known {
		number = int32(len(x.latest))
		x.nodes[id], x.latest = number, append(x.latest, nil)
	}
	return number
}

func (x *Index) read(node *peerv1.Node) *vertex {
	number := x.number(node.GetId())
	if v := x.latest[number]; v != nil && v.Node == node {
		return v
	}
	region, known := x.regions[node.GetRegion()]
	if !known {
		region = int32(len(x.regions))
		x.regions[node.GetRegion()] = region
	}
	v := &vertex{
		number: number, region: region, start: node.GetStart(), version: node.GetLinksVersion(),
		joining: node.GetJoining(), older: node.GetProtocol() == 0,
		links: make([]listing, len(node.GetLinks())), Node: node,
	}
	for i, link := range node.GetLinks() {
		v.links[i] = listing{start: link.GetStart(), to: x.number(link.GetId()), version: link.GetVersion()}
	}
	if numbers := x.advertisers[node.GetAddress()]; !node.GetLeft() && !slices.Contains(numbers, number) {
		x.advertisers[node.GetAddress()] = append(numbers, number)
	}
	x.latest[number] = v
	return v
}

func (v *vertex) incarnation() Incarnation { return Incarnation{v.GetId(), v.start} }

func (v *vertex) lists(other *vertex) bool {
	for _, link := range v.links {
		if link.to == other.number && link.start == other.start {
			return true
		}
	}
	return false
}
