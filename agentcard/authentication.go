package agentcard

import (
	"maps"
	"slices"
)

// proseShape lists the keys met in "authentication", which only version 0.1
// defined and which authors fill in as they see fit.
var proseShape = message(fields{
	"schemes":      {anything, foreign},
	"methods":      {anything, foreign},
	"types":        {anything, foreign},
	"type":         {anything, foreign},
	"scheme":       {anything, foreign},
	"method":       {anything, foreign},
	"auth":         {anything, foreign},
	"required":     {anything, foreign},
	"credentials":  {anything, foreign},
	"header":       {anything, foreign},
	"headerName":   {anything, foreign},
	"apiKeyHeader": {anything, foreign},
})

// informal reads the fields outside the specification that speak of
// authentication. They stay on the card.
func (set *schemeSet) informal(card object) []requirement {
	var alternatives []requirement
	demanded := false
	for _, key := range card.keys() {
		switch fold(key) {
		case "authentication", "auth", "authorization", "authschemes", "authenticationschemes", "authmethods", "authtype":
			alternatives = append(alternatives, set.prose(card[key], maxProseDepth)...)
		case "authrequired", "requiresauth", "authenticationrequired", "requiresauthentication":
			required, ok := asFlag(card[key])
			demanded = demanded || required || !ok && !isEmpty(card[key])
		}
	}
	if demanded {
		return set.demand(alternatives)
	}
	return alternatives
}

// prose reads a word, a list of alternatives, or an object that describes them.
func (set *schemeSet) prose(v any, depth int) []requirement {
	if isEmpty(v) {
		return nil
	}
	if required, ok := asFlag(v); ok && !required {
		return []requirement{{}}
	}
	switch v := v.(type) {
	case string:
		return []requirement{set.word(v)}
	case []any:
		if depth > 0 {
			var alternatives []requirement
			for _, element := range v {
				alternatives = append(alternatives, set.prose(element, depth-1)...)
			}
			return alternatives
		}
	case object:
		if o, err := respellObject(v, proseShape); err == nil && depth > 0 {
			return set.proseObject(o, depth-1)
		}
	}
	return []requirement{set.word(authUnknown)}
}

func (set *schemeSet) proseObject(o object, depth int) []requirement {
	var alternatives []requirement
	header := o.text("apiKeyHeader", "headerName", "header")
	for _, key := range []string{"schemes", "methods", "types", "method", "auth"} {
		for _, v := range asList(o[key]) {
			if word, _ := v.(string); header != "" && authKind(word) == authAPIKey {
				v, header = object{"type": word, "header": header}, ""
			}
			alternatives = append(alternatives, set.prose(v, depth)...)
		}
		if len(alternatives) > 0 {
			break
		}
	}
	if len(alternatives) == 0 && o.text("type", "scheme") != "" {
		alternatives = []requirement{set.inline(o, header)}
	}
	switch required, stated := asFlag(o["required"]); {
	case stated && !required:
		return append(alternatives, requirement{})
	case required, len(alternatives) == 0 && saysSomething(o):
		return set.demand(alternatives)
	}
	return alternatives
}

func saysSomething(o object) bool {
	for key, v := range o {
		if !isEmpty(v) || proseShape.fields[key].shape == nil {
			return true
		}
	}
	return false
}

// demand removes the alternatives that let anyone in. If no other is known, it
// is the unknown one.
func (set *schemeSet) demand(alternatives []requirement) []requirement {
	alternatives = slices.DeleteFunc(alternatives, func(r requirement) bool { return len(r) == 0 })
	if len(alternatives) == 0 {
		return []requirement{set.word(authUnknown)}
	}
	return alternatives
}

// word reads the name of a declared scheme, or of a kind.
func (set *schemeSet) word(word string) requirement {
	if _, declared := set.byName[word]; declared {
		return requirement{word: nil}
	}
	kind := authKind(word)
	if kind == authNone {
		return requirement{}
	}
	// A long name, cited once for each short word, would multiply the card's size.
	if name, ok := set.byKind[kind]; ok && kind != authUnknown && len(name) <= MaxNameSize {
		return requirement{name: nil}
	}
	set.put(word, readScheme(word))
	return requirement{word: nil}
}

// inline reads a scheme that is described where it is required.
func (set *schemeSet) inline(o object, header string) requirement {
	word := o.text("type", "scheme")
	given, err := respellObject(o, schemeShape)
	if err != nil {
		return set.word(authUnknown)
	}
	// Words about the requirement are not part of the scheme.
	maps.DeleteFunc(given, func(key string, _ any) bool { return schemeShape.fields[key].shape == nil })
	if header != "" && authKind(word) == authAPIKey {
		given["in"], given["name"] = "header", header
	}
	s := readScheme(given)
	if s.wrapper == "" || len(given) == 1 {
		return set.word(word)
	}
	return requirement{set.add(s): nil}
}
