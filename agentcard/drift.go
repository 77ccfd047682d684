package agentcard

import (
	"bytes"
	"reflect"
	"strings"
)

// SameApartFromHosts reports whether two served cards say the same, once their
// signatures and the origins of their own endpoints are left out, wherever those
// appear. Replicas for which it is false have drifted apart.
func SameApartFromHosts(servedA, servedB []byte) bool {
	if bytes.Equal(servedA, servedB) {
		return true
	}
	a, errA := parseUnsigned(servedA)
	b, errB := parseUnsigned(servedB)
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
	return reflect.DeepEqual(withoutHosts(a, own), withoutHosts(b, own))
}

// parseUnsigned parses payload A, in which equal numbers have equal digits.
func parseUnsigned(card []byte) (object, error) {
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
		if e, ok := parseEndpoint(v, bindingGRPC); ok && own[e.hostPort()] {
			return hostlessURL(strings.TrimPrefix(e.rest, "/"))
		}
	}
	return v
}
