package partner

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// A contact says which of a fleet's instances are to count as in contact: those of the nodes, less the
// ones whose fingerprints are withheld.
type contact struct {
	nodes    []string
	withheld []uint64
}

const fingerprintSize = 8

// fingerprintOf names an instance only to whoever knows its name.
func fingerprintOf(key record.Key) uint64 { return binary.BigEndian.Uint64(hashOf(key)) }

// doubtOf is like fingerprintOf, and cannot be worked out from that. So it shows that its sender knows the name.
func doubtOf(key record.Key) uint64 { return binary.BigEndian.Uint64(hashOf(key)[fingerprintSize:]) }

func hashOf(key record.Key) []byte {
	sum := sha256.Sum256([]byte(key.Node + " " + key.Name))
	return sum[:]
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

// doubts names, in order, those of held that the contact does not vouch for. They may have been withdrawn.
func (c contact) doubts(held map[record.ID]record.Key) (doubts []uint64) {
	named, withheld := setOf(c.nodes), setOf(c.withheld)
	for _, key := range held {
		if !named[key.Node] || len(withheld) > 0 && withheld[fingerprintOf(key)] {
			doubts = append(doubts, doubtOf(key))
		}
	}
	slices.Sort(doubts)
	return doubts[:min(len(doubts), maxQueued)]
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// mergeContact joins what several links say into the lists of the gateway's record. held is the published
// imports, as the partner names them. The result names nothing else, so a partner cannot fill the record.
func mergeContact(links []contact, held map[record.ID]record.Key) (inContact []string, retracted [][]byte) {
	var all contact
	for _, link := range links {
		all.nodes, all.withheld = append(all.nodes, link.nodes...), append(all.withheld, link.withheld...)
	}
	named, withheld := setOf(all.nodes), setOf(all.withheld)
	nodes := make(map[string]bool)
	for _, id := range slices.SortedFunc(maps.Keys(held), record.ID.Compare) {
		switch key := held[id]; {
		case !named[key.Node]:
		case len(withheld) > 0 && withheld[fingerprintOf(key)]:
			retracted = append(retracted, id[:])
		default:
			nodes[key.Node] = true
		}
	}
	return slices.Sorted(maps.Keys(nodes)), retracted
}
