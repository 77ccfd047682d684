package agentcard

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// PayloadA returns what the Go SDK signs: the RFC 8785 form of the whole card,
// less its signatures.
func PayloadA(card []byte) ([]byte, error) {
	parts, err := splitSigned(nil, card)
	if err != nil {
		return nil, err
	}
	return canonical(parts.unsigned)
}

// canonical rewrites scanned text, in place, to its RFC 8785 form.
func canonical(text jsontext.Value) ([]byte, error) {
	// The scan has looked for duplicates already.
	if err := text.Canonicalize(jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, fmt.Errorf("cannot canonicalize the card: %w", err)
	}
	return text, nil
}

// prune returns what payload B keeps of v, or nil.
func prune(v any, s *shape) any {
	switch v := v.(type) {
	case object:
		kept := object{}
		for key, member := range v {
			if inner := s.signedMember(key); inner != nil {
				kept.set(key, prune(member, inner))
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		if kept := pruneList(v, s); len(kept) > 0 {
			return kept
		}
	case string:
		if v != "" && s.allows('"') {
			return v
		}
	case bool:
		if s.allows('t') && (v || s != flag) {
			return v
		}
	case number:
		if s.allows('0') {
			return v
		}
	}
	return nil
}

func pruneList(list []any, s *shape) (kept []any) {
	if !s.allows('[') {
		return nil
	}
	for _, element := range list {
		if element = prune(element, s.element()); element != nil {
			kept = append(kept, element)
		}
	}
	return kept
}

// signedMember returns the shape of a member that 1.0 has, or nil.
func (s *shape) signedMember(key string) *shape {
	switch {
	case !s.allows('{'):
		return nil
	case s.fields == nil:
		return s.element()
	case s.fields[key].use == foreign:
		return nil
	}
	return s.fields[key].shape
}
