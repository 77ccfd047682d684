package rpc

import (
	"context"
	"encoding/hex"
	"slices"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// GetPolicy describes the policy in force.
func (g *Governance) GetPolicy(_ context.Context, c Caller, _ *a2anodev1.GetPolicyRequest) (*a2anodev1.Policy, error) {
	unsynced := g.service.node.Unsynced()
	switch rec := g.service.store.Policy(); {
	case rec != nil:
		return g.policyMessage(c, rec.Rules), nil
	case unsynced != nil:
		return nil, apierror.New(apierror.Unavailable, "%v", unsynced)
	}
	return &a2anodev1.Policy{}, nil
}

// PreviewPolicy says what rules would hide and restore.
func (g *Governance) PreviewPolicy(ctx context.Context, c Caller, request *a2anodev1.PreviewPolicyRequest) (*a2anodev1.PolicyPreview, error) {
	current, err := g.GetPolicy(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	hidden := affected(g.service.view(c).WouldHide(request.GetRules()))
	return &a2anodev1.PolicyPreview{
		Current: current, Hidden: hidden, Restored: without(current.GetHidden(), hidden),
		Unmatched: g.service.view(c).Unmatched(request.GetRules()),
	}, nil
}

// without returns those of all that are not among some, whatever rule hides them.
func without(all, some []*a2anodev1.AffectedInstance) []*a2anodev1.AffectedInstance {
	type key struct{ agent, node string }
	among := make(map[key]bool, len(some))
	for _, instance := range some {
		among[key{instance.GetAgent(), instance.GetNodeId()}] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(instance *a2anodev1.AffectedInstance) bool {
		return among[key{instance.GetAgent(), instance.GetNodeId()}]
	})
}

// ApplyPolicy describes the rules that it was given, and not the policy in
// force, which may be a later one already.
func (g *Governance) ApplyPolicy(ctx context.Context, c Caller, request *a2anodev1.ApplyPolicyRequest) (*a2anodev1.Policy, error) {
	rules, err := record.ParseRules(g.service.Fleet(), request.GetRules())
	if err != nil {
		return nil, err
	}
	if err := g.governor.ApplyPolicy(ctx, rules.Signed); err != nil {
		return nil, err
	}
	return g.policyMessage(c, rules), nil
}

func (g *Governance) policyMessage(c Caller, rules *record.Unverified) *a2anodev1.Policy {
	return &a2anodev1.Policy{
		Version:  rules.GetSequence(),
		Id:       hex.EncodeToString(rules.ID[:]),
		SignedAt: timestamp(rules.Time()),
		Text:     rules.GetRules().GetText(),
		Hidden:   affected(g.service.view(c).WouldHide(rules.GetRules())),
	}
}
