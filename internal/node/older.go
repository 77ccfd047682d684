package node

import (
	"fmt"

	"github.com/a2a-node/a2a-node/record"
)

// olderPeers names the nodes in contact that run the first release.
func (n *Node) olderPeers() (names []string) {
	for _, peer := range n.store.Peers() {
		if peer.IsOlder() {
			names = append(names, peer.String())
		}
	}
	return names
}

// olderNodeProblems names the nodes that have come into contact since the fleet began to use what they do not know.
func (n *Node) olderNodeProblems() (problems []string) {
	rotated, blocks := n.store.Record(record.RootKey()) != nil, len(record.BlockedNamespaces(record.RulesIn(n.store.Policy()))) > 0
	if !rotated && !blocks {
		return nil
	}
	older := n.olderPeers()
	if rotated && len(older) > 0 {
		problems = append(problems, fmt.Sprintf("these nodes run an older release that knows only the first root, and miss the cards, revocations and policy under the new one: %s; upgrade them", listFirst(older)))
	}
	if blocks && len(older) > 0 {
		problems = append(problems, fmt.Sprintf("these nodes run an older release that lets in the namespaces which the policy blocks: %s; upgrade them", listFirst(older)))
	}
	return problems
}

// scopedIssuerProblems names the nodes that refuse what this issuer certifies.
func (n *Node) scopedIssuerProblems() []string {
	if issuer := n.enrolment.issuer; issuer == nil || !issuer.Authority().Scoped {
		return nil
	}
	var names []string
	for _, peer := range n.store.Peers() {
		if peer.InContact && peer.Node != nil && peer.Node.GetProtocol() == 0 {
			names = append(names, peer.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("nodes of an older release cannot see the nodes that this issuer enrols, or their agents; upgrade %s", listFirst(names))}
}
