package sigkey

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/go-jose/go-jose/v4"
	"github.com/sigstore/sigstore/pkg/signature"
)

// The errors of a wrong signature and of a wrong kind of key.
var (
	ErrBadSignature = errors.New("the signature does not hold")
	ErrType         = fmt.Errorf("the key is not ECDSA (P-256 or P-384), Ed25519, or RSA of %d to %d bits\n"+
		"  issue the credential for such a key; in cert-manager, set privateKey.algorithm and privateKey.size", MinRSABits, MaxRSABits)
)

// An Algorithm is the one way in which a key signs. The key decides it, and
// never a header that comes with a signature.
type Algorithm struct {
	Name  jose.SignatureAlgorithm
	Hash  crypto.Hash    // zero for Ed25519, which takes the whole message
	Curve elliptic.Curve // nil unless ECDSA
}

// AlgorithmOf returns [ErrType] for a key that a fleet does not use.
func AlgorithmOf(key crypto.PublicKey) (Algorithm, error) {
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		switch key.Curve {
		case elliptic.P256():
			return Algorithm{jose.ES256, crypto.SHA256, key.Curve}, nil
		case elliptic.P384():
			return Algorithm{jose.ES384, crypto.SHA384, key.Curve}, nil
		}
	case *rsa.PublicKey:
		if bits := key.N.BitLen(); MinRSABits <= bits && bits <= MaxRSABits {
			return Algorithm{Name: jose.RS256, Hash: crypto.SHA256}, nil
		}
	case ed25519.PublicKey:
		return Algorithm{Name: jose.EdDSA}, nil
	}
	return Algorithm{}, ErrType
}

func algorithmBehind(holder signature.PublicKeyProvider) (Algorithm, error) {
	key, err := holder.PublicKey()
	if err != nil {
		return Algorithm{}, err
	}
	return AlgorithmOf(key)
}

// Sign returns a signature as JWS writes it.
func Sign(signer signature.Signer, message io.Reader) ([]byte, error) {
	alg, err := algorithmBehind(signer)
	if err != nil {
		return nil, err
	}
	sig, err := signer.SignMessage(message)
	if err != nil || alg.Curve == nil {
		return sig, err
	}
	return joinScalars(alg.Curve, sig)
}

// Verify accepts only the form that Sign gives. So nobody without the key can
// turn one valid signature into another, and pass off old bytes as new.
func Verify(verifier signature.Verifier, message io.Reader, sig []byte) error {
	alg, err := algorithmBehind(verifier)
	if err == nil && alg.Curve != nil {
		sig, err = splitScalars(alg.Curve, sig)
	}
	if err != nil || verifier.VerifySignature(bytes.NewReader(sig), message) != nil {
		return ErrBadSignature
	}
	return nil
}

// scalars is an ECDSA signature as sigstore exchanges it, in DER.
type scalars struct{ R, S *big.Int }

func scalarSize(curve elliptic.Curve) int { return curve.Params().BitSize / 8 }

// lowS returns the lesser of s and its negation, both of which verify.
func lowS(curve elliptic.Curve, s *big.Int) *big.Int {
	if negated := new(big.Int).Sub(curve.Params().N, s); negated.Cmp(s) < 0 {
		return negated
	}
	return s
}

// joinScalars turns DER into R and the low S, side by side.
func joinScalars(curve elliptic.Curve, der []byte) ([]byte, error) {
	var sig scalars
	inRange := func(n *big.Int) bool { return n.Sign() > 0 && n.Cmp(curve.Params().N) < 0 }
	if _, err := asn1.Unmarshal(der, &sig); err != nil || !inRange(sig.R) || !inRange(sig.S) {
		return nil, fmt.Errorf("the signer's answer is not an ECDSA %s signature in DER", curve.Params().Name)
	}
	size := scalarSize(curve)
	raw := make([]byte, 2*size)
	sig.R.FillBytes(raw[:size])
	lowS(curve, sig.S).FillBytes(raw[size:])
	return raw, nil
}

// splitScalars undoes joinScalars, and refuses what that never gives.
func splitScalars(curve elliptic.Curve, raw []byte) ([]byte, error) {
	size := scalarSize(curve)
	if len(raw) != 2*size {
		return nil, ErrBadSignature
	}
	sig := scalars{R: new(big.Int).SetBytes(raw[:size]), S: new(big.Int).SetBytes(raw[size:])}
	if lowS(curve, sig.S).Cmp(sig.S) != 0 {
		return nil, ErrBadSignature
	}
	return asn1.Marshal(sig)
}
