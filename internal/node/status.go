package node

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Status describes the node and all that is wrong with it.
func (n *Node) Status() *a2anodev1.Status {
	credential, published := n.Credential(), n.publisher.Agents()
	identity := credential.Identity()
	status := &a2anodev1.Status{
		Name: n.cfg.Name, Id: n.ID(), Region: n.cfg.Region, Fleet: credential.Fleet().Name(), Namespace: identity.Namespace,
		Version: n.cfg.Version, Address: n.cfg.Advertise,
		CredentialId: identity.KeyID, CredentialExpires: timestamppb.New(identity.NotAfter),
		Counts: n.counts(len(published)), Isolated: n.store.Isolated(), Model: n.model.status(), Partners: n.partnerLinks(),
	}
	privacy := n.view().Privacy()
	status.Counts.PrivateInstances, status.Counts.SealedInstances = int32(privacy.Read), int32(privacy.CountSealed())
	for i, state := range n.sources.States() {
		source := &a2anodev1.Source{Source: state.Source, Agents: state.Agents, Healthy: state.Healthy, VisibleTo: n.cfg.Sources[i].VisibleTo}
		if state.Err != nil {
			source.Error = state.Err.Error()
		}
		status.Sources = append(status.Sources, source)
	}
	status.Problems = n.problems(status, published, privacy)
	return status
}

// Sources describes the card sources that the node has for a namespace.
func (n *Node) Sources(namespace string) (sources []explain.Source) {
	if namespace == n.Credential().Identity().Namespace {
		for _, state := range n.sources.States() {
			sources = append(sources, explain.Source{Agents: state.Agents, Err: state.Err, Refused: state.Refused})
		}
	}
	return sources
}

func (n *Node) counts(published int) *a2anodev1.Counts {
	held := n.store.Counts()
	stats := n.gossip.Stats()
	counts := &a2anodev1.Counts{
		Agents: int32(held.Agents), Instances: int32(held.Instances), Published: int32(published),
		Links: int32(stats.Links), DroppedPeers: int32(stats.Dropped),
	}
	for _, peer := range n.store.Peers() {
		counts.Peers++
		if peer.InContact {
			counts.PeersInContact++
		}
	}
	for _, refused := range n.store.Refusals() {
		counts.RefusedRecords += int32(refused)
	}
	return counts
}
