package rpc

import (
	"context"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// PreviewRoot says whom a change of root would affect. A node that has not synced cannot tell.
func (g *Governance) PreviewRoot(_ context.Context, c Caller, request *a2anodev1.PreviewRootRequest) (*a2anodev1.RootPreview, error) {
	if err := g.service.node.Unsynced(); err != nil {
		return nil, apierror.New(apierror.Unavailable, "%v", err)
	}
	return g.previewRoot(c, request.GetRoot()), nil
}

// UpdateRoot takes in a rotation or a retirement.
func (g *Governance) UpdateRoot(ctx context.Context, c Caller, request *a2anodev1.UpdateRootRequest) (*a2anodev1.RootUpdate, error) {
	root, err := record.ParseRoot(g.service.Fleet(), request.GetRoot())
	if err != nil {
		return nil, err
	}
	effect := g.previewRoot(c, root.GetRoot()) // Afterwards nothing is left to list.
	if err := g.governor.Submit(ctx, root.Signed); err != nil {
		return nil, err
	}
	if held := g.service.store.Record(record.RootKey()); held == nil || held.ID != root.ID {
		return nil, apierror.New(apierror.Conflict, "the fleet has another change of root, which replaces that one\n  use the fleet's folder that made it")
	}
	return &a2anodev1.RootUpdate{CutOff: effect.GetDependentNodes()}, nil
}

func (g *Governance) previewRoot(c Caller, root *peerv1.Root) *a2anodev1.RootPreview {
	preview, view := new(a2anodev1.RootPreview), g.service.view(c)
	if held := g.service.store.Record(record.RootKey()); held != nil {
		preview.Current = held.Signed
	}
	dependent := view.WouldRetire(record.Retirement{Root: root})
	for _, peer := range view.Peers() {
		if peer.IsOlder() {
			preview.OlderNodes = append(preview.OlderNodes, peer.String())
		}
		if dependent[peer.ID] && peer.InContact {
			preview.DependentNodes = append(preview.DependentNodes, peer.String())
		} else if dependent[peer.ID] {
			preview.AbsentNodes = append(preview.AbsentNodes, peer.String())
		}
	}
	return preview
}
