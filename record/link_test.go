package record_test

import (
	"slices"
	"testing"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func TestListingSufficesOnlyForTheOtherEndsCurrentVersion(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		listed, current uint32
		want            bool
	}{{3, 2, false}, {3, 3, true}, {3, 4, false}, {0, 0, false}, {0, 1, false}} {
		if got := record.ListingSuffices(c.listed, c.current); got != c.want {
			t.Errorf("ListingSuffices(%d, %d) = %t", c.listed, c.current, got)
		}
	}
}

func TestLinkCountsAtBothEndsOrAtNeither(t *testing.T) {
	t.Parallel()
	lists := func(id string, start uint64, version uint32) []*peerv1.Neighbour {
		return []*peerv1.Neighbour{{Id: id, Start: start, Version: version}}
	}
	for name, c := range map[string]struct {
		ofA, ofB []*peerv1.Neighbour
		linked   bool
	}{
		"both list it, with no versions":      {lists("b", 2, 0), lists("a", 1, 0), true},
		"both list it, with old versions":     {lists("b", 2, 4), lists("a", 1, 4), true},
		"both list it, with current versions": {lists("b", 2, 5), lists("a", 1, 5), true},
		"one lists the current version":       {lists("b", 2, 5), nil, true},
		"one lists no version":                {lists("b", 2, 0), nil, false},
		"a later record leaves it out":        {lists("b", 2, 4), nil, false},
		"one end has restarted":               {lists("b", 9, 5), lists("a", 1, 0), false},
		"the listed node has no record":       {lists("c", 3, 5), nil, false},
	} {
		links := record.Links([]record.Peer{
			{ID: "a", Node: &peerv1.Node{Start: 1, LinksVersion: 5, Links: c.ofA}},
			{ID: "b", Node: &peerv1.Node{Start: 2, LinksVersion: 5, Links: c.ofB}},
		})
		var want []string
		if c.linked {
			want = []string{"b", "a"}
		}
		if got := slices.Concat(links["a"], links["b"]); !slices.Equal(got, want) {
			t.Errorf("%s: the links are %v", name, links)
		}
	}
}
