package agentcard

import (
	"fmt"
	"maps"
	"slices"
)

func (l *linter) lintSecurity() {
	l.run(ruleUndeclared)
	set := &schemeSet{byName: map[string]scheme{}, byKind: map[string]string{}}
	set.declare(l.card["securitySchemes"])
	set.declare(l.card[partialSchemes])
	l.lintRequirements(set, nil, l.card)
	for _, s := range placedSkills(l.card) {
		l.lintRequirements(set, s.at, s.skill)
	}
}

// lintRequirements reads both spellings, since each client reads one of them.
func (l *linter) lintRequirements(set *schemeSet, at route, owner object) {
	const fix = `declare the scheme in "securitySchemes", and require it by that name`
	for _, key := range []string{"securityRequirements", "security"} {
		for i, v := range asList(owner[key]) {
			r, formal := set.formal(v)
			if name, ok := v.(string); ok && authKind(name) != authNone {
				r = requirement{name: nil}
			} else if !formal && set.demandsUndeclared(v) {
				l.fail(ruleUndeclared, at.To(key, i), "the requirement names no declared scheme", fix)
			}
			for _, name := range slices.Sorted(maps.Keys(r)) {
				if _, declared := set.byName[name]; !declared {
					l.fail(ruleUndeclared, at.To(key, i), fmt.Sprintf("the requirement names %.80q, which is not a declared scheme", name), fix)
				}
			}
		}
	}
}

// demandsUndeclared reports whether a free-form requirement is other than "none"
// or a list of declared names.
func (set *schemeSet) demandsUndeclared(v any) bool {
	// A set of its own, since reading prose declares what it meets.
	scratch := &schemeSet{byName: map[string]scheme{}, byKind: map[string]string{}}
	for _, r := range scratch.prose(v, maxProseDepth) {
		for name := range r {
			if _, declared := set.byName[name]; !declared {
				return true
			}
		}
	}
	return false
}
