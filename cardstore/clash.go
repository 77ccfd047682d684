package cardstore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
)

// nameClash returns two names of the agent's instances that give one id and are not
// the same name, as "C++ Helper" and "C# Helper" are not.
func (a *agent) nameClash() (one, other string, clash bool) {
	for _, instance := range a.eligible {
		if one, other = a.eligible[0].Card.Facts.Title, instance.Card.Facts.Title; !agentcard.SameName(one, other) {
			return one, other, true
		}
	}
	return "", "", false
}

// noteNameClash takes the new view of an agent, which may be nil.
func (s *Store) noteNameClash(id string, a *agent) {
	delete(s.clashes, id)
	if a == nil {
		return
	}
	if _, _, clash := a.nameClash(); clash {
		s.clashes[id] = struct{}{}
	}
}

// NameClashes describes each agent whose instances are named differently, in order.
func (s *Store) NameClashes() (clashes []string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, id := range slices.Sorted(maps.Keys(s.clashes)) {
		one, other, _ := s.index.get(id).nameClash()
		clashes = append(clashes, fmt.Sprintf("%s (%.80q and %.80q)", id, one, other))
	}
	return clashes
}
