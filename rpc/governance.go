package rpc

import (
	"context"
	"iter"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Governor is what the Governance service needs of a node, beyond its cache.
// Its errors are shown as those of [Node] are.
type Governor interface {
	// Submit takes in a revocation, or a change of root or of a partner, and returns once a node
	// that is not revoked has stored it.
	Submit(ctx context.Context, signed *peerv1.SignedRecord) error
	// Ledger describes the ledger and its voters.
	Ledger(ctx context.Context) (*a2anodev1.Ledger, error)
	// DraftCharter words a change to the ledger, for the root to sign.
	DraftCharter(ctx context.Context, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error)
	// EnactCharter puts a charter that the root has signed into effect.
	EnactCharter(ctx context.Context, charter *peerv1.SignedRecord) error
	// ApplyPolicy returns once the ledger has committed rules that the root has
	// signed. If another policy has taken their place, the error wraps
	// fault.ErrConflict.
	ApplyPolicy(ctx context.Context, rules *peerv1.SignedRecord) error
	cardstore.Historian
}

// Governance answers the calls about revocations, the policy and the ledger.
type Governance struct {
	service  *Service
	governor Governor
}

// GetFleet names the fleet.
func (g *Governance) GetFleet(_ context.Context, _ Caller, _ *a2anodev1.GetFleetRequest) (*a2anodev1.Fleet, error) {
	return &a2anodev1.Fleet{Name: g.service.store.Fleet().Name(), Id: g.service.store.Fleet().ID()}, nil
}

// GetLedger describes the ledger and its voters.
func (g *Governance) GetLedger(ctx context.Context, _ Caller, _ *a2anodev1.GetLedgerRequest) (*a2anodev1.Ledger, error) {
	return g.governor.Ledger(ctx)
}

// DraftCharter words a change to the ledger, for the root to sign.
func (g *Governance) DraftCharter(ctx context.Context, _ Caller, request *a2anodev1.DraftCharterRequest) (*a2anodev1.CharterDraft, error) {
	return g.governor.DraftCharter(ctx, request)
}

// EnactCharter puts a charter that the root has signed into effect.
func (g *Governance) EnactCharter(ctx context.Context, _ Caller, request *a2anodev1.EnactCharterRequest) (*a2anodev1.Ledger, error) {
	unverified, err := record.ParseCharter(g.service.Fleet(), request.GetCharter())
	if err != nil {
		return nil, err
	}
	if err := g.governor.EnactCharter(ctx, unverified.Signed); err != nil {
		return nil, err
	}
	return g.governor.Ledger(ctx)
}

// History yields the entries about an agent in order, or all entries if agent is empty.
func (g *Governance) History(ctx context.Context, c Caller, agent string) (iter.Seq2[*peerv1.Entry, error], error) {
	return g.service.view(c).History(ctx, g.governor, agent)
}

// GetAnchors returns the root and the records against which a history is checked.
func (g *Governance) GetAnchors(_ context.Context, c Caller, _ *a2anodev1.GetAnchorsRequest) (*a2anodev1.Anchors, error) {
	anchors := &a2anodev1.Anchors{Root: g.service.store.Fleet().Certificate()}
	for _, rec := range g.service.view(c).Anchors() {
		anchors.Records = append(anchors.Records, rec.Proof())
	}
	for _, state := range g.service.view(c).Partners() {
		anchors.Partners = append(anchors.Partners, state.Record.Signed)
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
