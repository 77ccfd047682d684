package gossip

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A layout is node records by id. A node's region is the first letter of its id.
type layout map[string]*peerv1.Node

// list has a list b, which need not list a.
func (m layout) list(a, b string) {
	for _, id := range []string{a, b} {
		if m[id] == nil {
			m[id] = &peerv1.Node{Id: id, Start: 1, Region: id[:1]}
		}
	}
	m[a].Links = append(m[a].Links, &peerv1.Neighbour{Id: b, Start: 1})
}

func (m layout) link(pairs ...string) layout {
	for _, pair := range pairs {
		a, b, _ := strings.Cut(pair, "-")
		m.list(a, b)
		m.list(b, a)
	}
	return m
}

func (m layout) treeAt(self, root string) tree {
	var peers []record.Peer
	for id, node := range m {
		peers = append(peers, record.Peer{ID: id, Region: node.GetRegion(), Node: node})
	}
	return newNumberedGraph(newLinkGraph(m[self], peers)).tree(root)
}

// senders gives the nodes that each, by its own tree, deliver to a node.
func (m layout) senders(root, to string) (ids []string) {
	for _, link := range m[to].GetLinks() {
		if m.treeAt(link.GetId(), root).role(incarnationOf(m[to])) == roleParent {
			ids = append(ids, link.GetId())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

func TestNodesAgreeOnATreeThatReachesEachOnce(t *testing.T) {
	for seed := range uint64(20) {
		random, m := rand.New(rand.NewPCG(seed, 0)), layout{}
		ids := []string{"a0"}
		for i := 1; i < 30; i++ {
			id := fmt.Sprintf("%c%d", 'a'+random.IntN(3), i)
			for range 1 + random.IntN(3) {
				m.link(id + "-" + ids[random.IntN(len(ids))])
			}
			ids = append(ids, id)
		}
		root := ids[random.IntN(len(ids))]
		for _, id := range ids {
			for at, hops := id, 0; at != root; hops++ {
				senders := m.senders(root, at)
				if len(senders) != 1 || hops > len(ids) {
					t.Fatalf("seed %d: %d hops up from %s, %s hears of %s from %v", seed, hops, id, at, root, senders)
				}
				at = senders[0]
			}
		}
	}
}

func TestTreeTakesNoShortCutThroughAnotherRegion(t *testing.T) {
	m := layout{}.link("a1-a2", "a2-a3", "a3-a4", "a1-b1", "b1-a4", "a4-c1", "b1-c1", "c1-d1")
	for to, want := range map[string]string{"a4": "a3", "b1": "a1", "c1": "a4", "d1": "c1"} {
		if got := m.senders("a1", to); !slices.Equal(got, []string{want}) {
			t.Errorf("%s hears from %v, want %s", to, got, want)
		}
	}
}

func TestTreeSaysNothingOfWhatItCannotBeSureOf(t *testing.T) {
	m := layout{}.link("a1-a2", "a2-a3")
	m.list("a2", "a4")
	for name, got := range map[string]treeRole{
		"a link that one end lists": m.treeAt("a2", "a1").role(incarnation{"a4", 1}),
		"a peer that has restarted": m.treeAt("a2", "a1").role(incarnation{"a3", 2}),
		"an unknown root":           m.treeAt("a2", "a9").role(incarnation{"a3", 1}),
	} {
		if got != roleUnknown {
			t.Errorf("%s: the role is %d", name, got)
		}
	}
}
