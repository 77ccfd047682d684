package cardstore

import (
	"cmp"
	"slices"
	"strings"
)

func (e *Explanation) suggest(near []string) {
	if len(near) > 0 {
		e.Sentences = slices.Insert(e.Sentences, 1, "Did you mean "+strings.Join(near, " or ")+"?")
	} else {
		e.say("No agent has a similar name: `a2a-node find` lists them all.")
	}
}

// nearNames lists the few agents whose names are most like one of these. Those
// of the namespace win a tie.
func (s *Store) nearNames(namespace string, names ...string) []string {
	type candidate struct {
		id       string
		distance int
	}
	s.mu.RLock()
	agents := slices.Clone(s.index.agents)
	s.mu.RUnlock()

	var nearest []candidate
	for _, name := range slices.Compact(names) {
		for _, a := range agents {
			if a == nil {
				continue
			}
			_, other, _ := strings.Cut(a.id, "/")
			distance, near := nameDistance(name, other)
			if !near || slices.ContainsFunc(nearest, func(c candidate) bool { return c.id == a.id }) {
				continue
			}
			nearest = append(nearest, candidate{a.id, distance})
			slices.SortFunc(nearest, func(x, y candidate) int {
				return cmp.Or(x.distance-y.distance, falseFirst(NamespaceOf(x.id) != namespace, NamespaceOf(y.id) != namespace), strings.Compare(x.id, y.id))
			})
			nearest = nearest[:min(len(nearest), maxNearNames)]
		}
	}
	ids := make([]string, len(nearest))
	for i, c := range nearest {
		ids[i] = c.id
	}
	return ids
}

// nameDistance reports whether one name is the other mistyped, or else a part of it.
func nameDistance(asked, name string) (distance int, near bool) {
	for typos := range min(maxTypos, len(asked)/2) + 1 {
		if withinEdits(asked, name, typos) {
			return typos, true
		}
	}
	return maxTypos + 1, min(len(asked), len(name)) >= minNamePart && (strings.Contains(name, asked) || strings.Contains(asked, name))
}

// withinEdits reports whether adding, removing or changing at most that many bytes
// turns a into b. It branches three ways for each edit, so edits must be few.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return len(a)+len(b) <= edits
	case edits == 0:
		return false
	}
	return withinEdits(a[1:], b[1:], edits-1) || withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1)
}
