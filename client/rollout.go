package client

import (
	"context"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Rollout looks once at how far a card has spread. Until the node has synced, the
// error's code is Unavailable.
func (c *Client) Rollout(ctx context.Context, request *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	return a2anodev1.NewRolloutsClient(c.conn).GetRollout(ctx, request)
}
