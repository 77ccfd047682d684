package node

import (
	"fmt"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

var errAwaitingKeys = fault.Errorf(fault.ErrPartial, "this node has not yet synced with its fleet: it is waiting for the keys of private cards")

// keyHolder is the node as an [exchange.Self].
type keyHolder struct{ *Node }

func (n keyHolder) Joined() bool { return n.gossip != nil && n.gossip.Ready() }

func (n keyHolder) SignAndAdmit(r *peerv1.Record) error { return n.publisher.SignAndAdmit(r) }

func (n keyHolder) KeysChanged() { n.publisher.Wake() }

func (n *Node) privacyProblems(privacy catalog.Privacy) (problems []string) {
	overdue := make(map[string]bool)
	for group := range privacy.Sealed {
		if group.AwaitsKey && n.keys.IsOverdue(group.Key) {
			overdue[fmt.Sprintf("%s (visible to %s)", group.Namespace, group.Key.Audience)] = true
		}
	}
	if len(overdue) > 0 {
		problems = append(problems, fmt.Sprintf("this node has not been given the keys of private agents of %s, and so does not serve them; "+
			"check that another node of that audience runs this release and is in contact", listFirst(slices.Sorted(maps.Keys(overdue)))))
	}
	if agents := privacy.PartlyPublic; len(agents) > 0 {
		problems = append(problems, fmt.Sprintf("the whole fleet can read %s, since some instances are private and others public; "+
			"`a2a-node get` lists them; give every replica the same visible-to", listFirst(agents)))
	}
	return problems
}
