package agentcard

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

const fixByFlag = "--fix prints the card as A2A 1.0"

// lintDialect passes a card that has the 0.x fields beside those of 1.0, which
// is how one card serves both kinds of client.
func (l *linter) lintDialect() {
	l.run(ruleDialect, ruleField)
	if at, found := oldField(l.card); found {
		l.warn(ruleDialect, at, "the card is in a dialect older than A2A 1.0, and a 1.0 client misses this field", fixByFlag)
	}
	l.lintShape(nil, l.written, cardShape)
}

// oldField finds the first field that says something only in an old way.
func oldField(card object) (route, bool) {
	for _, pair := range [][2]string{
		{"url", "supportedInterfaces"}, {"additionalInterfaces", "supportedInterfaces"},
		{"security", "securityRequirements"}, {"authentication", "securityRequirements"},
	} {
		if !isEmpty(card[pair[0]]) && isEmpty(card[pair[1]]) {
			return route{pair[0]}, true
		}
	}
	for i, v := range asList(card["supportedInterfaces"]) {
		if entry, _ := v.(object); entry["transport"] != nil && entry["protocolBinding"] == nil {
			return route{"supportedInterfaces", i, "transport"}, true
		}
	}
	schemes, _ := card["securitySchemes"].(object)
	for _, name := range schemes.keys() {
		if s := readScheme(schemes[name]); s.wrapper != "" && s.given[s.wrapper] == nil {
			return route{"securitySchemes", name}, true
		}
	}
	return nil, false
}

// lintShape reports known fields that a typed client cannot decode.
func (l *linter) lintShape(at route, v any, want *shape) {
	if v == nil || want == anything {
		return
	}
	if !want.allows(kindOf(v)) {
		l.warn(ruleField, at, fmt.Sprintf("A2A has %s here, and the card has %s", kindName(want.kind), kindName(kindOf(v))), fixByFlag)
		return
	}
	switch v := v.(type) {
	case []any:
		for i, element := range v {
			l.lintShape(at.To(i), element, want.element())
		}
	case object:
		for _, key := range v.keys() {
			inner := want.element()
			if name := want.resolve([]byte(key)); name != "" {
				if inner = want.fields[name].shape; name != key {
					l.warn(ruleField, at.To(key), fmt.Sprintf("A2A spells this field %q", name), fixByFlag)
				}
			}
			l.lintShape(at.To(key), v[key], inner)
		}
	}
}

func kindOf(v any) jsontext.Kind {
	switch v.(type) {
	case object:
		return '{'
	case []any:
		return '['
	case string:
		return '"'
	case bool:
		return 't'
	}
	return '0'
}

func kindName(kind jsontext.Kind) string {
	return map[jsontext.Kind]string{'{': "an object", '[': "a list", '"': "a string", 't': "a boolean", '0': "a number"}[kind]
}
