package publisher

import (
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Prune signs, for each node of this namespace that has been out of contact for age or more,
// what it would have signed at a clean stop. It returns once that is on disk.
//
// None of it is a user's withdrawal, so a node that was only cut off restates its agents,
// those from the API too.
func (p *Publisher) Prune(age time.Duration) ([]cardstore.DeadNode, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.canChange(); err != nil {
		return nil, err
	}
	dead, err := p.store.Dead(p.namespace(), age)
	if err != nil {
		return nil, err
	}

	b := p.newBatch()
	var pruned []cardstore.DeadNode
	for _, node := range dead {
		// One record that nothing can follow must not keep the other nodes from going.
		done := cardstore.DeadNode{ID: node.ID, LastContact: node.LastContact}
		if held := node.Node; held != nil && p.canFollow(held) {
			left := departure(held.GetNode())
			left.Voter = left.GetVoter() && b.credential.Identity().Voter // No other may say so.
			b.addNode(left, held)
			done.Node = held
		}
		for _, held := range node.Instances {
			if p.canFollow(held) {
				b.addInstance(p.withdrawal(held, peerv1.Instance_STATE_LEFT), held)
				done.Instances = append(done.Instances, held)
			}
		}
		if done.Node != nil || done.Instances != nil {
			pruned = append(pruned, done)
		}
	}
	if err := b.commit(); err != nil {
		return nil, err
	}
	return pruned, nil
}
