package agentcard

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// SameApartFromHosts reports whether two served cards say the same, once their
// signatures and the origins of their own endpoints are left out, wherever those
// appear, and whatever the order of lists whose order means nothing. Replicas for
// which it is false have drifted apart.
func SameApartFromHosts(servedA, servedB []byte) bool {
	if bytes.Equal(servedA, servedB) {
		return true
	}
	a, errA := parseCanonical(servedA)
	b, errB := parseCanonical(servedB)
	if errA != nil || errB != nil {
		return false
	}
	own := map[string]bool{}
	for _, card := range []object{a, b} {
		offers, _ := readOffers(card)
		for _, o := range offers {
			own[o.hostPort()] = true
		}
	}
	sortSets(withoutHosts(a, own), cardShape)
	sortSets(withoutHosts(b, own), cardShape)
	return reflect.DeepEqual(a, b)
}

// WithoutHosts returns a served card less its signatures and the origins of its first
// few interfaces. Cards for which it is equal are [SameApartFromHosts], and it costs far less.
func WithoutHosts(served []byte, interfaces []Interface) []byte {
	const maxOrigins = 8
	parts, err := splitSigned(nil, served)
	if err != nil {
		return served
	}
	card := parts.unsigned
	for _, face := range interfaces[:min(len(interfaces), maxOrigins)] {
		if e, ok := parseEndpoint(face.URL, face.Binding); ok {
			card = bytes.ReplaceAll(card, []byte(`"`+strings.TrimSuffix(face.URL, e.rest)), []byte{0})
		}
	}
	return card
}

// parseCanonical parses payload A, in which equal numbers have equal digits.
func parseCanonical(card []byte) (object, error) {
	payload, err := PayloadA(card)
	if err != nil {
		return nil, err
	}
	return parseTree(payload)
}

// A hostlessURL is what remains of a URL. It equals no string.
type hostlessURL string

func withoutHosts(v any, own map[string]bool) any {
	switch v := v.(type) {
	case object:
		for key, member := range v {
			v[key] = withoutHosts(member, own)
		}
	case []any:
		for i, element := range v {
			v[i] = withoutHosts(element, own)
		}
	case string:
		if e, ok := parseEndpoint(v, BindingGRPC); ok && own[e.hostPort()] {
			return hostlessURL(strings.TrimPrefix(e.rest, "/"))
		}
	}
	return v
}

// sortSets sorts, in place, the lists under v whose order means nothing.
func sortSets(v any, s *shape) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			sortSets(element, s.element())
		}
	case object:
		for key, member := range v {
			inner := s.element()
			if f, known := s.fields[key]; known {
				inner = f.shape
			}
			sortSets(member, inner)
			if list, ok := member.([]any); ok && isSet(key, inner) {
				sortByText(list)
			}
		}
	}
}

// isSet holds of every list of A2A but the interfaces, which are in order of
// preference. An unknown list may be ordered, unless its name says otherwise.
func isSet(key string, s *shape) bool {
	if s.kind == '[' {
		return s.elem != interfaceShape && s.elem != oldInterfaceShape
	}
	word, _ := ascii.LastWord(key)
	return slices.Contains([]string{"tags", "keywords", "labels", "categories", "capabilities", "scopes", "schemes", "modes", "required", "enum"}, word)
}

func sortByText(list []any) {
	type entry struct {
		text  []byte
		value any
	}
	entries := make([]entry, len(list))
	for i, v := range list {
		text, _ := json.Marshal(v, json.Deterministic(true)) // A tree always encodes.
		entries[i] = entry{text, v}
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.text, b.text) })
	for i, e := range entries {
		list[i] = e.value
	}
}
