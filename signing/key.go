package signing

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"io"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"
)

// keyID names a key by the SHA-256 of its SubjectPublicKeyInfo, in hex. Unlike
// a certificate's fingerprint, the key's holder cannot vary it.
func keyID(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:]), nil
}

func sameKey(a, b crypto.PublicKey) bool {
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
	alg, err := algorithmOf(s.key.Public())
	if err != nil {
		return nil, err
	}
	digest, hash, err := signature.ComputeDigestForSigning(message, alg.hash, []crypto.Hash{alg.hash}, opts...)
	if err != nil {
		return nil, err
	}
	return s.key.Sign(nil, digest, hash) // For ECDSA, no source of randomness selects RFC 6979.
}

// A certificateSigner lets crypto/x509 sign with any sigstore signer.
type certificateSigner struct {
	signer signature.Signer
	public crypto.PublicKey
}

func (s certificateSigner) Public() crypto.PublicKey { return s.public }

func (s certificateSigner) Sign(_ io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	return s.signer.SignMessage(nil, options.WithDigest(digest), options.WithCryptoSignerOpts(opts))
}
