package agentcard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// An object is a JSON object whose shape is not yet known. Its values are nil,
// bool, string, number, []any and object.
type object map[string]any

// A number keeps its author's digits: version 1.10 is not 1.1.
type number string

// MarshalJSON returns the digits.
func (n number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// parseTree parses the text of a JSON object.
func parseTree(text []byte) (object, error) {
	s := jsonscan.New(text, jsonscan.MaxServedDepth)
	tree := object{}
	return tree, s.Card(scanInto(s, tree))
}

func scanInto(s *jsonscan.Scanner, o object) func(quoted []byte) error {
	return func(quoted []byte) (err error) {
		o[string(jsonscan.Unquote(quoted))], err = scanTree(s)
		return err
	}
}

func scanTree(s *jsonscan.Scanner) (any, error) {
	switch s.Peek() {
	case '{':
		o := object{}
		return o, s.Members(scanInto(s, o))
	case '[':
		list := []any{}
		err := s.Elements(func() error {
			element, err := scanTree(s)
			list = append(list, element)
			return err
		})
		return list, err
	}
	literal, err := s.Raw()
	if err != nil {
		return nil, err
	}
	switch literal[0] {
	case '"':
		return string(jsonscan.Unquote(literal)), nil
	case 't', 'f':
		return literal[0] == 't', nil
	case 'n':
		return nil, nil
	}
	return number(literal), nil
}

// encodeTree returns compact JSON with sorted keys.
func encodeTree(tree object) ([]byte, error) {
	text, err := json.Marshal(tree, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("cannot encode the card: %w", err)
	}
	return text, nil
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o)) }

// text returns the first of the members that is a string or a number, trimmed.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		if s, _ := asText(o[key]); strings.TrimSpace(s) != "" {
			return strings.TrimSpace(s)
		}
	}
	return ""
}

// set stores v, or removes the member if v is nil.
func (o object) set(key string, v any) {
	if v == nil {
		delete(o, key)
	} else {
		o[key] = v
	}
}

// setAside keeps a value that cannot stay under its own key, where no client
// will trip over it.
func (o object) setAside(key string, v any) {
	if _, taken := o["x-"+key]; !taken && !isEmpty(v) {
		o["x-"+key] = v
	}
}

func asText(v any) (string, bool) {
	if n, ok := v.(number); ok {
		return string(n), true
	}
	s, ok := v.(string)
	return s, ok
}

// asFlag also reads "True", which cards made from templates have.
func asFlag(v any) (value, ok bool) {
	if b, ok := v.(bool); ok {
		return b, true
	}
	s, _ := asText(v)
	switch fold(s) {
	case "true", "yes", "1":
		return true, true
	case "false", "no", "0":
		return false, true
	}
	return false, false
}

// asList reads a lone value as a list of one, as PowerShell writes them.
func asList(v any) []any {
	if list, ok := v.([]any); ok || isEmpty(v) {
		return list
	}
	return []any{v}
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case object:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == ""
}
