package agentcard

// conform checks that each known field of a served card has its proper type and
// spelling. The Go SDK matches keys in any letter case and others take snake
// case, so a field under another spelling would show each client its own card.
func conform(served []byte) error {
	s := newScanner(served, maxServedDepth)
	return s.card(func(quoted []byte) error { return s.conformField(unquote(quoted), cardShape) })
}

func (s *scanner) conformField(key []byte, parent *shape) error {
	if f, ok := parent.fields[string(key)]; ok {
		return s.conformValue(key, f.shape)
	}
	if name := parent.resolve(key); name != "" {
		return s.errorf("the served card spells %q as %.80q", name, key)
	}
	return s.skip()
}

func (s *scanner) conformValue(key []byte, want *shape) error {
	switch kind := s.dec.PeekKind(); {
	case want == anything || kind == 0:
		return s.skip()
	case !want.allows(kind):
		return s.errorf("the served card has a value of the wrong type in %q", key)
	case kind == '[':
		return s.elements(func() error { return s.conformValue(key, want.elem) })
	case want.fields != nil:
		return s.members(func(quoted []byte) error { return s.conformField(unquote(quoted), want) })
	case kind == '{':
		return s.members(func([]byte) error { return s.conformValue(key, want.elem) })
	}
	return s.token()
}
