package agentcard

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

// fold maps all the spellings of a word to one. It must join at least the keys
// that encoding/json does, for which "ſ" is an "s" and the Kelvin sign a "k".
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, s)
}

// A twinError reports two spellings of one field that disagree.
type twinError struct {
	first, second string
	path          []string // to the second
}

func (e *twinError) Error() string {
	return fmt.Sprintf("%.80q and %.80q are one field with two values; clients disagree on which one counts, so remove one", e.first, e.second)
}

// under notes that err arose below the given key or index.
func under(step string, err error) error {
	if twins, ok := errors.AsType[*twinError](err); ok {
		twins.path = append([]string{step}, twins.path...)
	}
	return err
}

// respell returns v with each known field under its proper key, and without
// those that are null. It follows dialects that have a list for a map, or one
// value for a list.
func respell(v any, s *shape) (any, error) {
	if s.elem == nil && s.fields == nil || s.elem == anything {
		return v, nil
	}
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			var err error
			if list[i], err = respell(element, s.element()); err != nil {
				return nil, under(strconv.Itoa(i), err)
			}
		}
		return list, nil
	case object:
		if s.kind == '[' && (s.elem != skillShape || !isKeyed(v)) {
			return respell(v, s.elem)
		}
		return respellObject(v, s)
	}
	return v, nil
}

func respellObject(o object, s *shape) (object, error) {
	o = unwrapCase(o, s)
	out := make(object, len(o))
	spelled := map[string]string{}
	for _, key := range o.keys() {
		name, inner := key, s.element()
		if known := s.resolve([]byte(key)); known != "" {
			if o[key] == nil {
				continue
			}
			name, inner = known, s.fields[known].shape
		}
		v, err := respell(o[key], inner)
		if err != nil {
			return nil, under(key, err)
		}
		if first, ok := spelled[name]; ok && !reflect.DeepEqual(out[name], v) {
			return nil, &twinError{first, key, []string{key}}
		}
		out[name], spelled[name] = v, key
	}
	return out, nil
}

// unwrapCase reads a oneof as the JavaScript SDK holds and serves it:
// {"flow": {"$case": "implicit", "value": V}} stands for {"implicit": V}.
func unwrapCase(o object, s *shape) object {
	var oneof string
	switch s {
	case schemeShape:
		oneof = "scheme"
	case flowsShape:
		oneof = "flow"
	default:
		return o
	}
	choice, _ := o[oneof].(object)
	if name := s.resolve([]byte(choice.text("$case"))); name != "" && o[name] == nil {
		o = maps.Clone(o)
		delete(o, oneof)
		o[name] = choice["value"]
	}
	return o
}

// isKeyed reports whether o is a collection of objects rather than one thing.
func isKeyed(o object) bool {
	for _, v := range o {
		if _, ok := v.(object); !ok {
			return false
		}
	}
	return true
}
