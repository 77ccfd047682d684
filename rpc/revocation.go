package rpc

import (
	"context"
	"math"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

func (g *governance) PreviewRevocation(_ context.Context, request *a2anodev1.PreviewRevocationRequest) (*a2anodev1.Revocation, error) {
	revocation := &peerv1.Revocation{KeyId: request.GetCredentialId(), Namespace: request.GetNamespace()}
	if (revocation.KeyId == "") == (revocation.Namespace == "") {
		return nil, refuse(invalid, "name a credential or a namespace, and not both")
	}
	if revocation.Namespace != "" {
		revocation.IssuedBefore = math.MaxInt64
	}
	if err := record.CheckRevocation(revocation); err != nil {
		return nil, refuse(invalid, "%v", err)
	}
	return g.effectOf(revocation), nil
}

func (g *governance) Revoke(ctx context.Context, request *a2anodev1.RevokeRequest) (*a2anodev1.Revocation, error) {
	claim, err := fromRoot(g.store, request.GetRevocation(), "revocation", (*peerv1.Record).GetRevocation)
	if err != nil {
		return nil, err
	}
	revocation := claim.GetRevocation()
	effect := g.effectOf(revocation) // Afterwards nothing is left to list.
	if revocation.GetNamespace() != "" {
		effect.IssuedBefore = timestamp(time.Unix(0, revocation.GetIssuedBefore()))
	}
	if err := g.governor.Revoke(ctx, claim.Signed); err != nil {
		return nil, err
	}
	return effect, nil
}

func (g *governance) effectOf(revocation *peerv1.Revocation) *a2anodev1.Revocation {
	instances, nodes := g.view().WouldRevoke(revocation)
	effect := &a2anodev1.Revocation{
		CredentialId:  revocation.GetKeyId(),
		Namespace:     revocation.GetNamespace(),
		Instances:     affected(instances),
		Nodes:         nodes,
		RevokedBefore: g.store.Record(record.RevocationKey(revocation)) != nil,
	}
	for _, instance := range effect.Instances {
		instance.Rule = "" // It goes whether or not the policy hides it.
	}
	return effect
}
