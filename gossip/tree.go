package gossip

import "slices"

// A graph is a chart's links by number, so that finding a tree takes microseconds.
// It has only the links that both ends list, and this node is number 0.
type graph struct {
	chart     *chart
	processes []process
	numbers   map[string]int32 // by id
	// near and far are each node's links within its region and out of it.
	near, far [][]int32
}

func newGraph(c *chart) *graph {
	g := &graph{chart: c, processes: []process{c.self}, numbers: map[string]int32{c.self.id: 0}}
	for i := 0; i < len(g.processes); i++ {
		from := g.processes[i]
		node := c.record(from)
		var near, far []int32
		for _, link := range node.GetLinks() {
			switch to := processOf(link); {
			case !c.lists(to, from):
			case c.record(to).GetRegion() == node.GetRegion():
				near = append(near, g.number(to))
			default:
				far = append(far, g.number(to))
			}
		}
		g.near, g.far = append(g.near, near), append(g.far, far)
	}
	return g
}

func (g *graph) number(p process) int32 {
	number, known := g.numbers[p.id]
	if !known {
		number = int32(len(g.processes))
		g.numbers[p.id], g.processes = number, append(g.processes, p)
	}
	return number
}

// A tree is the way that one node's changes take: to every other node by the
// fewest crossings between regions, and then by the fewest links. Nodes with the
// same chart find the same tree, since it follows the order of links in records.
type tree struct {
	graph   *graph
	parents []int32
}

// tree is the zero value if the root is not in the graph.
func (g *graph) tree(root string) tree {
	number, known := g.numbers[root]
	if !known {
		return tree{}
	}
	const unreached = -1
	parents := slices.Repeat([]int32{unreached}, len(g.processes))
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

// A duty is what a tree asks of this node for one peer.
type duty uint8

const (
	// uncharted means that the tree lacks the peer or the root, and so says nothing.
	uncharted duty = iota
	// deliver means that the peer is this node's child.
	deliver
	// standBy means that another node delivers to the peer.
	standBy
)

func (t tree) duty(peer process) duty {
	if t.graph == nil {
		return uncharted
	}
	switch number, known := t.graph.numbers[peer.id]; {
	case !known || t.graph.processes[number] != peer:
		return uncharted
	case t.parents[number] == 0:
		return deliver
	default:
		return standBy
	}
}
