package publisher

import (
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// PublishGateway tells the fleet how this node is linked to a partner, unless the record that is held says so
// already. It fills in the node, in a copy. Calls for one partner must not overlap.
func (p *Publisher) PublishGateway(gateway *peerv1.Gateway) (signed bool, _ error) {
	if err := p.canSign(); err != nil {
		return false, err
	}
	gateway = proto.CloneOf(gateway)
	gateway.Node, gateway.Start = p.ID(), p.bootID
	batch := p.newBatch()
	held := p.store.Record(record.GatewayKey(gateway.GetNode(), gateway.GetPartner()))
	next := record.NextGateway(gateway, held, batch.now)
	if held != nil && proto.Equal(held.GetGateway(), gateway) && !p.needsSigning(held) {
		return false, nil
	}
	batch.add(next, held)
	return true, batch.admit()
}
