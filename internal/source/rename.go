package source

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rename sets the top-level name of the first card in data and empties its
// signatures, which a new name breaks. The rest stays as its author wrote it.
// Data that is not a card comes back unchanged, for agentcard to explain.
func rename(data []byte, name string) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	// The only error is for invalid UTF-8, which is replaced.
	value, _ := jsontext.AppendQuote(nil, name)
	at, ok := locate(text, "name")
	if !ok || bytes.Equal(text[at.start:at.end], value) {
		return data
	}
	if at.absent() {
		value = slices.Concat([]byte(`,"name":`), value)
	}
	text = at.replace(text, value)
	if at, ok := locate(text, "signatures"); ok && !at.absent() {
		text = at.replace(text, []byte("[]"))
	}
	return text
}

// A span is the place of a value in JSON text.
type span struct{ start, end int }

func (s span) absent() bool { return s.start == s.end }

func (s span) replace(text, value []byte) []byte {
	return slices.Concat(text[:s.start], value, text[s.end:])
}

// locate finds the value of a member of the first card or, if there is no such
// member, the empty span after the last. It fails unless text starts with an
// object that has members, alone or in an array.
func locate(text []byte, member string) (at span, ok bool) {
	dec := jsontext.NewDecoder(bytes.NewReader(text))
	token, err := dec.ReadToken()
	if err == nil && token.Kind() == '[' {
		token, err = dec.ReadToken()
	}
	if err != nil || token.Kind() != '{' {
		return span{}, false
	}
	for dec.PeekKind() != '}' {
		key, err := dec.ReadToken()
		if err != nil {
			return span{}, false
		}
		wanted := key.String() == member
		value, err := dec.ReadValue()
		if err != nil {
			return span{}, false
		}
		end := int(dec.InputOffset())
		if wanted {
			return span{end - len(value), end}, true
		}
		at, ok = span{end, end}, true
	}
	return at, ok
}
