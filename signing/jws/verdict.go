package jws

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/internal/detached"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// A Verdict describes the signature that holds over the most of a card.
type Verdict struct {
	KeyID     string         `json:"keyId"`
	Algorithm string         `json:"algorithm"`
	Form      agentcard.Form `json:"payload"`
	// Unsigned points to what the signature does not cover; see [agentcard.Gap].
	Unsigned []string `json:"unsigned"`
}

// VerifyCard returns an error unless a signature by one of the keys holds, in
// any [agentcard.Form], and covers every endpoint of the card.
func (s *KeySet) VerifyCard(card []byte) (Verdict, error) {
	candidates, err := s.candidates(card)
	if err != nil {
		return Verdict{}, err
	}
	if err := agentcard.CheckNumbers(card); err != nil {
		return Verdict{}, err
	}
	for _, form := range agentcard.Forms() {
		payload, err := form.Payload(card)
		if err != nil {
			return Verdict{}, err
		}
		i := slices.IndexFunc(candidates, func(c candidate) bool { return c.holds(payload) })
		if i >= 0 && (form == agentcard.FormA || allHold(candidates, candidates[i].key.KeyID, card, form)) {
			return candidates[i].verdict(card, form)
		}
	}
	return Verdict{}, fmt.Errorf("the card is not as the key %.80q signed it: %w\n  it has changed since, or another key of that name signed it",
		candidates[0].key.KeyID, sigkey.ErrBadSignature)
}

// allHold reports whether each signature by a key holds over the payload of a
// partial form, or over one that the same signer may have added to it. One that
// does not was over more of the card, and shows that to have changed.
func allHold(candidates []candidate, keyID string, card []byte, form agentcard.Form) bool {
	forms := []agentcard.Form{form}
	if form == agentcard.FormSpec || form == agentcard.FormB {
		forms = []agentcard.Form{agentcard.FormSpec, agentcard.FormB}
	}
	var payloads [][]byte
	for _, form := range forms {
		if payload, err := form.Payload(card); err == nil {
			payloads = append(payloads, payload)
		}
	}
	return !slices.ContainsFunc(candidates, func(c candidate) bool {
		return c.key.KeyID == keyID && !slices.ContainsFunc(payloads, c.holds)
	})
}

// VerifyWholeCard is [KeySet.VerifyCard] for one who acts on the card or vouches
// for it: what is left unsigned must add nothing to what the card says.
func (s *KeySet) VerifyWholeCard(card []byte) error {
	verdict, err := s.VerifyCard(card)
	if err != nil || len(verdict.Unsigned) == 0 {
		return err
	}
	unsigned, err := verdict.Form.UnsignedClaims(card)
	if err != nil || len(unsigned) == 0 {
		return err
	}
	fix := `remove that from the card, or have its author sign all of it with "a2a-node sign"`
	if bytes.Contains(card, []byte(`"$case"`)) {
		fix = "the JavaScript SDK signs security schemes only in their JSON form: have its author give it AgentCard.toJSON(card)"
	}
	return fmt.Errorf("the signature leaves out %.200q, which anyone could have written\n  %s", strings.Join(unsigned, ", "), fix)
}

// A candidate is a signature with the trusted key that it names.
type candidate struct {
	agentcard.Signature
	alg jose.SignatureAlgorithm
	key jose.JSONWebKey
}

// candidates returns at least one candidate, or why the card has none.
func (s *KeySet) candidates(card []byte) ([]candidate, error) {
	sigs, err := agentcard.Signatures(card)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	var first error
	for _, sig := range sigs {
		found, err := s.candidatesOf(sig)
		candidates, first = append(candidates, found...), cmp.Or(first, err)
	}
	if len(candidates) == 0 {
		return nil, cmp.Or(first, errors.New("the card is not signed\n  its author can sign it with \"a2a-node sign\""))
	}
	return candidates, nil
}

func (s *KeySet) candidatesOf(sig agentcard.Signature) (candidates []candidate, err error) {
	header, err := detached.ParseHeader(sig.Protected)
	switch {
	case err != nil:
		return nil, errors.New(`the signature's "protected" is not a JWS header in base64url`)
	case !isPublicKeyAlgorithm(header.Algorithm):
		return nil, fmt.Errorf("the signature's algorithm is %.20q, which does not show who signed; it must be ECDSA, EdDSA or RSA", header.Algorithm)
	case header.Critical != nil:
		return nil, errors.New(`the signature depends on an extension ("crit") that A2A does not have`)
	}
	for _, key := range s.keys {
		if key.KeyID == header.KeyID && (key.Algorithm == "" || key.Algorithm == string(header.Algorithm)) {
			candidates = append(candidates, candidate{sig, header.Algorithm, key})
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("the card is signed by an unknown key: the JWKS has no %s key %.80q\n  get the current keys from the card's author", header.Algorithm, header.KeyID)
	}
	return candidates, nil
}

func isPublicKeyAlgorithm(alg jose.SignatureAlgorithm) bool {
	return slices.Contains([]jose.SignatureAlgorithm{
		jose.ES256, jose.ES384, jose.ES512, jose.EdDSA, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	}, alg)
}

// holds leaves the check to go-jose, since other signers use algorithms, and
// high values of S, that a fleet refuses.
func (c candidate) holds(payload []byte) bool {
	parsed, err := jose.ParseDetached(c.Protected+".."+c.Signature.Signature, payload, []jose.SignatureAlgorithm{c.alg})
	return err == nil && parsed.DetachedVerify(payload, c.key.Key) == nil
}

func (c candidate) verdict(card []byte, form agentcard.Form) (Verdict, error) {
	gap, err := form.Gap(card)
	if err != nil {
		return Verdict{}, err
	}
	if len(gap.Endpoints) > 0 {
		return Verdict{}, fmt.Errorf("the signature holds over payload %s, which leaves the endpoint %.200q unsigned\n"+
			`  its author must list it in "supportedInterfaces", or sign the card with "a2a-node sign"`, form, gap.Endpoints[0])
	}
	return Verdict{KeyID: c.key.KeyID, Algorithm: string(c.alg), Form: form, Unsigned: gap.Fields}, nil
}
