package agentcard

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Form is one of the ways in which signers turn a card into a payload.
type Form string

// The forms, from the one that covers the most.
const (
	FormA    Form = "A"    // see [PayloadA]
	FormSpec Form = "spec" // section 8.4.1 of A2A 1.0
	FormB    Form = "B"    // see [PayloadB]
)

// Payload returns the bytes that a signature of this form covers.
func (f Form) Payload(card []byte) ([]byte, error) {
	if f == FormA {
		return PayloadA(card)
	}
	tree, err := parseUnsigned(card)
	if err != nil {
		return nil, err
	}
	kept, _ := f.keep(tree, field{cardShape, required}).(object)
	text, err := encodeTree(kept)
	if err != nil {
		return nil, err
	}
	return canonical(text)
}

// keep returns what the spec form or form B keeps of v, or nil.
func (f Form) keep(v any, of field) any {
	if f == FormSpec {
		return present(v, of)
	}
	return prune(v, of.shape)
}

// A Gap is what anyone could have added to a card, or changed in it, without
// breaking a signature.
type Gap struct {
	// Fields holds JSON Pointers, in order, to the first 100 unsigned values.
	Fields []string
	// Endpoints holds the addresses that only unsigned values name. A "url"
	// that repeats a signed interface is not among them.
	Endpoints []string
}

// Gap returns what a signature of this form leaves unsigned. It refuses a card
// that spells one field in two ways, since a client may read the unsigned one.
func (f Form) Gap(card []byte) (Gap, error) {
	tree, err := parseUnsigned(card)
	if err != nil {
		return Gap{}, err
	}
	whole, err := respellObject(tree, cardShape)
	if err != nil || f == FormA {
		return Gap{}, err
	}
	root := field{cardShape, required}
	signed, _ := f.keep(tree, root).(object)
	gap := Gap{Endpoints: unsignedEndpoints(whole, signed)}
	f.findUnsigned(&gap, tree, root, "")
	return gap, nil
}

func (f Form) findUnsigned(gap *Gap, v any, of field, at jsontext.Pointer) {
	switch {
	case len(gap.Fields) == maxUnsignedFields, f == FormSpec && of.shape == anything:
		return
	case of.shape == nil || f.keep(v, of) == nil:
		gap.Fields = append(gap.Fields, string(at))
		return
	}
	switch v := v.(type) {
	case object:
		for _, key := range v.keys() {
			f.findUnsigned(gap, v[key], of.shape.signedField(key), at.AppendToken(fmt.Sprintf("%.80s", key)))
		}
	case []any:
		for i, element := range v {
			f.findUnsigned(gap, element, field{of.shape.element(), required}, at.AppendToken(strconv.Itoa(i)))
		}
	}
}

// A destination is where a card sends its caller. It is taken as written, since
// a client may dial an address that a node would leave out.
type destination struct{ address, tenant string }

func unsignedEndpoints(whole, signed object) (addresses []string) {
	known := map[destination]bool{}
	for _, d := range destinations(signed) {
		// The 0.x fields have no tenant, so they repeat an interface with any.
		known[d], known[destination{address: d.address}] = true, true
	}
	for _, d := range destinations(whole) {
		if !known[d] {
			addresses, known[d] = append(addresses, d.address), true
		}
	}
	return addresses
}

func destinations(card object) (all []destination) {
	for _, key := range []string{"supportedInterfaces", "url", "additionalInterfaces"} {
		for _, v := range asList(card[key]) {
			entry, ok := v.(object)
			if !ok {
				entry = object{"url": v}
			}
			if address := entry.text("url"); address != "" {
				all = append(all, destination{address, entry.text("tenant")})
			}
		}
	}
	return all
}
