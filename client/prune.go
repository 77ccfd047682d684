package client

import (
	"context"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Prune removes, on every node, the dead nodes of the node's namespace and their instances,
// and lists them. The error's code is Unavailable until the node has synced, and
// FailedPrecondition while it is cut off from most of its fleet.
func (c *Client) Prune(ctx context.Context, request *a2anodev1.PruneRequest) ([]*a2anodev1.PrunedNode, error) {
	response, err := a2anodev1.NewNodesClient(c.conn).Prune(ctx, request)
	return response.GetNodes(), err
}
