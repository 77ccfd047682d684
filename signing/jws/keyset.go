package jws

import (
	"bytes"
	"crypto/rsa"
	"errors"
	"fmt"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// A KeySet is the public keys that a reader has chosen to trust. Nothing in a
// card adds to it: "jku", "jwk" and "x5c" in a signature's header are ignored.
type KeySet struct{ keys []jose.JSONWebKey }

// LoadKeySet reads a JSON Web Key Set from a file.
func LoadKeySet(path string) (set *KeySet, err error) {
	data, err := keyfile.Read(path)
	if err == nil {
		set, err = ParseKeySet(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read keys from %s: %w", path, err)
	}
	return set, nil
}

// ParseKeySet reads a JSON Web Key Set. As RFC 7517 asks, it passes over keys
// that it cannot use, so long as one remains.
func ParseKeySet(data []byte) (*KeySet, error) {
	const form = `a JWKS is {"keys": [{"kty": …, "kid": …}]}, as "a2a-node sign --jwks-out" writes it`
	text, err := keyfile.DecodeText(data)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte(keyfile.PEMBegin)) && !jsontext.Value(text).IsValid() {
		return nil, errors.New("it is PEM text\n  " + form)
	}
	var file struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s\n  %s", describeJSONError(err, text), form)
	}
	set, cause := new(KeySet), errors.New("it has no keys\n  "+form)
	for i, entry := range file.Keys {
		if key, err := parseKey(entry); err == nil {
			set.keys = append(set.keys, key)
		} else {
			cause = fmt.Errorf("it has no key that can verify a card: key %d %w", i+1, err)
		}
	}
	if len(set.keys) == 0 {
		return nil, cause
	}
	return set, nil
}

func describeJSONError(err error, text []byte) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return `it has no list of "keys"`
	}
	line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
	return fmt.Sprintf("line %d: not valid JSON: %v", line, syntax.Err)
}

func parseKey(entry []byte) (key jose.JSONWebKey, err error) {
	if err := key.UnmarshalJSON(entry); err != nil {
		return key, fmt.Errorf("is malformed: %w", err)
	}
	rsaKey, _ := key.Key.(*rsa.PublicKey)
	switch {
	case !key.IsPublic():
		return key, errors.New("is a secret or private key; give only the public one")
	case key.KeyID == "":
		return key, errors.New(`has no "kid", by which a signature names its key`)
	case key.Use != "" && key.Use != "sig":
		return key, fmt.Errorf(`has the "use" %.20q, and not "sig"`, key.Use)
	case rsaKey != nil && (rsaKey.N.BitLen() < sigkey.MinRSABits || rsaKey.N.BitLen() > sigkey.MaxRSABits):
		return key, fmt.Errorf("is not RSA of %d to %d bits", sigkey.MinRSABits, sigkey.MaxRSABits)
	}
	return key, nil
}

// Equal reports whether two sets have the same keys in the same order.
func (s *KeySet) Equal(other *KeySet) bool {
	return slices.EqualFunc(s.keys, other.keys, func(a, b jose.JSONWebKey) bool {
		return a.KeyID == b.KeyID && a.Algorithm == b.Algorithm && sigkey.Equal(a.Key, b.Key)
	})
}
