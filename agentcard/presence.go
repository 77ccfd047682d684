package agentcard

// present returns what section 8.4.1 of the specification keeps of v, or nil:
// the fields of 1.0, less those at their default that are neither required nor
// declared "optional". Unlike payload B it keeps empty messages, and free-form
// values whole.
func present(v any, of field) any {
	s := of.shape
	if s == anything {
		return v
	}
	kept := v // A value of the wrong type stays, so that it cannot pass for a default.
	switch v := v.(type) {
	case object:
		if s.allows('{') {
			kept = presentMembers(v, s)
		}
	case []any:
		if s.allows('[') {
			kept = presentElements(v, s.element())
		}
	case bool:
		if s == flag && !v {
			return nil
		}
	}
	isMessage := s.fields != nil || s.elem == anything
	if isEmpty(kept) && of.use != required && !isMessage {
		return nil
	}
	return kept
}

func presentMembers(o object, s *shape) object {
	if s.elem == anything {
		return o
	}
	kept := object{}
	for key, f := range s.fields {
		if f.use == required {
			kept[key] = f.shape.zero()
		}
	}
	for key, member := range o {
		if f := s.signedField(key); f.shape != nil {
			if member = present(member, f); member != nil {
				kept[key] = member
			}
		}
	}
	return kept
}

func presentElements(list []any, elem *shape) []any {
	kept := []any{}
	for _, element := range list {
		if element = present(element, field{elem, required}); element != nil {
			kept = append(kept, element)
		}
	}
	return kept
}

// signedField describes a member that 1.0 has; for any other its shape is nil.
// It counts as required whatever stays at its default once it is set: the value
// of a map, and the two strings that a2a.proto declares "optional".
func (s *shape) signedField(key string) field {
	if s.fields == nil || s == cardShape && (key == "documentationUrl" || key == "iconUrl") {
		return field{s.signedMember(key), required}
	}
	return field{s.signedMember(key), s.fields[key].use}
}
