package source

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard"
)

// fields has a hash of each value in a document's cards, by JSONPath. That of an
// object is of its keys, and that of an array of its length. So a value that comes
// or goes is a change to what holds it. Of signatures, only the keys' ids count.
type fields map[string]uint64

func fieldsOf(cards []*agentcard.Card) fields {
	f := fields{"$": 0}
	for i, card := range cards {
		path := "$"
		if len(cards) > 1 {
			path = f.addElement(path, i)
		}
		// The card has been read, so it is valid JSON. Signatures may be malformed.
		payload, _ := agentcard.PayloadA(card.Original())
		f.addValue(path, jsontext.NewDecoder(bytes.NewBuffer(payload)))
		signatures, _ := agentcard.Signatures(card.Original())
		f.add(path+".signatures", nil)
		for _, signature := range signatures {
			f.add(path+".signatures", keyID(signature))
		}
	}
	return f
}

// add folds text into the hash of the value at path.
func (f fields) add(path string, text []byte) {
	digest := xxhash.NewWithSeed(f[path])
	_, _ = digest.Write(text)
	f[path] = digest.Sum64()
}

// addElement counts an element of the array at path, and returns the element's path.
func (f fields) addElement(path string, index int) string {
	f.add(path, []byte(","))
	return path + "[" + strconv.Itoa(index) + "]"
}

// addValue adds the decoder's next value. Within a field whose path is too long to
// show, it tells no values apart, which bounds the memory that paths take.
func (f fields) addValue(path string, dec *jsontext.Decoder) {
	kind := dec.PeekKind()
	if kind != '{' && kind != '[' || len(path) > maxFieldPath {
		value, _ := dec.ReadValue()
		f.add(path, value)
		return
	}
	f.add(path, []byte{byte(kind)})
	_, _ = dec.ReadToken()
	for i := 0; !slices.Contains([]jsontext.Kind{'}', ']', 0}, dec.PeekKind()); i++ {
		if kind == '[' {
			f.addValue(f.addElement(path, i), dec)
			continue
		}
		token, _ := dec.ReadToken()
		key := token.String()
		f.add(path, []byte(key))
		f.addValue(path+"."+key, dec)
	}
	_, _ = dec.ReadToken()
}

func keyID(signature agentcard.Signature) []byte {
	var header struct {
		KeyID string `json:"kid"`
	}
	text, _ := base64.RawURLEncoding.DecodeString(signature.Protected)
	_ = json.Unmarshal(text, &header) // A malformed header names no key.
	return []byte(header.KeyID)
}

// differingIn lists the paths that both have, with different values.
func (f fields) differingIn(other fields) []string {
	var paths []string
	for path, hash := range f {
		if otherHash, ok := other[path]; ok && otherHash != hash {
			paths = append(paths, path)
		}
	}
	return paths
}
