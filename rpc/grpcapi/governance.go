package grpcapi

import (
	"context"

	"google.golang.org/grpc"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// governance is the Governance service.
type governance struct {
	a2anodev1.UnimplementedGovernanceServer
	service *rpc.Governance
}

func (g *governance) GetFleet(ctx context.Context, request *a2anodev1.GetFleetRequest) (*a2anodev1.Fleet, error) {
	return g.service.GetFleet(ctx, callerOf(ctx), request)
}

func (g *governance) PreviewRevocation(ctx context.Context, request *a2anodev1.PreviewRevocationRequest) (*a2anodev1.Revocation, error) {
	return g.service.PreviewRevocation(ctx, callerOf(ctx), request)
}

func (g *governance) Revoke(ctx context.Context, request *a2anodev1.RevokeRequest) (*a2anodev1.Revocation, error) {
	return g.service.Revoke(ctx, callerOf(ctx), request)
}

func (g *governance) PreviewRoot(ctx context.Context, request *a2anodev1.PreviewRootRequest) (*a2anodev1.RootPreview, error) {
	return g.service.PreviewRoot(ctx, callerOf(ctx), request)
}

func (g *governance) UpdateRoot(ctx context.Context, request *a2anodev1.UpdateRootRequest) (*a2anodev1.RootUpdate, error) {
	return g.service.UpdateRoot(ctx, callerOf(ctx), request)
}

func (g *governance) ListPartners(ctx context.Context, request *a2anodev1.ListPartnersRequest) (*a2anodev1.Partners, error) {
	return g.service.ListPartners(ctx, callerOf(ctx), request)
}

func (g *governance) UpdatePartner(ctx context.Context, request *a2anodev1.UpdatePartnerRequest) (*a2anodev1.Partner, error) {
	return g.service.UpdatePartner(ctx, callerOf(ctx), request)
}

func (g *governance) GetPolicy(ctx context.Context, request *a2anodev1.GetPolicyRequest) (*a2anodev1.Policy, error) {
	return g.service.GetPolicy(ctx, callerOf(ctx), request)
}

func (g *governance) PreviewPolicy(ctx context.Context, request *a2anodev1.PreviewPolicyRequest) (*a2anodev1.PolicyPreview, error) {
	return g.service.PreviewPolicy(ctx, callerOf(ctx), request)
}

func (g *governance) ApplyPolicy(ctx context.Context, request *a2anodev1.ApplyPolicyRequest) (*a2anodev1.Policy, error) {
	return g.service.ApplyPolicy(ctx, callerOf(ctx), request)
}

func (g *governance) GetLedger(ctx context.Context, request *a2anodev1.GetLedgerRequest) (*a2anodev1.Ledger, error) {
	return g.service.GetLedger(ctx, callerOf(ctx), request)
}

func (g *governance) DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	return g.service.DraftCharter(ctx, callerOf(ctx), request)
}

func (g *governance) EnactCharter(ctx context.Context, request *a2anodev1.EnactCharterRequest) (*a2anodev1.Ledger, error) {
	return g.service.EnactCharter(ctx, callerOf(ctx), request)
}

func (g *governance) GetAnchors(ctx context.Context, request *a2anodev1.GetAnchorsRequest) (*a2anodev1.Anchors, error) {
	return g.service.GetAnchors(ctx, callerOf(ctx), request)
}

func (g *governance) History(request *a2anodev1.HistoryRequest, stream grpc.ServerStreamingServer[peerv1.Entry]) error {
	entries, err := g.service.History(stream.Context(), callerOf(stream.Context()), request.GetAgent())
	if err != nil {
		return apierror.From(err)
	}
	for entry, err := range entries {
		if err != nil {
			return streamError(err)
		}
		if err := stream.Send(entry); err != nil {
			return err
		}
	}
	return nil
}
