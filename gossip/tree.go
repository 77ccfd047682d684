package gossip

import "slices"

// A numberedGraph is a linkGraph with integer node ids, so that finding a tree takes
// microseconds. It has only the links that both ends list, and this node is number 0.
type numberedGraph struct {
	source       *linkGraph
	incarnations []incarnation
	numbers      map[string]int32 // by id
	// near and far are each node's links within its region and out of it.
	near, far [][]int32
}

func newNumberedGraph(lg *linkGraph) *numberedGraph {
	g := &numberedGraph{source: lg, incarnations: []incarnation{lg.self}, numbers: map[string]int32{lg.self.id: 0}}
	for i := 0; i < len(g.incarnations); i++ {
		from := g.incarnations[i]
		node := lg.record(from)
		var near, far []int32
		for _, link := range node.GetLinks() {
			switch to := incarnationOf(link); {
			case !lg.lists(to, from):
			case lg.record(to).GetRegion() == node.GetRegion():
				near = append(near, g.number(to))
			default:
				far = append(far, g.number(to))
			}
		}
		g.near, g.far = append(g.near, near), append(g.far, far)
	}
	return g
}

func (g *numberedGraph) number(p incarnation) int32 {
	number, known := g.numbers[p.id]
	if !known {
		number = int32(len(g.incarnations))
		g.numbers[p.id], g.incarnations = number, append(g.incarnations, p)
	}
	return number
}

// A tree is the way that one node's changes take: to every other node by the fewest links
// between regions, and then by the fewest links. Nodes with the same link graph find the
// same tree, since it follows the order of links in records.
type tree struct {
	graph   *numberedGraph
	parents []int32
}

// tree is the zero value if the root is not in the graph.
func (g *numberedGraph) tree(root string) tree {
	number, known := g.numbers[root]
	if !known {
		return tree{}
	}
	const unreached = -1
	parents := slices.Repeat([]int32{unreached}, len(g.incarnations))
	parents[number] = number
	order := append(make([]int32, 0, len(parents)), number)
	grow := func(from int32, links []int32) {
		for _, to := range links {
			if parents[to] == unreached {
				parents[to], order = from, append(order, to)
			}
		}
	}
	// Each round fills the regions entered so far, and then leaves them.
	for filled, left := 0, 0; left < len(order); {
		for ; filled < len(order); filled++ {
			grow(order[filled], g.near[order[filled]])
		}
		for ; left < filled; left++ {
			grow(order[left], g.far[order[left]])
		}
	}
	return tree{g, parents}
}

// A treeRole says whether this node forwards to one peer in a tree.
type treeRole uint8

const (
	// roleUnknown means that the tree lacks the peer or the root, and so says nothing.
	roleUnknown treeRole = iota
	// roleParent means that the peer is this node's child.
	roleParent
	// roleBackup means that another node delivers to the peer.
	roleBackup
)

func (t tree) role(peer incarnation) treeRole {
	if t.graph == nil {
		return roleUnknown
	}
	switch number, known := t.graph.numbers[peer.id]; {
	case !known || t.graph.incarnations[number] != peer:
		return roleUnknown
	case t.parents[number] == 0:
		return roleParent
	default:
		return roleBackup
	}
}
