package node

import (
	"context"
	"time"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A revocation waits this long, and looks this often, for a node that is still joining.
const joinTimeout, joinPoll = 3 * time.Second, 20 * time.Millisecond

// confirmTimeout is how long a revocation waits for a peer to have it.
const confirmTimeout = 2 * time.Second

// Submit takes in a revocation, or a change of root or of a partner, that the root has signed. It returns
// once a node of the fleet that is not revoked has stored it.
func (n *Node) Submit(ctx context.Context, signed *peerv1.SignedRecord) error {
	revocation, err := record.Parse(signed)
	if err != nil {
		return err
	}
	if !revocation.MayRevoke() && revocation.GetPartner() == nil {
		return fault.Errorf(fault.ErrInvalid, "that is not a revocation: make one with `a2a-node revoke --out FILE`")
	}
	what := "revocation"
	if revocation.GetRoot() != nil {
		what = "change of root"
	} else if revocation.GetPartner() != nil {
		what = "change of partner"
	}
	n.awaitFirstSync(ctx)
	// Admitted and not committed, so that it acts even on a full disk.
	if _, err := n.store.Admit([]*record.Unverified{revocation}, nil, record.Origin{}); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	stored := n.store.Flush() == nil
	switch unsynced := n.Unsynced(); {
	case unsynced != nil:
		return fault.Errorf(fault.ErrUnavailable, "the %s has not reached the fleet: %w\n"+
			"  submit it again through a node that has joined", what, unsynced)
	case n.store.RevocationOf(n.Credential().Identity()) != nil:
		if n.gossip.AwaitRevocation(ctx, revocation.ID) != nil {
			return fault.Errorf(fault.ErrUnavailable, "this node is revoked, and no node that is not has confirmed the %s\n"+
				"  submit it again through another node", what)
		}
	case n.gossip.Flush(ctx) != nil && !stored:
		return fault.Errorf(fault.ErrStorage, "this node cannot store the %s, and no peer has confirmed it\n"+
			"  submit it again through another node", what)
	}
	return nil
}

// awaitFirstSync waits up to joinTimeout, so that a node that has just started does not
// refuse a revocation.
func (n *Node) awaitFirstSync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	for n.Unsynced() != nil && ctx.Err() == nil {
		sleep.For(ctx, joinPoll)
	}
}
