package jsonscan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Route leads to a value by keys (strings) and indexes (ints).
type Route []any

// To returns the route that goes on from r by steps.
func (r Route) To(steps ...any) Route { return slices.Concat(r, steps) }

// String returns the route as a JSONPath does, without the "$".
func (r Route) String() string {
	var path strings.Builder
	for _, step := range r {
		if key, ok := step.(string); ok {
			path.WriteString(MemberPath(key))
		} else {
			fmt.Fprintf(&path, "[%d]", step)
		}
	}
	return path.String()
}

// MemberPath returns the step of a JSONPath that leads to a key.
func MemberPath(key string) string {
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if key == "" || len(key) > maxBareKeySize || strings.ContainsFunc(key, odd) || unicode.IsDigit(rune(key[0])) {
		return fmt.Sprintf("[%.80q]", key)
	}
	return "." + key
}

// maxBareKeySize bounds a key that a path shows whole.
const maxBareKeySize = 255
