package agentcard

import (
	"slices"
	"strconv"
)

// A requirement maps each scheme that a caller must satisfy to its scopes. An
// empty one lets anyone in.
type requirement map[string][]any

// A schemeSet holds a card's security schemes by name.
type schemeSet struct {
	byName map[string]scheme
	byKind map[string]string // the first name of each kind
	serial int               // the last number used to make a name unique
}

// upgradeSecurity rewrites all that a card and its skills say of authentication.
// What it cannot understand becomes a requirement that nobody satisfies.
func upgradeSecurity(card object, speaksOld bool) {
	set := &schemeSet{byName: map[string]scheme{}, byKind: map[string]string{}}
	set.declare(card["securitySchemes"])
	set.declare(card[partialSchemes])

	requirements := set.requirements(card)
	if len(requirements) == 0 {
		requirements = set.informal(card)
		if len(set.byName) == 0 {
			requirements = nil // only "none", which silence says as well
		}
	}
	owners, demands := []object{card}, [][]requirement{requirements}
	for _, v := range asList(card["skills"]) {
		if skill, ok := v.(object); ok {
			owners, demands = append(owners, skill), append(demands, set.requirements(skill))
		}
	}
	split := set.splitFlows(namesIn(demands))
	for i, owner := range owners {
		writeRequirements(owner, split.widen(demands[i]), speaksOld)
	}
	set.write(card)
}

// namesIn returns the names of the schemes that are required, declared or not.
func namesIn(demands [][]requirement) map[string]bool {
	names := map[string]bool{}
	for _, r := range slices.Concat(demands...) {
		for name := range r {
			names[name] = true
		}
	}
	return names
}

// declare reads schemes keyed by name, in a list, or one on its own.
func (set *schemeSet) declare(v any) {
	keyed, ok := v.(object)
	if !ok || keyed.text("type") != "" {
		for _, element := range asList(v) {
			set.add(readScheme(element))
		}
		return
	}
	for _, name := range keyed.keys() {
		if _, taken := set.byName[name]; !taken {
			set.put(name, readScheme(keyed[name]))
		}
	}
}

func (set *schemeSet) put(name string, s scheme) {
	set.byName[name] = s
	if _, ok := set.byKind[s.kind()]; !ok {
		set.byKind[s.kind()] = name
	}
}

// add stores a scheme that its author did not name, and returns its name.
func (set *schemeSet) add(s scheme) string {
	name := s.kind()
	for _, taken := set.byName[name]; taken; _, taken = set.byName[name] {
		set.serial++
		name = s.kind() + "-" + strconv.Itoa(set.serial)
	}
	set.put(name, s)
	return name
}

func (set *schemeSet) write(card object) {
	complete, partial := object{}, object{}
	for name, s := range set.byName {
		if served := s.served(); served != nil {
			complete[name] = served
		} else {
			partial[name] = s.given
		}
	}
	if len(complete) > 0 || card["securitySchemes"] != nil {
		card["securitySchemes"] = complete
	}
	if delete(card, partialSchemes); len(partial) > 0 {
		card[partialSchemes] = partial
	}
}

// requirements reads the alternatives that a card or a skill lists.
func (set *schemeSet) requirements(o object) []requirement {
	key := "securityRequirements"
	if isEmpty(o[key]) {
		key = "security"
	}
	var alternatives []requirement
	for _, v := range asList(o[key]) {
		if r, ok := set.formal(v); ok {
			alternatives = append(alternatives, r)
		} else {
			o.setAside(key, o[key])
			alternatives = append(alternatives, set.prose(v, maxProseDepth)...)
		}
	}
	return alternatives
}

// formal reads a requirement as 1.0 or 0.x writes it.
func (set *schemeSet) formal(v any) (requirement, bool) {
	o, ok := v.(object)
	if !ok {
		return nil, false
	}
	if schemes, ok := o["schemes"].(object); ok && len(o) == 1 {
		o = schemes
	}
	r := make(requirement, len(o))
	for name, scopes := range o {
		_, declared := set.byName[name]
		if wrapped, ok := scopes.(object); ok && (declared || len(wrapped) == 0 || wrapped["list"] != nil) {
			scopes = asList(wrapped["list"])
		}
		if _, isList := scopes.([]any); !declared && (!isList || proseShape.resolve([]byte(name)) != "") {
			return nil, false
		}
		r[name], _ = fitList(asList(scopes), str)
	}
	return r, true
}

func writeRequirements(o object, alternatives []requirement, speaksOld bool) {
	var current, old []any
	for _, r := range alternatives {
		wrapped, bare := object{}, object{}
		for name, scopes := range r {
			wrapped[name], bare[name] = object{}, scopes
			if len(scopes) > 0 {
				wrapped[name] = object{"list": scopes}
			}
		}
		current, old = append(current, object{"schemes": wrapped}), append(old, bare)
	}
	if len(current) > 0 || o["securityRequirements"] != nil {
		o["securityRequirements"] = current
	}
	if delete(o, "security"); speaksOld && len(old) > 0 {
		o["security"] = old
	}
}
