package signing

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"
)

// scalarSize is the size of each half of a P-256 signature.
const scalarSize = 32

var (
	errBadSignature = errors.New("the signature does not hold")
	errKeyType      = errors.New("the key is not ECDSA P-256\n  issue the credential for such a key; in cert-manager, set privateKey.algorithm to ECDSA")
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

// A deterministicSigner is a sigstore signer that follows RFC 6979. Sigstore's
// own ECDSA signer always draws a random nonce, whatever options it is given.
type deterministicSigner struct{ key *ecdsa.PrivateKey }

func (s deterministicSigner) PublicKey(...signature.PublicKeyOption) (crypto.PublicKey, error) {
	return s.key.Public(), nil
}

func (s deterministicSigner) SignMessage(message io.Reader, opts ...signature.SignOption) ([]byte, error) {
	digest, hash, err := signature.ComputeDigestForSigning(message, crypto.SHA256, []crypto.Hash{crypto.SHA256}, opts...)
	if err != nil {
		return nil, err
	}
	return s.key.Sign(nil, digest, hash) // No source of randomness selects RFC 6979.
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

// scalars is an ECDSA signature as sigstore exchanges it, in DER.
type scalars struct{ R, S *big.Int }

// lowS returns the lesser of s and its negation, both of which verify.
func lowS(s *big.Int) *big.Int {
	if negated := new(big.Int).Sub(elliptic.P256().Params().N, s); negated.Cmp(s) < 0 {
		return negated
	}
	return s
}

// sign returns a signature as JWS writes it: R and the low S, side by side.
func sign(signer signature.Signer, message io.Reader) ([]byte, error) {
	der, err := signer.SignMessage(message)
	if err != nil {
		return nil, err
	}
	var sig scalars
	if _, err := asn1.Unmarshal(der, &sig); err != nil {
		return nil, fmt.Errorf("reading the signer's answer: %w", err)
	}
	raw := make([]byte, 2*scalarSize)
	sig.R.FillBytes(raw[:scalarSize])
	lowS(sig.S).FillBytes(raw[scalarSize:])
	return raw, nil
}

// verify accepts only the form that sign gives. So nobody without the key can
// turn one valid signature into another, and pass off old bytes as new.
func verify(verifier signature.Verifier, message io.Reader, raw []byte) error {
	if len(raw) != 2*scalarSize {
		return errBadSignature
	}
	sig := scalars{R: new(big.Int).SetBytes(raw[:scalarSize]), S: new(big.Int).SetBytes(raw[scalarSize:])}
	if lowS(sig.S).Cmp(sig.S) != 0 {
		return errBadSignature
	}
	der, err := asn1.Marshal(sig)
	if err != nil || verifier.VerifySignature(bytes.NewReader(der), message) != nil {
		return errBadSignature
	}
	return nil
}
