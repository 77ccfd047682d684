package agentcard

import "github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"

// conform checks that each known field of a served card has its proper type and
// spelling. The Go SDK matches keys in any letter case and others take snake
// case, so a field under another spelling would show each client its own card.
func conform(served []byte) error {
	s := jsonscan.New(served, jsonscan.MaxServedDepth)
	return s.Card(func(quoted []byte) error { return conformField(s, jsonscan.Unquote(quoted), cardShape) })
}

func conformField(s *jsonscan.Scanner, key []byte, parent *shape) error {
	if f, ok := parent.fields[string(key)]; ok {
		return conformValue(s, key, f.shape)
	}
	if name := parent.resolve(key); name != "" {
		return s.Errorf("the served card spells %q as %.80q", name, key)
	}
	return s.Skip()
}

func conformValue(s *jsonscan.Scanner, key []byte, want *shape) error {
	switch kind := s.Peek(); {
	case want == anything || kind == 0:
		return s.Skip()
	case !want.allows(kind):
		return s.Errorf("the served card has a value of the wrong type in %q", key)
	case kind == '[':
		return s.Elements(func() error { return conformValue(s, key, want.elem) })
	case want.fields != nil:
		return s.Members(func(quoted []byte) error { return conformField(s, jsonscan.Unquote(quoted), want) })
	case kind == '{':
		return s.Members(func([]byte) error { return conformValue(s, key, want.elem) })
	}
	return s.Token()
}
