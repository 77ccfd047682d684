package node

import (
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

var errAwaitingKeys = fault.Errorf(fault.ErrPartial, "this node has not yet synced with its fleet: it is waiting for the keys of private cards")

// keyHolder is the node as an [exchange.Self].
type keyHolder struct{ *Node }

func (n keyHolder) Joined() bool { return n.gossip != nil && n.gossip.Ready() }

func (n keyHolder) SignAndAdmit(r *peerv1.Record) error { return n.publisher.SignAndAdmit(r) }

func (n keyHolder) KeysChanged() { n.publisher.Wake() }
