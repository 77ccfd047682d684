package signing

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/agentcard"
)

// An Author signs cards with a bare key, for readers outside the fleet.
type Author struct {
	signer signature.Signer
	public crypto.PublicKey
	alg    algorithm
	keyID  string
}

// NewAuthor returns an author whose signatures name their key kid. If that is
// empty, they name it as a fleet's JWKS would.
func NewAuthor(signer signature.Signer, kid string) (*Author, error) {
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	alg, err := algorithmOf(public)
	if err != nil {
		return nil, err
	}
	id, err := keyID(public)
	if err != nil {
		return nil, err
	}
	return &Author{signer: signer, public: public, alg: alg, keyID: cmp.Or(kid, id)}, nil
}

// SignCard signs a card as it is written, in the way of [Credential.SignCard].
// It refuses what [agentcard.CheckNumbers] does. It does not sign payload B if that
// lacks an endpoint of the card, since an SDK would then accept any other.
func (a *Author) SignCard(card []byte) ([]byte, error) {
	if err := agentcard.CheckNumbers(card); err != nil {
		return nil, fmt.Errorf("cannot sign the card: %w", err)
	}
	if gap, err := agentcard.FormB.Gap(card); err == nil && len(gap.Endpoints) > 0 {
		return a.attach(card, agentcard.FormA)
	}
	return a.attach(card, agentcard.FormB, agentcard.FormA)
}

// attach signs the card in each form, and puts those signatures first. It replaces
// any that name this author's key, and keeps the others.
func (a *Author) attach(card []byte, forms ...agentcard.Form) ([]byte, error) {
	others, err := agentcard.Signatures(card)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(sig agentcard.Signature) bool {
		header, err := parseHeader(sig.Protected)
		return err == nil && header.KeyID == a.keyID
	})
	own, err := a.signatures(card, forms)
	if err != nil {
		return nil, fmt.Errorf("cannot sign the card: %w", err)
	}
	return agentcard.ReplaceSignatures(card, append(own, others...)...)
}

// signatures signs equal payloads once.
func (a *Author) signatures(card []byte, forms []agentcard.Form) (sigs []agentcard.Signature, err error) {
	var previous []byte
	for _, form := range forms {
		payload, err := form.Payload(card)
		if err != nil {
			return nil, err
		}
		if bytes.Equal(payload, previous) {
			continue
		}
		sig, err := a.signDetached(payload)
		if err != nil {
			return nil, err
		}
		sigs, previous = append(sigs, sig), payload
	}
	return sigs, nil
}

func (a *Author) signDetached(payload []byte) (agentcard.Signature, error) {
	header, err := json.Marshal(jwsHeader{Algorithm: a.alg.name, KeyID: a.keyID, Type: "JOSE"})
	if err != nil {
		return agentcard.Signature{}, err
	}
	protected := base64.RawURLEncoding.EncodeToString(header)
	sig, err := sign(a.signer, jwsMessage(protected, payload))
	if err != nil {
		return agentcard.Signature{}, err
	}
	return agentcard.Signature{Protected: protected, Signature: base64.RawURLEncoding.EncodeToString(sig)}, nil
}

// JWKS returns the JSON Web Key Set that verifies this author's cards.
func (a *Author) JWKS() ([]byte, error) {
	key := jose.JSONWebKey{Key: a.public, KeyID: a.keyID, Algorithm: string(a.alg.name), Use: "sig"}
	return json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key}}, jsontext.WithIndent("  "))
}

// WriteJWKS saves [Author.JWKS] in a new file. It leaves a file that exists as
// it is, and that is an error unless the file has this author's key.
func (a *Author) WriteJWKS(path string) error {
	jwks, err := a.JWKS()
	if err != nil {
		return err
	}
	err = createFile(path, append(jwks, '\n'), public)
	if !errors.Is(err, fs.ErrExist) {
		return explainWrite("the public key", err)
	}
	isOwn := func(key jose.JSONWebKey) bool { return key.KeyID == a.keyID && sameKey(key.Key, a.public) }
	if set, err := LoadKeySet(path); err == nil && slices.ContainsFunc(set.keys, isOwn) {
		return nil
	}
	return fmt.Errorf("%s exists, and is not a JWKS with this key\n  a key is never overwritten: move that file away, or choose another", path)
}
