package replica

import (
	"cmp"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/presence"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// saysLeft reports whether a node's latest record says that it has stopped.
func (t *Table) saysLeft(node string) bool {
	r := t.residents[peerv1.Kind_KIND_NODE][record.NodeKey(node)]
	return r != nil && r.GetNode().GetLeft()
}

// NodeLeft reports whether an instance is published, and counts as withdrawn because its node
// has left. It follows from what is held, so the two records may arrive in any order.
func (i Instance) NodeLeft(contact *presence.State) bool {
	node := i.Publisher().Node
	return record.IsPublished(i.State()) && !contact.InContact(node) && i.t.saysLeft(node)
}

// noteLeft follows the coming or going of a record, which may be one that says left.
func (t *Table) noteLeft(r *resident) {
	if !r.GetNode().GetLeft() {
		return
	}
	if t.leftChanged == nil {
		t.leftChanged = make(map[string]bool)
	}
	if t.leftChanged[r.Key.Node] = true; t.lapsed > 0 {
		t.wakeAt(t.swept) // Its lapsed instances are to be retired.
	}
}

// TakeLeftChanged returns the nodes whose records have come to say left, or ceased to, since
// the last call. The observer is not told of their agents, which may be too many for one step.
func (t *Table) TakeLeftChanged() (nodes map[string]bool) {
	nodes, t.leftChanged = t.leftChanged, nil
	return nodes
}

// InContact reports whether an instance's node vouches for it now.
func (i Instance) InContact(contact *presence.State) bool {
	node := i.Publisher().Node
	if contact.IsRetracted(i.ID()) && i.Publisher().Signer.Imported != nil {
		return false
	}
	return !i.Lapsed() && (contact.InContact(node) || contact.IsFresh(node, i.ID()) && !i.t.saysLeft(node))
}

// Standing reports whether an instance's record publishes a card, and is not retired.
func (i Instance) Standing() bool { return record.IsPublished(i.State()) && !i.Retired() }

// Nodes lists the nodes whose records are held and not retired, in no order.
func (t *Table) Nodes(contact *presence.State) (peers []record.Peer) {
	for r := range t.Residents(peerv1.Kind_KIND_NODE) {
		id, node := r.Key.Node, r.GetNode()
		peer := record.Peer{
			ID: id, Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(),
			InContact: contact.InContact(id), Self: id == contact.Self(), Forgotten: contact.Forgotten(id), Node: node,
		}
		if !peer.InContact {
			peer.LastContact = time.UnixMilli(cmp.Or(contact.LastContact(id), r.GetSignedAt()))
		}
		peers = append(peers, peer)
	}
	return peers
}

// Lost lists, by id, the nodes out of contact that have a node record or a standing instance.
func (t *Table) Lost(contact *presence.State) []presence.Lost {
	var lost []presence.Lost
	places := make(map[string]int)
	for r := range t.Residents(peerv1.Kind_KIND_NODE) {
		if !contact.InContact(r.Key.Node) {
			places[r.Key.Node] = len(lost)
			lost = append(lost, presence.Lost{ID: r.Key.Node, Node: r.GetNode(), SignedAt: r.GetSignedAt()})
		}
	}
	for i := range t.InstancesBy(func(p *Publisher) bool { return !contact.InContact(p.Node) }) {
		if !i.Standing() {
			continue
		}
		node := i.Publisher().Node
		at, listed := places[node]
		if !listed {
			at, places[node], lost = len(lost), len(lost), append(lost, presence.Lost{ID: node})
		}
		lost[at].SignedAt = max(lost[at].SignedAt, i.SignedAt())
	}
	slices.SortFunc(lost, func(a, b presence.Lost) int { return cmp.Compare(a.ID, b.ID) })
	return lost
}

// PlanReview decides which dead nodes to forget, for [presence.State.ApplyReview]. hidden
// reports whether lookups skip an instance for its card, as under a policy: such a one
// replaces only its like.
func (t *Table) PlanReview(contact *presence.State, now time.Time, hidden func(Instance) bool) presence.Review {
	type replicas struct{ live, visible bool }
	known := make(map[AgentID]replicas)
	replicasOf := func(agent AgentID) replicas {
		r, ok := known[agent]
		if ok {
			return r
		}
		for i := range t.InstancesOf(agent) {
			if i.State() == peerv1.Instance_STATE_UP && i.Stored() && i.InContact(contact) {
				r = replicas{true, r.visible || !hidden(i)}
			}
		}
		known[agent] = r
		return r
	}
	return contact.PlanReview(t.Lost(contact), now, func(dead map[string]bool) map[string]bool {
		needed := make(map[string]bool)
		for i := range t.InstancesBy(func(p *Publisher) bool { return dead[p.Node] }) {
			if r := replicasOf(i.AgentID()); i.Standing() && !i.Sealed() && !r.visible && (!r.live || !hidden(i)) {
				needed[i.Publisher().Node] = true
			}
		}
		return needed
	})
}
