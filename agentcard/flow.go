package agentcard

import (
	"maps"
	"slices"
	"strconv"
)

// readFlows returns an OAuth scheme's flows that a caller can use, and the rest.
// It reads scopes given as a list.
func readFlows(v any) (usable, rest object) {
	given, _ := v.(object)
	usable, rest = object{}, object{}
	for name, v := range given {
		flow, _ := v.(object)
		if flowsShape.fields[name].shape == nil || flow.text("tokenUrl", "authorizationUrl") == "" {
			rest[name] = v
			continue
		}
		if list, ok := flow["scopes"].([]any); ok {
			scopes := object{}
			for _, scope := range texts(list) {
				scopes[scope] = ""
			}
			flow = maps.Clone(flow)
			flow["scopes"] = scopes
		}
		usable[name] = flow
	}
	return usable, rest
}

// flows joins the flows of both spellings of a scheme. Those of 1.0 win.
func (s scheme) flows() (usable, rest object) {
	usable, rest = readFlows(s.given["flows"])
	current, currentRest := readFlows(s.body["flows"])
	maps.Copy(usable, current)
	maps.Copy(rest, currentRest)
	return usable, rest
}

// withFlows returns a copy of the scheme with these flows in both spellings.
func (s scheme) withFlows(flows object) scheme {
	s.given, s.body = maps.Clone(s.given), maps.Clone(s.body)
	s.given["flows"], s.body["flows"] = flows, flows
	return s
}

// flowSchemes maps a scheme's name, and then each of its flows but the first, to
// the name of the scheme that now holds that flow.
type flowSchemes map[string]map[string]string

// splitFlows leaves each OAuth scheme one flow, the first by name, and gives each
// other flow a scheme of its own. A 1.0 scheme has room for one, and the Python
// SDK reads the 0.x spelling of a scheme as if it were 1.0. taken holds names that
// a new scheme must not get.
func (set *schemeSet) splitFlows(taken map[string]bool) flowSchemes {
	split := flowSchemes{}
	for _, name := range slices.Sorted(maps.Keys(set.byName)) {
		s := set.byName[name]
		if s.wrapper != oauthWrapper {
			continue
		}
		usable, rest := s.flows()
		for i, flow := range usable.keys() {
			one := s.withFlows(object{flow: usable[flow]})
			if i == 0 {
				one.given.setAside("flows", rest)
				set.byName[name], split[name] = one, map[string]string{}
				continue
			}
			own := name + "-" + flow
			for taken[own] || set.byName[own].given != nil {
				set.serial++
				own = name + "-" + flow + "-" + strconv.Itoa(set.serial)
			}
			set.byName[own], split[name][flow] = one, own
		}
	}
	return split
}

// widen follows each requirement with one for each flow that was split off its
// schemes, since a caller could choose any of them.
func (split flowSchemes) widen(alternatives []requirement) (widened []requirement) {
	flows := slices.Sorted(maps.Keys(flowsShape.fields))
	for _, r := range alternatives {
		widened = append(widened, r)
		for _, flow := range flows {
			if other, differs := split.withFlow(r, flow); differs {
				widened = append(widened, other)
			}
		}
	}
	return widened
}

func (split flowSchemes) withFlow(r requirement, flow string) (other requirement, differs bool) {
	other = make(requirement, len(r))
	for name, scopes := range r {
		if own, ok := split[name][flow]; ok {
			name, differs = own, true
		}
		other[name] = scopes
	}
	return other, differs
}
