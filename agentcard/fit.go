package agentcard

import "maps"

// fit converts v to the given shape, so that a typed client can decode it. It
// returns nil if v has no such reading, and reports whether nothing was lost.
func fit(v any, s *shape) (fitted any, whole bool) {
	switch s.kind {
	case '"':
		if text, ok := asText(v); ok {
			return text, true
		}
	case 't':
		if value, ok := asFlag(v); ok {
			return value, true
		}
	case '[':
		return fitList(asList(v), s.elem)
	case '{':
		o, ok := v.(object)
		switch {
		case ok && s.fields != nil:
			return fitMessage(o, s), true
		case ok && s.elem == anything:
			return o, true
		case ok:
			return fitMap(o, s.elem)
		}
	}
	return nil, v == nil
}

func fitList(list []any, elem *shape) (fitted []any, whole bool) {
	fitted, whole = make([]any, 0, len(list)), true
	for _, element := range list {
		v, ok := fit(element, elem)
		if v != nil {
			fitted = append(fitted, v)
		}
		whole = whole && ok
	}
	return fitted, whole
}

func fitMap(o object, elem *shape) (fitted object, whole bool) {
	fitted, whole = make(object, len(o)), true
	for key, member := range o {
		v, ok := fit(member, elem)
		if v == nil {
			v = elem.zero() // the key, a scope's name, is what matters
		}
		fitted[key], whole = v, whole && ok
	}
	return fitted, whole
}

// fitMessage keeps unknown fields, sets aside values that do not fit, and gives
// absent required fields their empty value.
func fitMessage(o object, s *shape) object {
	fitted := maps.Clone(o)
	for key, f := range s.fields {
		var v any
		if given := o[key]; given != nil {
			var whole bool
			if v, whole = fit(given, f.shape); !whole {
				fitted.setAside(key, given)
			}
		}
		if v == nil && f.use == required {
			v = f.shape.zero()
		}
		fitted.set(key, v)
	}
	return fitted
}

func (s *shape) zero() any {
	switch s.kind {
	case '"':
		return ""
	case '[':
		return []any{}
	default:
		return object{}
	}
}
