package agentcard

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Form is one of the ways in which signers turn a card into a payload.
type Form string

// The forms.
const (
	FormA    Form = "A"    // see [PayloadA]
	FormSpec Form = "spec" // section 8.4.1 of A2A 1.0
	// FormB is what the JavaScript and Python SDKs sign: the RFC 8785 form of the card's
	// 1.0 fields, less defaults and empty values. It leaves "url" and unknown fields
	// unsigned, so a node never relies on it.
	FormB Form = "B"
	// FormPython is form B in the encoding of the Python SDK's first 1.x versions,
	// which escape text outside ASCII and write 5 as 5.0.
	FormPython Form = "python-1.0"
	// FormPython03 is a whole 0.3 card less its defaults and empty values, with
	// text outside ASCII escaped, as the Python SDK 0.3 signs it.
	FormPython03 Form = "python-0.3"
)

// Forms lists the forms in the order in which to try them, from the one that
// covers all of a card.
func Forms() []Form { return []Form{FormA, FormSpec, FormB, FormPython, FormPython03} }

// Payload returns the bytes that a signature of this form covers.
func (f Form) Payload(card []byte) ([]byte, error) {
	if f == FormA {
		return PayloadA(card)
	}
	tree, err := parseLessSignatures(card)
	if err != nil {
		return nil, err
	}
	kept, _ := f.keep(tree, f.prepare(tree)).(object)
	if f == FormPython || f == FormPython03 {
		return appendPython(nil, kept, f == FormPython), nil
	}
	text, err := encodeTree(kept)
	if err != nil {
		return nil, err
	}
	return canonical(text)
}

func parseLessSignatures(card []byte) (object, error) {
	parts, err := splitSigned(nil, card)
	if err != nil {
		return nil, err
	}
	return parseTree(parts.unsigned)
}

// prepare makes a card ready for keep, in place, and returns the field that it is.
func (f Form) prepare(card object) field {
	if f == FormPython03 {
		blankOldDefaults(card)
		return field{anything, required}
	}
	return field{cardShape, required}
}

// keep returns what a form other than A keeps of v, or nil.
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
	tree, err := parseLessSignatures(card)
	if err != nil {
		return Gap{}, err
	}
	whole, err := respellObject(tree, cardShape)
	if err != nil || f == FormA {
		return Gap{}, err
	}
	root := f.prepare(tree)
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
