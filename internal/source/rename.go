package source

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rename sets the top-level name of the first card in data, and leaves the rest
// of the text as its author wrote it. Data that is not a card comes back
// unchanged, for agentcard to say what is wrong with it.
func rename(data []byte, name string) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	// The only error is for invalid UTF-8, which is replaced.
	quoted, _ := jsontext.AppendQuote(nil, name)

	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	token, err := dec.ReadToken()
	if err == nil && token.Kind() == '[' {
		token, err = dec.ReadToken()
	}
	if err != nil || token.Kind() != '{' {
		return data
	}
	member := slices.Concat([]byte(`"name":`), quoted)
	for dec.PeekKind() != '}' {
		key, err := dec.ReadToken()
		if err != nil {
			return data
		}
		isName := key.String() == "name"
		value, err := dec.ReadValue()
		if err != nil {
			return data
		}
		if end := int(dec.InputOffset()); isName {
			return slices.Concat(text[:end-len(value)], quoted, text[end:])
		}
	}
	if _, length := dec.StackIndex(dec.StackDepth()); length > 0 {
		member = slices.Insert(member, 0, ',')
	}
	end := dec.InputOffset()
	return slices.Concat(text[:end], member, text[end:])
}
