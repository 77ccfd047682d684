package gossip

import (
	"maps"
	"slices"
	"strings"
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A sketch is a fleet's node records. A node's address is its id, and its region
// is what comes before a dot in that.
type sketch map[string]*peerv1.Node

// draw reads "a-b" as a link that both list, and "a>b" as one that only a does.
func draw(links string) sketch {
	s := make(sketch)
	for link := range strings.FieldsSeq(links) {
		from, to, both := strings.Cut(link, "-")
		if !both {
			from, to, _ = strings.Cut(link, ">")
		}
		s.list(from, to)
		if both {
			s.list(to, from)
		}
	}
	return s
}

func (s sketch) node(id string) *peerv1.Node {
	if s[id] == nil {
		s[id] = &peerv1.Node{Id: id, Start: 1, Address: id, Region: "home", Reachable: true}
		if region, _, ok := strings.Cut(id, "."); ok {
			s[id].Region = region
		}
	}
	return s[id]
}

func (s sketch) list(from, to string) {
	node := s.node(from)
	node.Links = append(node.Links, &peerv1.Neighbour{Id: to, Start: s.node(to).GetStart()})
}

func (s sketch) seenBy(self string) *linkGraph {
	var peers []record.Peer
	for id, node := range s {
		peers = append(peers, record.Peer{ID: id, Region: node.GetRegion(), Address: node.GetAddress(), Node: node})
	}
	return newLinkGraph(s.node(self), peers)
}

func sorted(fields []string) string { return strings.Join(slices.Sorted(slices.Values(fields)), " ") }

func contactOf(lg *linkGraph) string { return sorted(slices.Collect(maps.Keys(lg.regions()))) }

func TestContactIsWhatAChainOfLinksLeadsTo(t *testing.T) {
	for name, tc := range map[string]struct{ links, want string }{
		"alone":                          {"", "a"},
		"a chain":                        {"a-b b-c c-d", "a b c d"},
		"a ring":                         {"a-b b-c c-a", "a b c"},
		"another region":                 {"a-eu.b eu.b-eu.c", "a eu.b eu.c"},
		"a dead node lists its links":    {"a-b c>a c>b", "a b"},
		"dead nodes list each other":     {"a-b c>b c-d", "a b"},
		"one link of two to it has gone": {"a-b b-c c>a", "a b c"},
	} {
		if got := contactOf(draw(tc.links).seenBy("a")); got != tc.want {
			t.Errorf("%s: in contact with %q, want %q", name, got, tc.want)
		}
	}
}

func TestLinksOfAnotherStartLeadNowhere(t *testing.T) {
	s := draw("a-b b-c")
	s["b"].Start++
	if got := contactOf(s.seenBy("a")); got != "a b" {
		t.Errorf("in contact with %q, want a b", got)
	}
}

func TestNodeThatLeftIsOutOfContactWhileOthersStillListIt(t *testing.T) {
	s := draw("a-b b>left")
	s["left"].Left = true
	if got := contactOf(s.seenBy("a")); got != "a b" {
		t.Errorf("in contact with %q, want a b", got)
	}
}

func TestRegionComponentEndsAtTheRegionsEdge(t *testing.T) {
	lg := draw("a-b b-eu.x eu.x-c").seenBy("a")
	if got, want := lg.regionComponent(lg.self), (map[incarnation]bool{{"a", 1}: true, {"b", 1}: true}); !maps.Equal(got, want) {
		t.Errorf("the component is %v, want %v", got, want)
	}
}
