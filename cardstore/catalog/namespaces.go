package catalog

import (
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/record"
)

// eachNamespace needs a selection with one document for each agent. A segment's documents are in order of id.
func (s *TagSelection) eachNamespace(yield func(name []byte, agents int) bool) {
	counts := make(map[string]int)
	for _, p := range s.parts {
		for doc := uint32(0); int(doc) < p.Len(); {
			namespace, agents := record.NamespaceOf(p.ID(doc)), 0
			for end := p.Seek(namespace + string(rune('/'+1))); doc < end; doc++ {
				if p.docs.Has(p.Row(doc)) {
					agents++
				}
			}
			counts[namespace] += agents
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(counts)) {
		if !yield([]byte(namespace), counts[namespace]) {
			return
		}
	}
}
