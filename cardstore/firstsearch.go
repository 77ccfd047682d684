package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

// prepareSearch returns once the index can answer f. Text is a quarter of what a
// card costs, in memory and at the gate, and many nodes are never asked for it.
// So the first search builds the text index, and from then on it is kept current.
func (s *Store) prepareSearch(f *filter) {
	if f.text != nil {
		s.firstSearch.Do(s.buildTextIndex)
	}
}

// buildTextIndex works in short turns, so that other lookups and changes go on.
// An agent that changes meanwhile is indexed by that change.
func (s *Store) buildTextIndex() {
	x := s.index
	s.mu.Lock()
	x.searchable.Store(true)
	agents := slices.Clone(x.agents)
	s.mu.Unlock()

	slot := uint32(0)
	for batch := range slices.Chunk(agents, textBatch) {
		texts := textsOf(batch)
		onEveryCore(len(texts), func(i int) { texts[i].Prepare() })
		s.mu.Lock()
		for range batch {
			x.indexText(slot)
			slot++
		}
		s.mu.Unlock()
	}
}

func textsOf(agents []*agent) (texts []*fulltext.Document) {
	for _, a := range agents {
		if a == nil {
			continue
		}
		for _, instance := range a.instances {
			texts = append(texts, instance.Card.text)
		}
	}
	return texts
}
