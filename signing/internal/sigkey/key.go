// Package sigkey signs and verifies bytes with one key, and names that key.
//
// The key alone decides the algorithm, and only one encoding of a signature verifies.
package sigkey

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"io"

	"github.com/sigstore/sigstore/pkg/signature"
)

// ID names a key by the SHA-256 of its SubjectPublicKeyInfo, in hex. Unlike
// a certificate's fingerprint, the key's holder cannot vary it.
func ID(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:]), nil
}

// Equal reports whether two public keys are the same.
func Equal(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// A deterministicSigner is a sigstore signer that gives equal messages equal
// signatures. Sigstore's own ECDSA signer always draws a random nonce, whatever
// options it is given.
type deterministicSigner struct{ key crypto.Signer }

func (s deterministicSigner) PublicKey(...signature.PublicKeyOption) (crypto.PublicKey, error) {
	return s.key.Public(), nil
}

func (s deterministicSigner) SignMessage(message io.Reader, opts ...signature.SignOption) ([]byte, error) {
	alg, err := AlgorithmOf(s.key.Public())
	if err != nil {
		return nil, err
	}
	digest, hash, err := signature.ComputeDigestForSigning(message, alg.Hash, []crypto.Hash{alg.Hash}, opts...)
	if err != nil {
		return nil, err
	}
	return s.key.Sign(nil, digest, hash) // For ECDSA, no source of randomness selects RFC 6979.
}

// Generate makes an ECDSA P-256 key.
func Generate() (*ecdsa.PrivateKey, error) {
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// NewSigner returns a signer that gives equal messages equal signatures.
func NewSigner(key crypto.Signer) signature.Signer { return deterministicSigner{key} }
