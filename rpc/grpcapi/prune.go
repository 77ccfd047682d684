package grpcapi

import (
	"context"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
)

// nodes is the Nodes service.
type nodes struct {
	a2anodev1.UnimplementedNodesServer
	service *rpc.Service
}

func (n *nodes) Prune(ctx context.Context, request *a2anodev1.PruneRequest) (*a2anodev1.PruneResponse, error) {
	return n.service.Prune(callerOf(ctx), request)
}
