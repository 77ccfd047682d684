package publisher

import (
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// selfRecord is what the node means to say of itself. The record does not wait
// for the disk: it is worth nothing after a restart, and a node that meets a lost
// one jumps past it.
type selfRecord struct {
	sync.Mutex
	announced *peerv1.Node
	left      bool
	// strikes counts how often records of the start rival have replaced ours.
	rival   uint64
	strikes int
	struck  record.ID // the last record counted
}

// strike counts a record of another start, once however often replacing it fails.
func (s *selfRecord) strike(held *record.Verified) {
	if start := held.GetNode().GetStart(); start != s.rival {
		s.rival, s.strikes = start, 0
	}
	if held.ID != s.struck {
		s.struck = held.ID
		s.strikes++
	}
}

// Node describes this node, without its links.
func (p *Publisher) Node() *peerv1.Node {
	return &peerv1.Node{Id: p.ID(), Start: p.start, Name: p.cfg.Name, Region: p.cfg.Region, Address: p.cfg.Address, Voter: p.cfg.Voter}
}

// Announce publishes the node's live links, and whether it can be dialled, is joining or is leaving.
func (p *Publisher) Announce(own *peerv1.Node) {
	p.self.Lock()
	p.self.announced = own
	p.self.Unlock()
	if p.canSign() == nil && p.settleSelf() != nil {
		p.wake()
	}
}

func (p *Publisher) leaveSelf() error {
	p.self.Lock()
	p.self.left = true
	p.self.Unlock()
	return p.settleSelf()
}

func (p *Publisher) forgetStrikes() {
	p.self.Lock()
	defer p.self.Unlock()
	p.self.strikes = 0
}

func (p *Publisher) settleSelf() error {
	p.self.Lock()
	defer p.self.Unlock()
	node := p.Node()
	said := p.self.announced
	node.Links, node.Reachable, node.Leaving, node.Joining = said.GetLinks(), said.GetReachable(), said.GetLeaving(), said.GetJoining()
	if p.self.left {
		node = departure(node)
	}

	held := p.store.Record(record.NodeKey(node.GetId()))
	if held != nil && proto.Equal(held.GetNode(), node) && !p.needsSigning(held) {
		return nil
	}
	if held != nil && held.GetNode().GetStart() != p.start {
		if p.self.strike(held); p.self.strikes > maxStrikes {
			return fmt.Errorf("%w: another running node has a copy of this data folder", errNeedsNewID)
		}
	}
	batch := p.newBatch()
	batch.addNode(node, held)
	return batch.admit()
}

// departure is the record of a node that has stopped on purpose.
func departure(node *peerv1.Node) *peerv1.Node {
	return &peerv1.Node{
		Id: node.GetId(), Start: node.GetStart(), Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(), Voter: node.GetVoter(), Left: true,
	}
}
