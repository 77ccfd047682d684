// Package jws signs and verifies cards outside a fleet. An [Author] signs a card
// with a bare key, and a [KeySet] verifies it.
//
// Only keys that the reader has chosen are trusted, and never one that a card names.
package jws

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/internal/detached"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// An Author signs cards with a bare key, for readers outside the fleet.
type Author struct {
	signer detached.Signer
	public crypto.PublicKey
}

// NewAuthor returns an author whose signatures name their key kid. If that is
// empty, they name it as a fleet's JWKS would.
func NewAuthor(signer signature.Signer, kid string) (*Author, error) {
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	alg, err := sigkey.AlgorithmOf(public)
	if err != nil {
		return nil, err
	}
	id, err := sigkey.ID(public)
	if err != nil {
		return nil, err
	}
	return &Author{signer: detached.Signer{Key: signer, Algorithm: alg, KeyID: cmp.Or(kid, id)}, public: public}, nil
}

// SignCard signs a card as it is written, in the way of a fleet's credential.
// It refuses what [agentcard.CheckNumbers] does. It does not sign payload B if that
// lacks an endpoint of the card, since an SDK would then accept any other.
func (a *Author) SignCard(card []byte) ([]byte, error) {
	if err := agentcard.CheckNumbers(card); err != nil {
		return nil, fmt.Errorf("cannot sign the card: %w", err)
	}
	if gap, err := agentcard.FormB.Gap(card); err == nil && len(gap.Endpoints) > 0 {
		return a.signer.Attach(card, agentcard.FormA)
	}
	return a.signer.Attach(card, agentcard.FormB, agentcard.FormA)
}

// JWKS returns the JSON Web Key Set that verifies this author's cards.
func (a *Author) JWKS() ([]byte, error) {
	key := jose.JSONWebKey{Key: a.public, KeyID: a.signer.KeyID, Algorithm: string(a.signer.Algorithm.Name), Use: "sig"}
	return json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key}}, jsontext.WithIndent("  "))
}

// WriteJWKS saves [Author.JWKS] in a new file. It leaves a file that exists as
// it is, and that is an error unless the file has this author's key.
func (a *Author) WriteJWKS(path string) error {
	jwks, err := a.JWKS()
	if err != nil {
		return err
	}
	err = keyfile.Create(path, append(jwks, '\n'), keyfile.Public)
	if !errors.Is(err, fs.ErrExist) {
		return keyfile.ExplainWrite("the public key", err)
	}
	isOwn := func(key jose.JSONWebKey) bool { return key.KeyID == a.signer.KeyID && sigkey.Equal(key.Key, a.public) }
	if set, err := LoadKeySet(path); err == nil && slices.ContainsFunc(set.keys, isOwn) {
		return nil
	}
	return fmt.Errorf("%s exists, and is not a JWKS with this key\n  a key is never overwritten: move that file away, or choose another", path)
}
