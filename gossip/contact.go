package gossip

import (
	"sync"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A process is one start of one node.
type process struct {
	id    string
	start uint64
}

// A named is a message that names a process.
type named interface {
	GetId() string
	GetStart() uint64
}

func processOf(n named) process { return process{n.GetId(), n.GetStart()} }

// A chart is the fleet's links at one moment, as this node knows them: its own at
// first hand, and the rest from node records. It never changes.
type chart struct {
	self  process
	nodes map[string]record.Peer
	// own is this node's record as it would be signed now.
	own *peerv1.Node
	// contact is the processes that a chain of links leads to.
	contact map[process]bool
	// addresses gives the set of theirs, which is shared.
	addresses func() map[string]bool
}

func newChart(own *peerv1.Node, peers []record.Peer) *chart {
	c := &chart{self: processOf(own), own: own, nodes: make(map[string]record.Peer, len(peers))}
	for _, peer := range peers {
		c.nodes[peer.ID] = peer
	}
	c.contact = c.walk(c.self, len(peers), func(_, to process) bool { return !c.record(to).GetLeft() })
	c.addresses = sync.OnceValue(c.collectAddresses)
	return c
}

// record is what p says of itself, or nil. A record of another start says nothing
// of p: its links died with it.
func (c *chart) record(p process) *peerv1.Node {
	if p == c.self {
		return c.own
	}
	if node := c.nodes[p.id].Node; node.GetStart() == p.start {
		return node
	}
	return nil
}

// walk is the contact walk: it returns the processes reached from one by
// following the links that each lists, where follow allows. It makes room for
// about that many.
//
// It needs no clock and no heartbeat. A dead node's own record goes on listing
// its links, but nothing leads to that record once its neighbours have dropped
// it from theirs; and their records do arrive, because they are in contact.
func (c *chart) walk(from process, about int, follow func(from, to process) bool) map[process]bool {
	reached := make(map[process]bool, about)
	reached[from] = true
	for queue := []process{from}; len(queue) > 0; queue = queue[1:] {
		for _, link := range c.record(queue[0]).GetLinks() {
			if next := processOf(link); !reached[next] && follow(queue[0], next) {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	return reached
}

// regions gives the region of each node in contact, by id.
func (c *chart) regions() map[string]string {
	regions := make(map[string]string, len(c.contact))
	for p := range c.contact {
		regions[p.id] = c.nodes[p.id].Region
	}
	return regions
}

func (c *chart) collectAddresses() map[string]bool {
	addresses := make(map[string]bool, len(c.contact))
	for p := range c.contact {
		if node := c.record(p); node != nil {
			addresses[node.GetAddress()] = true
		}
	}
	return addresses
}

// island is the part of p's region that p reaches without leaving it, over nodes
// that mean to stay.
func (c *chart) island(p process) map[process]bool {
	region := c.record(p).GetRegion()
	return c.walk(p, 0, func(_, to process) bool { return c.record(to).GetRegion() == region && c.stays(to) })
}

// lists reports whether a's record has a link to b.
func (c *chart) lists(a, b process) bool { return hasLink(c.record(a), b) }

func hasLink(node *peerv1.Node, to process) bool {
	for _, link := range node.GetLinks() {
		if processOf(link) == to {
			return true
		}
	}
	return false
}

// degree counts p's links within its region.
func (c *chart) degree(p process) (links int) {
	node := c.record(p)
	for _, link := range node.GetLinks() {
		if c.nodes[link.GetId()].Region == node.GetRegion() {
			links++
		}
	}
	return links
}
