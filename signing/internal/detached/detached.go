// Package detached puts detached JWS signatures on a card, for credentials and for
// authors outside a fleet alike.
package detached

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// A Header is the protected header of a card's signature. It has no "jku":
// every node serves the same bytes, and each has its own address for the keys.
type Header struct {
	Algorithm jose.SignatureAlgorithm `json:"alg"`
	KeyID     string                  `json:"kid"`
	Type      string                  `json:"typ"`
	Critical  jsontext.Value          `json:"crit,omitzero"`
}

// ParseHeader decodes the "protected" member of a signature.
func ParseHeader(protected string) (header Header, err error) {
	text, err := base64.RawURLEncoding.DecodeString(protected)
	if err == nil {
		err = json.Unmarshal(text, &header)
	}
	return header, err
}

// Message is what a JWS signs (RFC 7515, section 5.1).
func Message(protected string, payload []byte) io.Reader {
	return bytes.NewReader(base64.RawURLEncoding.AppendEncode([]byte(protected+"."), payload))
}

// A Signer signs cards with one key.
type Signer struct {
	Key       signature.Signer
	Algorithm sigkey.Algorithm
	KeyID     string
}

// Attach signs the card in each form, and puts those signatures first. It replaces
// any that name this signer's key, and keeps the others.
func (s Signer) Attach(card []byte, forms ...agentcard.Form) ([]byte, error) {
	others, err := agentcard.Signatures(card)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(sig agentcard.Signature) bool {
		header, err := ParseHeader(sig.Protected)
		return err == nil && header.KeyID == s.KeyID
	})
	own, err := s.signatures(card, forms)
	if err != nil {
		return nil, fmt.Errorf("cannot sign the card: %w", err)
	}
	return agentcard.ReplaceSignatures(card, append(own, others...)...)
}

// signatures signs equal payloads once.
func (s Signer) signatures(card []byte, forms []agentcard.Form) (sigs []agentcard.Signature, err error) {
	var previous []byte
	for _, form := range forms {
		payload, err := form.Payload(card)
		if err != nil {
			return nil, err
		}
		if bytes.Equal(payload, previous) {
			continue
		}
		sig, err := s.Sign(payload)
		if err != nil {
			return nil, err
		}
		sigs, previous = append(sigs, sig), payload
	}
	return sigs, nil
}

// Sign returns a signature over payload.
func (s Signer) Sign(payload []byte) (agentcard.Signature, error) {
	header, err := json.Marshal(Header{Algorithm: s.Algorithm.Name, KeyID: s.KeyID, Type: "JOSE"})
	if err != nil {
		return agentcard.Signature{}, err
	}
	protected := base64.RawURLEncoding.EncodeToString(header)
	sig, err := sigkey.Sign(s.Key, Message(protected, payload))
	if err != nil {
		return agentcard.Signature{}, err
	}
	return agentcard.Signature{Protected: protected, Signature: base64.RawURLEncoding.EncodeToString(sig)}, nil
}
