package client

import (
	"context"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Drain has the node's instances get no new calls, or get them again, and returns once the nodes in
// contact know. If the error's code is Unavailable, it may have taken effect.
func (c *Client) Drain(ctx context.Context, request *a2anodev1.DrainRequest) (*a2anodev1.DrainResponse, error) {
	return a2anodev1.NewNodesClient(c.conn).Drain(ctx, request)
}
