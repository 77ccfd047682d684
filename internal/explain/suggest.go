package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/record"
)

// suggest names the few agents whose names are most like one of these. Those of the
// namespace win a tie.
func (e *Explanation) suggest(view cardstore.View, namespace string, names ...string) error {
	distances := make(map[string]int)
	for _, name := range slices.Compact(names) {
		similar, err := view.Similar(name, record.PartnerOf(namespace))
		if err != nil {
			return err
		}
		for _, id := range similar {
			_, other, _ := strings.Cut(id, "/")
			if _, known := distances[id]; !known {
				if distance, near := nameDistance(name, other); near {
					distances[id] = distance
				}
			}
		}
	}
	if len(distances) == 0 {
		e.say("No agent has a similar name: `a2a-node find` lists them all.")
		return nil
	}
	rank := func(id string) int {
		if record.NamespaceOf(id) == namespace {
			return 2 * distances[id]
		}
		return 2*distances[id] + 1
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(x, y string) int { return cmp.Or(rank(x)-rank(y), strings.Compare(x, y)) })
	e.Sentences = slices.Insert(e.Sentences, 1, "Did you mean "+strings.Join(nearest[:min(len(nearest), maxNearNames)], " or ")+"?")
	return nil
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
