package gossip

import (
	"sync"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An incarnation is one run of one node: its id, and the random boot id that the protocol
// calls start.
type incarnation struct {
	id     string
	bootID uint64
}

// An incarnationMessage is a message that names an incarnation.
type incarnationMessage interface {
	GetId() string
	GetStart() uint64
}

func incarnationOf(n incarnationMessage) incarnation { return incarnation{n.GetId(), n.GetStart()} }

// A linkGraph is an immutable snapshot of the fleet's links: this node's from its open
// connections, and the rest from node records.
type linkGraph struct {
	self  incarnation
	nodes map[string]record.Peer
	// own is this node's record as it would be signed now.
	own *peerv1.Node
	// contact is the incarnations that a chain of links leads to.
	contact map[incarnation]bool
	// addresses returns the addresses of the nodes in contact. Callers must not change the
	// set.
	addresses func() map[string]bool
}

func newLinkGraph(own *peerv1.Node, peers []record.Peer) *linkGraph {
	lg := &linkGraph{self: incarnationOf(own), own: own, nodes: make(map[string]record.Peer, len(peers))}
	for _, peer := range peers {
		lg.nodes[peer.ID] = peer
	}
	lg.contact = lg.walk(lg.self, len(peers), func(_, to incarnation) bool { return !lg.record(to).GetLeft() })
	lg.addresses = sync.OnceValue(lg.collectAddresses)
	return lg
}

// record returns p's node record, or nil. A record with another boot id is ignored, since
// links do not survive a restart.
func (lg *linkGraph) record(p incarnation) *peerv1.Node {
	if p == lg.self {
		return lg.own
	}
	if node := lg.nodes[p.id].Node; node.GetStart() == p.bootID {
		return node
	}
	return nil
}

// walk is the contact walk: it returns the incarnations reached from one by following the
// links that each lists, where follow allows. about is a size hint for the result.
//
// It needs no clock and no heartbeat. A dead node's own record goes on listing
// its links, but nothing leads to that record once its neighbours have dropped
// it from theirs; and their records do arrive, because they are in contact.
func (lg *linkGraph) walk(from incarnation, about int, follow func(from, to incarnation) bool) map[incarnation]bool {
	reached := make(map[incarnation]bool, about)
	reached[from] = true
	for queue := []incarnation{from}; len(queue) > 0; queue = queue[1:] {
		for _, link := range lg.record(queue[0]).GetLinks() {
			if next := incarnationOf(link); !reached[next] && follow(queue[0], next) {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	return reached
}

// regions gives the region of each node in contact, by id.
func (lg *linkGraph) regions() map[string]string {
	regions := make(map[string]string, len(lg.contact))
	for p := range lg.contact {
		regions[p.id] = lg.nodes[p.id].Region
	}
	return regions
}

func (lg *linkGraph) collectAddresses() map[string]bool {
	addresses := make(map[string]bool, len(lg.contact))
	for p := range lg.contact {
		if node := lg.record(p); node != nil {
			addresses[node.GetAddress()] = true
		}
	}
	return addresses
}

// regionComponent returns the nodes that p reaches by links within its region, leaving out
// nodes that are stopping.
func (lg *linkGraph) regionComponent(p incarnation) map[incarnation]bool {
	region := lg.record(p).GetRegion()
	return lg.walk(p, 0, func(_, to incarnation) bool { return lg.record(to).GetRegion() == region && lg.stays(to) })
}

// lists reports whether a's record has a link to b.
func (lg *linkGraph) lists(a, b incarnation) bool { return hasLink(lg.record(a), b) }

func hasLink(node *peerv1.Node, to incarnation) bool {
	for _, link := range node.GetLinks() {
		if incarnationOf(link) == to {
			return true
		}
	}
	return false
}

// degree counts p's links within its region.
func (lg *linkGraph) degree(p incarnation) (links int) {
	node := lg.record(p)
	for _, link := range node.GetLinks() {
		if lg.nodes[link.GetId()].Region == node.GetRegion() {
			links++
		}
	}
	return links
}
