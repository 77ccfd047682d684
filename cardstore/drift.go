package cardstore

import (
	"maps"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
)

// drifts reports whether up instances share a version, yet their cards differ in
// more than their hosts.
func (a *agent) drifts() bool {
	for one, other := range a.rivals {
		if !agentcard.SameApartFromHosts(one.Served, other.Served) {
			return true
		}
	}
	return false
}

// rivals yields pairs of cards of up instances that share a version and not a digest.
func (a *agent) rivals(yield func(one, other *Card) bool) {
	if len(a.eligible) < 2 {
		return
	}
	first := make(map[string]*Card) // by version
	for _, instance := range a.eligible {
		if instance.Status != Up {
			continue
		}
		card := instance.Card
		if other, seen := first[card.Facts.Version]; !seen {
			first[card.Facts.Version] = card
		} else if other.Digest != card.Digest && !yield(other, card) {
			return
		}
	}
}

// driftCost is how many bytes drifts may parse. At zero the agent cannot drift.
func (a *agent) driftCost() (bytes int) {
	for one, other := range a.rivals {
		bytes += len(one.Served) + len(other.Served)
	}
	return bytes
}

// A driftWatch knows which agents drift. Telling takes parsing their cards, so
// it is put off until somebody asks, and then done once for each change.
type driftWatch struct {
	suspects, drifting map[string]*agent
}

func newDriftWatch() driftWatch {
	return driftWatch{suspects: make(map[string]*agent), drifting: make(map[string]*agent)}
}

// note takes the new view of an agent, which may be nil.
func (w *driftWatch) note(id string, a *agent) {
	delete(w.drifting, id)
	delete(w.suspects, id)
	if a != nil && a.driftCost() > 0 {
		w.suspects[id] = a
	}
}

// Drifting lists the agents that are known to drift, in order. One call compares
// a bounded weight of cards, this node's own first, and leaves the rest to the next.
func (s *Store) Drifting() []string {
	suspects := s.nextSuspects()
	drifts := make([]bool, len(suspects))
	for i, a := range suspects {
		drifts[i] = a.drifts()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range suspects {
		if s.drift.suspects[a.id] != a {
			continue // It has changed meanwhile.
		}
		if delete(s.drift.suspects, a.id); drifts[i] {
			s.drift.drifting[a.id] = a
		}
	}
	return slices.Sorted(maps.Keys(s.drift.drifting))
}

func (s *Store) nextSuspects() (suspects []*agent) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.drift.suspects) == 0 {
		return nil
	}
	budget := driftBudget
	take := func(a *agent) {
		if a != nil && budget > 0 && !slices.Contains(suspects, a) {
			suspects, budget = append(suspects, a), budget-a.driftCost()
		}
	}
	for _, record := range s.table.byNode[s.presence.self] {
		take(s.drift.suspects[record.Agent()])
	}
	for _, a := range s.drift.suspects {
		if take(a); budget <= 0 {
			break
		}
	}
	return suspects
}
