package publisher

import (
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// selfRecord is the desired state of the node's own record. The record does not wait for
// the disk: it is worth nothing after a restart, and a node that receives one that it has
// lost signs a higher sequence number.
type selfRecord struct {
	sync.Mutex
	announced *peerv1.Node
	left      bool
	// idConflicts counts how often records with otherBootID have replaced this node's.
	otherBootID  uint64
	idConflicts  int
	lastConflict record.ID // the last record counted
}

// countIDConflict counts a record with another boot id, once however often replacing it
// fails.
func (s *selfRecord) countIDConflict(held *record.Verified) {
	if start := held.GetNode().GetStart(); start != s.otherBootID {
		s.otherBootID, s.idConflicts = start, 0
	}
	if held.ID != s.lastConflict {
		s.lastConflict = held.ID
		s.idConflicts++
	}
}

// Node describes this node, without its links.
func (p *Publisher) Node() *peerv1.Node {
	node := &peerv1.Node{Id: p.ID(), Start: p.bootID, Name: p.cfg.Name, Region: p.cfg.Region, Address: p.cfg.Address, Voter: p.cfg.Voter, Protocol: record.Protocol}
	if p.cfg.Issuer != nil {
		node.Issuer = p.cfg.Issuer()
	}
	return node
}

// Announce publishes the node's live links, and whether it can be dialled or is joining.
func (p *Publisher) Announce(own *peerv1.Node) {
	p.self.Lock()
	p.self.announced = own
	p.self.Unlock()
	if p.canSign() != nil {
		return
	}
	if err := p.reconcileSelf(); err != nil {
		p.Wake()
	}
}

func (p *Publisher) leaveSelf() error {
	p.self.Lock()
	p.self.left = true
	p.self.Unlock()
	return p.reconcileSelf()
}

func (p *Publisher) resetIDConflicts() {
	p.self.Lock()
	defer p.self.Unlock()
	p.self.idConflicts = 0
}

func (p *Publisher) reconcileSelf() error {
	p.self.Lock()
	defer p.self.Unlock()
	node := p.Node()
	node.GrantKey = p.cfg.Keys.GrantKey()
	stated := p.self.announced
	node.Links, node.LinksVersion, node.Reachable, node.Joining = stated.GetLinks(), stated.GetLinksVersion(), stated.GetReachable(), stated.GetJoining()
	if p.self.left {
		node = departure(node)
	}

	held := p.store.Record(record.NodeKey(node.GetId()))
	if held != nil && proto.Equal(held.GetNode(), node) && !p.needsSigning(held) {
		return nil
	}
	if held != nil && held.GetNode().GetStart() != p.bootID {
		p.self.countIDConflict(held)
		if p.self.idConflicts > maxIDConflicts {
			return fmt.Errorf("%w: another running node has a copy of this data folder", errNeedsNewID)
		}
	}
	batch := p.newBatch()
	batch.addNode(node, held)
	return batch.admit()
}

// departure is the record of a node that has stopped on purpose. An issuer's still says that it is one,
// so that its nodes wait for it and know where to ask.
func departure(node *peerv1.Node) *peerv1.Node {
	return &peerv1.Node{
		Id: node.GetId(), Start: node.GetStart(), Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(), Voter: node.GetVoter(),
		Issuer: node.GetIssuer(), Left: true,
	}
}
