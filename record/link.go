package record

import (
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Protocol is what this version supports, as [peerv1.Node] numbers it.
const Protocol = 1

// ListingSuffices reports whether a link counts though only one end lists it. listed is the
// version in that listing, and current the one in the other end's record.
//
// A node gives a peer its version with the promise that later records list the link while it
// lasts. So one record makes a link, and a later one from either end that leaves it out
// ends it. A dead node's record goes on listing its peers, but theirs overrule it.
func ListingSuffices(listed, current uint32) bool { return listed != 0 && listed == current }

// IsOpening reports whether a node record is the one signed at a start. Another follows as soon as
// the node has a link.
func IsOpening(node *peerv1.Node) bool { return node.GetLinksVersion() == 1 }

// Links returns, for each node, the ids of those that it has a link to, in order.
func Links(peers []Peer) map[string][]string {
	nodes := make(map[string]*peerv1.Node, len(peers))
	for _, peer := range peers {
		nodes[peer.ID] = peer.Node
	}
	links := make(map[string][]string, len(peers))
	for id, node := range nodes {
		for _, link := range node.GetLinks() {
			other := nodes[link.GetId()]
			listsBack := func(back *peerv1.Neighbour) bool { return back.GetId() == id && back.GetStart() == node.GetStart() }
			switch {
			case other == nil || other.GetStart() != link.GetStart():
			case slices.ContainsFunc(other.GetLinks(), listsBack):
				links[id] = append(links[id], link.GetId())
			case ListingSuffices(link.GetVersion(), other.GetLinksVersion()):
				links[id], links[link.GetId()] = append(links[id], link.GetId()), append(links[link.GetId()], id)
			}
		}
	}
	for _, ids := range links {
		slices.Sort(ids)
	}
	return links
}
