package rpc

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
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
	if err := g.checkBlocks(request.GetRules()); err != nil {
		return nil, err
	}
	hidden := affected(g.service.view(c).WouldHide(request.GetRules()))
	preview := &a2anodev1.PolicyPreview{Current: current, Hidden: hidden, Restored: without(current.GetHidden(), hidden)}
	preview.Unmatched, preview.UnreadableHandles = g.service.view(c).Unmatched(request.GetRules())
	for _, peer := range g.service.view(c).Peers() {
		if record.Blocks(request.GetRules(), record.NamespaceOf(peer.ID)) {
			preview.BlockedNodes = append(preview.BlockedNodes, peer.String())
		}
	}
	return preview, nil
}

// checkBlocks refuses a block that names a private agent, and a new one of a namespace that would cut off a voter, or that some node would not enforce.
// An older node that is itself blocked is no obstacle.
func (g *Governance) checkBlocks(rules *peerv1.Rules) error {
	store := g.service.store
	if err := store.View(cardstore.Caller{}).CheckNamesNoPrivateAgent(rules); err != nil {
		return err
	}
	current := record.RulesIn(store.Policy())
	added := slices.DeleteFunc(record.BlockedNamespaces(rules), func(namespace string) bool { return record.Blocks(current, namespace) })
	if len(added) == 0 {
		return nil
	}
	var removed, older []string
	if charter := store.Charter(); charter != nil {
		removed = charter.GetCharter().GetRemoved()
	}
	for _, peer := range store.Nodes() {
		switch namespace := record.NamespaceOf(peer.ID); {
		case peer.Node.GetVoter() && slices.Contains(added, namespace) && !slices.Contains(removed, peer.ID):
			return apierror.New(apierror.Conflict, "cannot block namespace %s: its node %s is a voter, and it takes the voters to lift a block\n"+
				"  first run `a2a-node ledger remove %s`", namespace, peer, peer.ID)
		case peer.IsOlder() && !record.Blocks(rules, namespace):
			older = append(older, peer.String())
		}
	}
	if slices.Sort(older); len(older) > 0 {
		return apierror.New(apierror.Conflict, "cannot block a namespace while these nodes run an older release, which would let it in: %s\n"+
			"  upgrade them first, or use `a2a-node revoke --namespace`", strings.Join(older, ", "))
	}
	return nil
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
	if err := g.checkBlocks(rules.GetRules()); err != nil {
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
