package partner

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// A contact says which of a fleet's instances are to count as in contact: those of the nodes, less the
// ones whose tags are withheld.
type contact struct {
	nodes    []string
	withheld []uint64
}

const tagSize = 8

// tagOf names an instance only to whoever knows its name.
func tagOf(key record.Key) uint64 {
	sum := sha256.Sum256([]byte(key.Node + " " + key.Name))
	return binary.BigEndian.Uint64(sum[:])
}

// contactOf leaves out a node that does not fit with its withheld instances, so that all of it reads stale.
func contactOf(inContact []string, withheld map[string][]uint64) (c contact) {
	for _, node := range inContact {
		if len(c.nodes) < record.MaxGatewayContact && len(c.withheld)+len(withheld[node]) <= record.MaxRetracted {
			c.nodes, c.withheld = append(c.nodes, node), append(c.withheld, withheld[node]...)
		}
	}
	slices.Sort(c.withheld)
	return c
}

func (c contact) equal(other contact) bool {
	return slices.Equal(c.nodes, other.nodes) && slices.Equal(c.withheld, other.withheld)
}

// mergeContact joins what several links say into the lists of the gateway's record. held is the published
// imports, as the partner names them. The result names nothing else, so a partner cannot fill the record.
func mergeContact(links []contact, held map[record.ID]record.Key) (inContact []string, retracted [][]byte) {
	named, withheld := make(map[string]bool), make(map[uint64]bool)
	for _, link := range links {
		for _, node := range link.nodes {
			named[node] = true
		}
		for _, tag := range link.withheld {
			withheld[tag] = true
		}
	}
	nodes := make(map[string]bool)
	for _, id := range slices.SortedFunc(maps.Keys(held), record.ID.Compare) {
		switch key := held[id]; {
		case !named[key.Node]:
		case len(withheld) > 0 && withheld[tagOf(key)]:
			retracted = append(retracted, id[:])
		default:
			nodes[key.Node] = true
		}
	}
	return slices.Sorted(maps.Keys(nodes)), retracted
}
