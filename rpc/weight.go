package rpc

import (
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// Weigh is the [limit.Charge] for an answer, found without encoding it.
func Weigh(answer proto.Message) int64 {
	size := 0
	switch m := answer.(type) {
	case *a2anodev1.FindResponse:
		for _, agent := range m.GetAgents() {
			size += len(agent.GetCard()) + agentOverhead
		}
	default:
		size = proto.Size(m)
	}
	return limit.Charge(int64(size))
}

// WeighPage is what Weigh gives for the page's message.
func WeighPage(page cardstore.Page) int64 {
	size := 0
	for _, match := range page.Matches {
		size += len(match.Card.Served) + agentOverhead
	}
	return limit.Charge(int64(size))
}
