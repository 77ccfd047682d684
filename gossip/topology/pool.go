package topology

import (
	"math/bits"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Pool returns the other members of this node's pool, which has at most size.
//
// A region's nodes that can be dialled are halved by the bits of their starts until each
// part is small enough. So they agree without a message, and a node that comes or goes
// affects only its own pool and the one that it would merge with.
func (g *Graph) Pool(size int) (others []*peerv1.Node) {
	self := g.member(g.self)
	if !self.GetReachable() {
		return nil
	}
	// shared is how many leading bits a member has in common with this node, or -1.
	shared := func(m member) int {
		if !m.inContact || m.older || !m.GetReachable() || m.number == g.self {
			return -1
		}
		return bits.LeadingZeros64(m.start ^ self.start)
	}
	members := g.ownRegion().members
	var sharing [65]int
	for _, m := range members {
		if n := shared(m); n >= 0 {
			sharing[n]++
		}
	}
	prefix := len(sharing)
	for count := 1; prefix > 0 && count+sharing[prefix-1] <= size; prefix-- {
		count += sharing[prefix-1]
	}
	for _, m := range members {
		if shared(m) >= prefix {
			others = append(others, m.Node)
		}
	}
	return others
}
