package rpc

import (
	"context"
	"math"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// PreviewRevocation says what a revocation would take away.
func (g *Governance) PreviewRevocation(_ context.Context, c Caller, request *a2anodev1.PreviewRevocationRequest) (*a2anodev1.Revocation, error) {
	revocation := &peerv1.Revocation{KeyId: request.GetCredentialId(), Namespace: request.GetNamespace()}
	if (revocation.KeyId == "") == (revocation.Namespace == "") {
		return nil, apierror.New(apierror.Invalid, "name a credential or a namespace, and not both")
	}
	if revocation.Namespace != "" {
		revocation.IssuedBefore = math.MaxInt64
	}
	if err := record.CheckRevocation(revocation); err != nil {
		return nil, apierror.New(apierror.Invalid, "%v", err)
	}
	return g.effectOf(c, revocation), nil
}

// Revoke takes in a revocation that the root has signed.
func (g *Governance) Revoke(ctx context.Context, c Caller, request *a2anodev1.RevokeRequest) (*a2anodev1.Revocation, error) {
	unverified, err := record.ParseRevocation(g.service.Fleet(), request.GetRevocation())
	if err != nil {
		return nil, err
	}
	revocation := unverified.GetRevocation()
	effect := g.effectOf(c, revocation) // Afterwards nothing is left to list.
	if revocation.GetNamespace() != "" {
		effect.IssuedBefore = timestamp(time.Unix(0, revocation.GetIssuedBefore()))
	}
	if err := g.governor.Submit(ctx, unverified.Signed); err != nil {
		return nil, err
	}
	return effect, nil
}

func (g *Governance) effectOf(c Caller, revocation *peerv1.Revocation) *a2anodev1.Revocation {
	instances, nodes, sealed := g.service.view(c).WouldRevoke(revocation)
	effect := &a2anodev1.Revocation{
		CredentialId:    revocation.GetKeyId(),
		Namespace:       revocation.GetNamespace(),
		Instances:       affected(instances),
		SealedInstances: int32(sealed),
		Nodes:           nodes,
		RevokedBefore:   g.service.store.Record(record.RevocationKey(revocation)) != nil,
	}
	for _, instance := range effect.Instances {
		instance.Rule = "" // It goes whether or not the policy hides it.
	}
	return effect
}
