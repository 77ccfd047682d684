package signing

import (
	"encoding/base64"
	"fmt"
	"slices"
	"sync"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/internal/detached"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// SignCard returns a served card with detached JWS signatures in front of those
// by other keys: one over [agentcard.FormB] and, where that differs, one over
// [agentcard.PayloadA], since the A2A SDKs disagree on what is signed. Equal
// cards give equal bytes.
func (c *Credential) SignCard(served []byte) ([]byte, error) {
	// B is first because the JavaScript SDK logs a stack trace for each signature
	// that it tries in vain. Those who check A pass over B in silence.
	return c.cardSigner().Attach(served, agentcard.FormB, agentcard.FormA)
}

func (c *Credential) cardSigner() detached.Signer {
	return detached.Signer{Key: c.signer, Algorithm: c.identity.alg, KeyID: c.identity.KeyID}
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
	sigs = id.ownSignatures(sigs)
	if len(sigs) == 0 {
		return fmt.Errorf("the card has no signature by %s", id)
	}
	for _, sig := range slices.Backward(sigs) { // SignCard puts A last.
		if id.holds(sig, payload) {
			return nil
		}
	}
	return fmt.Errorf("the card is not as %s signed it: %w", id, sigkey.ErrBadSignature)
}

// SignedInOrder reports whether a card that this identity signed has its signatures
// where [Credential.SignCard] puts them. Older nodes put the one over payload A first.
func (id *Identity) SignedInOrder(served []byte) bool {
	payload, sigs, err := agentcard.Detach(nil, served)
	if err != nil || len(sigs) == 0 || !id.namedIn(sigs[0].Protected) {
		return false
	}
	own := id.ownSignatures(sigs)
	return len(own) == 1 || id.holds(own[len(own)-1], payload)
}

func (id *Identity) holds(sig agentcard.Signature, payload []byte) bool {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(sig.Signature)
	return err == nil && sigkey.Verify(id.verifier, detached.Message(sig.Protected, payload), raw) == nil
}

// ownSignatures returns the last few signatures that name this identity's key.
// SignCard removes any that the card's author put there, so they cannot crowd
// out the node's own.
func (id *Identity) ownSignatures(sigs []agentcard.Signature) []agentcard.Signature {
	var own []agentcard.Signature
	for _, sig := range sigs {
		if id.namedIn(sig.Protected) {
			own = append(own, sig)
		}
	}
	return own[max(0, len(own)-maxSignaturesTried):]
}

func (id *Identity) namedIn(protected string) bool {
	header, err := detached.ParseHeader(protected)
	return err == nil && header.Algorithm == id.alg.Name && header.KeyID == id.KeyID && header.Critical == nil
}
