package rpc

import (
	"context"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/rollout"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// Surveyor is what the Rollouts service needs of a node. Its errors are shown as
// those of [Node] are.
type Surveyor interface {
	// Rollout says whether the view meets the goal or, with everywhere, all
	// nodes in contact do. Only the regions that it skips may then be out of contact.
	Rollout(ctx context.Context, view cardstore.View, goal rollout.Goal, everywhere bool) (*a2anodev1.Rollout, error)
}

// GetRollout says whether nodes serve the version or digest that a request names.
func (s *Service) GetRollout(ctx context.Context, c Caller, request *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	switch {
	case s.surveyor == nil:
		return nil, apierror.New(apierror.NotFound, "this server does not follow rollouts")
	case len(request.ProtoReflect().GetUnknown()) > 0:
		return nil, errUnknownField
	case len(request.GetSkipRegions()) > 0 && !request.GetEverywhere():
		return nil, apierror.New(apierror.Invalid, "only a check of every node can skip a region: ask for everywhere too")
	}
	goal, err := rollout.ParseGoal(request.GetAgent(), request.GetDigest(), request.GetVersion(), request.GetSkipRegions()...)
	if err != nil {
		return nil, err
	}
	return s.surveyor.Rollout(ctx, s.view(c), goal, request.GetEverywhere())
}
