package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/record"
)

// A roster is the nodes that offer to vote, by id, as gossip tells of them. Only the Raft
// group knows which of them are members.
type roster map[string]record.Peer

// allNodes is all nodes, for their names: one that no longer offers to vote may still be a
// Raft member.
func (l *Ledger) allNodes() roster {
	nodes := make(roster)
	for _, peer := range l.store.Nodes() {
		peer.InContact = peer.InContact && !peer.Node.GetLeft()
		nodes[peer.ID] = peer
	}
	return nodes
}

func (l *Ledger) roster() roster {
	voters := l.allNodes()
	maps.DeleteFunc(voters, func(_ string, peer record.Peer) bool { return !peer.Node.GetVoter() })
	return voters
}

// eligible lists the voters that are not removed: this node, then those of its
// region, then the rest.
func (r roster) eligible(removed []string, region string) (ids []string) {
	for id := range r {
		if !slices.Contains(removed, id) {
			ids = append(ids, id)
		}
	}
	distance := func(id string) int {
		switch {
		case r[id].Self:
			return 0
		case r[id].Region == region:
			return 1
		}
		return 2
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(distance(a)-distance(b), cmp.Compare(a, b)) })
	return ids
}

// split sorts ids by whether they are in contact.
func (r roster) split(ids []string) (present, absent []string) {
	for _, id := range ids {
		if r[id].InContact {
			present = append(present, id)
		} else {
			absent = append(absent, id)
		}
	}
	return present, absent
}

// names lists voters for people.
func (r roster) names(ids []string) string {
	names := slices.Clone(ids)
	for i, id := range ids {
		if peer, known := r[id]; known {
			names[i] = fmt.Sprintf("%s (%s)", peer.Name, peer.Region)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
