package rpc

import (
	"context"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/signing"
)

// ListPartners describes the partners. A node that has not synced cannot tell.
func (g *Governance) ListPartners(_ context.Context, c Caller, _ *a2anodev1.ListPartnersRequest) (*a2anodev1.Partners, error) {
	if err := g.service.node.Unsynced(); err != nil {
		return nil, apierror.New(apierror.Unavailable, "%v", err)
	}
	list := &a2anodev1.Partners{OlderNodes: g.previewRoot(c, nil).GetOlderNodes()}
	for _, state := range g.service.view(c).Partners() {
		if state.InForce {
			list.Partners = append(list.Partners, g.partnerMessage(state))
		}
	}
	return list, nil
}

// UpdatePartner takes in the root's record of a partner.
func (g *Governance) UpdatePartner(ctx context.Context, c Caller, request *a2anodev1.UpdatePartnerRequest) (*a2anodev1.Partner, error) {
	signed, err := record.ParsePartner(g.service.Fleet(), request.GetPartner())
	if err != nil {
		return nil, err
	}
	if err := checkKeepsName(signed.GetPartner(), g.service.view(c).Partners()); err != nil {
		return nil, err
	}
	if err := g.governor.Submit(ctx, signed.Signed); err != nil {
		return nil, err
	}
	states := g.service.view(c).Partners()
	i := slices.IndexFunc(states, func(state *cardstore.PartnerState) bool { return state.Record.ID == signed.ID })
	if i < 0 {
		return nil, apierror.New(apierror.Conflict, "the fleet has a later record of partner %s, which stands\n  read it with `a2a-node partner list`, and sign again", signed.Key.Name)
	}
	if !states[i].InForce && !signed.GetPartner().GetRemoved() {
		return nil, apierror.New(apierror.Conflict, "the fleet has the root of partner %s under another name too, which stands\n  remove one of the two", signed.Key.Name)
	}
	return g.partnerMessage(states[i]), nil
}

// checkKeepsName refuses a second name for a fleet. A change that was signed offline may not know of the first.
func checkKeepsName(p *peerv1.Partner, states []*cardstore.PartnerState) error {
	theirs, err := signing.ParseFleet(p.GetRoot())
	if err != nil || p.GetRemoved() {
		return err
	}
	var names []string
	for _, state := range states {
		if state.Record.Partner.Fleet.ID() == theirs.ID() {
			names = append(names, state.Record.Partner.Name)
		}
	}
	if len(names) > 0 && !slices.Contains(names, p.GetName()) {
		return record.RefuseRenaming(names[0])
	}
	return nil
}

func (g *Governance) partnerMessage(state *cardstore.PartnerState) *a2anodev1.Partner {
	p := state.Record.Partner
	message := &a2anodev1.Partner{
		Name: p.Name, Fleet: &a2anodev1.Fleet{Name: p.Fleet.Name(), Id: p.Fleet.ID()}, Exports: p.Exports, Allow: state.Record.GetPartner().GetAllow(),
		Offers: state.Offers, ImportedAgents: int32(state.Agents), SignedAt: timestamp(state.Record.Time()), Removed: p.Removed,
	}
	if state.Suspended != nil {
		message.Suspended = state.Suspended.Error()
	}
	exported := make(map[string]bool)
	for _, i := range g.service.store.PublicInstances(p.Exports.Covers) {
		if i.Published && !i.Hidden {
			exported[record.NamespaceOf(i.Key.Node)+"/"+i.Key.Name] = true
		}
	}
	message.ExportedAgents = int32(len(exported))
	for agent := range maps.Clone(exported) {
		exported[record.NamespaceOf(agent)+"/*"] = true
	}
	message.IdleExports = slices.DeleteFunc(slices.Clone(p.Exports), func(export string) bool { return exported[export] })
	for _, gateway := range state.Gateways {
		message.Gateways = append(message.Gateways, &a2anodev1.PartnerGateway{Node: gateway.NodeName, NodeId: gateway.Node, Linked: gateway.Linked})
	}
	return message
}
