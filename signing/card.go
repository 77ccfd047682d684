package signing

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A jwsHeader is the protected header of a card's signature. It has no "jku":
// every node serves the same bytes, and each has its own address for the keys.
type jwsHeader struct {
	Algorithm jose.SignatureAlgorithm `json:"alg"`
	KeyID     string                  `json:"kid"`
	Type      string                  `json:"typ"`
	Critical  jsontext.Value          `json:"crit,omitzero"`
}

// jwsMessage is what a JWS signs (RFC 7515, section 5.1).
func jwsMessage(protected string, payload []byte) io.Reader {
	return bytes.NewReader(base64.RawURLEncoding.AppendEncode([]byte(protected+"."), payload))
}

// SignCard returns a served card with detached JWS signatures in front of those
// by other keys: one over [agentcard.PayloadB] and, where that differs, one over
// [agentcard.PayloadA], since the A2A SDKs disagree on what is signed. Equal
// cards give equal bytes.
func (c *Credential) SignCard(served []byte) ([]byte, error) {
	// B is first because the JavaScript SDK logs a stack trace for each signature
	// that it tries in vain. Those who check A pass over B in silence.
	return c.author().attach(served, agentcard.FormB, agentcard.FormA)
}

func (c *Credential) author() *Author {
	return &Author{signer: c.signer, public: c.identity.key, alg: c.identity.alg, keyID: c.identity.KeyID}
}

// A payload is about the size of its card, so each that became garbage would leave
// a hole among the cards that a node keeps.
var payloads = sync.Pool{New: func() any { return new([]byte) }}

// VerifyCard returns an error unless a signature by this identity's key holds
// over [agentcard.PayloadA]. One over payload B alone is not enough, because B
// leaves parts of a card unsigned.
func (id *Identity) VerifyCard(served []byte) error {
	buffer := payloads.Get().(*[]byte)
	defer payloads.Put(buffer)
	payload, sigs, err := agentcard.Detach(*buffer, served)
	if err != nil {
		return fmt.Errorf("cannot verify the card: %w", err)
	}
	*buffer = payload
	sigs = id.claimed(sigs)
	if len(sigs) == 0 {
		return fmt.Errorf("the card has no signature by %s", id)
	}
	for _, sig := range slices.Backward(sigs) { // SignCard puts A last.
		if id.holds(sig, payload) {
			return nil
		}
	}
	return fmt.Errorf("the card is not as %s signed it: %w", id, errBadSignature)
}

// SignedInOrder reports whether a card that this identity signed has its signatures
// where [Credential.SignCard] puts them. Older nodes put the one over payload A first.
func (id *Identity) SignedInOrder(served []byte) bool {
	payload, sigs, err := agentcard.Detach(nil, served)
	if err != nil || len(sigs) == 0 || !id.namedIn(sigs[0].Protected) {
		return false
	}
	own := id.claimed(sigs)
	return len(own) == 1 || id.holds(own[len(own)-1], payload)
}

func (id *Identity) holds(sig agentcard.Signature, payload []byte) bool {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(sig.Signature)
	return err == nil && verify(id.verifier, jwsMessage(sig.Protected, payload), raw) == nil
}

// claimed returns the last few signatures that name this identity's key.
// SignCard removes any that the card's author put there, so they cannot crowd
// out the node's own.
func (id *Identity) claimed(sigs []agentcard.Signature) []agentcard.Signature {
	var own []agentcard.Signature
	for _, sig := range sigs {
		if id.namedIn(sig.Protected) {
			own = append(own, sig)
		}
	}
	return own[max(0, len(own)-maxSignaturesTried):]
}

func (id *Identity) namedIn(protected string) bool {
	header, err := parseHeader(protected)
	return err == nil && header.Algorithm == id.alg.name && header.KeyID == id.KeyID && header.Critical == nil
}

func parseHeader(protected string) (header jwsHeader, err error) {
	text, err := base64.RawURLEncoding.DecodeString(protected)
	if err == nil {
		err = json.Unmarshal(text, &header)
	}
	return header, err
}
