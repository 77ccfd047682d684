package metrics

import (
	"cmp"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// otherRegions stands for those past maxRegions. No region can have this name.
const otherRegions = "(other)"

type contact struct{ nodes, inContact int }

// contactByRegion names this node's region and then the largest, so that a peer
// that invents regions does not push the real ones out.
func contactByRegion(peers []record.Peer, own string) map[string]contact {
	regions := map[string]contact{own: {}}
	for _, peer := range peers {
		c := regions[peer.Region]
		c.nodes++
		if peer.InContact {
			c.inContact++
		}
		regions[peer.Region] = c
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(regions)), func(name string) bool { return name == own })
	slices.SortFunc(others, func(a, b string) int {
		return cmp.Or(cmp.Compare(regions[b].nodes, regions[a].nodes), cmp.Compare(a, b))
	})
	for _, name := range others[min(len(others), maxRegions-1):] {
		rest, c := regions[otherRegions], regions[name]
		regions[otherRegions] = contact{rest.nodes + c.nodes, rest.inContact + c.inContact}
		delete(regions, name)
	}
	return regions
}
