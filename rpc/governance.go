package rpc

import (
	"context"
	"iter"

	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Governor is what the Governance service needs of a node, beyond its cache.
// Its errors are shown as those of [Node] are.
type Governor interface {
	// Revoke takes in a revocation, and returns once a node that is not revoked
	// has stored it.
	Revoke(ctx context.Context, revocation *peerv1.SignedRecord) error
	// Ledger describes the ledger and its voters.
	Ledger(ctx context.Context) (*a2anodev1.Ledger, error)
	// DraftCharter words a change to the ledger, for the root to sign.
	DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error)
	// EnactCharter puts a charter that the root has signed into effect.
	EnactCharter(ctx context.Context, charter *peerv1.SignedRecord) error
	// ApplyPolicy returns once the ledger has committed rules that the root has
	// signed. If another policy has taken their place, the error wraps
	// cardstore.ErrConflict.
	ApplyPolicy(ctx context.Context, rules *peerv1.SignedRecord) error
	// History yields the entries about an agent in order, or all entries if
	// agent is empty.
	History(ctx context.Context, agent string) iter.Seq2[*peerv1.Entry, error]
}

// governance is the Governance service. Its answers do not depend on how the
// caller reached the node, so gRPC serves it as it is.
type governance struct {
	a2anodev1.UnimplementedGovernanceServer
	store    *cardstore.Store
	node     Node
	governor Governor
}

func newGovernance(config Config) *governance {
	if config.Governor == nil {
		return nil
	}
	return &governance{store: config.Store, node: config.Node, governor: config.Governor}
}

func (g *governance) GetFleet(context.Context, *a2anodev1.GetFleetRequest) (*a2anodev1.Fleet, error) {
	return &a2anodev1.Fleet{Name: g.store.Fleet().Name(), Id: g.store.Fleet().ID()}, nil
}

// fromRoot admits a write, which needs no token: it must be of the kind that the
// call takes, and signed by the fleet's root.
func fromRoot[Kind any](store *cardstore.Store, signed *peerv1.SignedRecord, what string, kind func(*peerv1.Record) *Kind) (*record.Unverified, error) {
	if len(signed.GetRecord()) == 0 {
		return nil, refuse(invalid, "the request holds no %s", what)
	}
	claim, err := record.Parse(signed)
	switch {
	case err != nil:
		return nil, refuse(invalid, "cannot read the %s: %v", what, err)
	case kind(claim.Record) == nil:
		return nil, refuse(invalid, "the record is not a %s", what)
	case (record.Verifier{Fleet: store.Fleet()}).VerifyRoot(claim) != nil:
		return nil, refuse(invalid, "the %s is not signed by the root of fleet %q: sign it with that fleet's folder", what, store.Fleet().Name())
	}
	return claim, nil
}

func (g *governance) GetLedger(ctx context.Context, _ *a2anodev1.GetLedgerRequest) (*a2anodev1.Ledger, error) {
	return g.governor.Ledger(ctx)
}

func (g *governance) DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	return g.governor.DraftCharter(ctx, request)
}

func (g *governance) EnactCharter(ctx context.Context, request *a2anodev1.EnactCharterRequest) (*a2anodev1.Ledger, error) {
	claim, err := fromRoot(g.store, request.GetCharter(), "charter", (*peerv1.Record).GetCharter)
	if err != nil {
		return nil, err
	}
	if err := g.governor.EnactCharter(ctx, claim.Signed); err != nil {
		return nil, err
	}
	return g.governor.Ledger(ctx)
}

func (g *governance) History(request *a2anodev1.HistoryRequest, stream grpc.ServerStreamingServer[peerv1.Entry]) error {
	if err := checkQuery(request); err != nil {
		return err
	}
	entries, err := g.history(stream.Context(), request.GetAgent())
	if err != nil {
		return refusalOf(err)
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

func (g *governance) history(ctx context.Context, agent string) (iter.Seq2[*peerv1.Entry, error], error) {
	if agent != "" {
		namespace, name, err := record.ParseAgent(agent)
		if err != nil {
			return nil, err
		}
		agent = namespace + "/" + name
	}
	return g.governor.History(ctx, agent), nil
}

func (g *governance) GetAnchors(context.Context, *a2anodev1.GetAnchorsRequest) (*a2anodev1.Anchors, error) {
	anchors := &a2anodev1.Anchors{Root: g.store.Fleet().Certificate()}
	for _, rec := range g.store.Records(peerv1.Kind_KIND_CHECKPOINT, peerv1.Kind_KIND_CHARTER, peerv1.Kind_KIND_REVOCATION) {
		anchors.Records = append(anchors.Records, rec.Proof())
	}
	return anchors, nil
}

func affected(instances []catalog.Instance) []*a2anodev1.AffectedInstance {
	messages := make([]*a2anodev1.AffectedInstance, len(instances))
	for i, instance := range instances {
		messages[i] = &a2anodev1.AffectedInstance{
			Agent:   instance.Agent,
			Node:    instance.NodeName,
			NodeId:  instance.Node,
			Region:  instance.Region,
			Version: instance.Version,
			Digest:  instance.Digest.String(),
			Rule:    instance.HiddenBy,
		}
	}
	return messages
}

func (g *governance) view() cardstore.View { return g.store.View(cardstore.Caller{}) }
