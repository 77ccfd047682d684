package signing

import (
	"crypto"
	"crypto/x509"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// An Identity is what a verified chain says of a credential's holder. It is
// shared, and must not be changed.
type Identity struct {
	Namespace string
	Label     string
	// KeyID is the SHA-256 of the key's SubjectPublicKeyInfo, in hex.
	KeyID string
	// KeyIDs is KeyID and then the ids of the intermediates' keys.
	KeyIDs []string
	Voter  bool
	// IssuedAt is when the certificate was really made or, if it does not say,
	// when it starts.
	IssuedAt time.Time
	// NotBefore and NotAfter span the time in which the whole chain is valid.
	NotBefore, NotAfter time.Time
	// Certificates describes the chain, from the credential to the root.
	Certificates []Certificate

	certs    [][]byte // DER, leaf first, without the root
	chain    []byte   // the same, end to end
	key      crypto.PublicKey
	alg      sigkey.Algorithm
	verifier signature.Verifier
}

// A Certificate is one link of a chain.
type Certificate struct {
	// Role is "credential", "root", or "intermediate-1" for the credential's issuer
	// and so on up.
	Role string
	// IssuedAt is as in [Identity].
	IssuedAt, NotAfter time.Time
}

func describeChain(path []*x509.Certificate) []Certificate {
	chain := make([]Certificate, len(path))
	for i, cert := range path {
		start, err := profile.IssuedAt(cert)
		if err != nil {
			start = cert.NotBefore
		}
		chain[i] = Certificate{Role: "intermediate-" + strconv.Itoa(i), IssuedAt: start, NotAfter: cert.NotAfter}
	}
	chain[0].Role, chain[len(chain)-1].Role = "credential", "root"
	return chain
}

// newIdentity describes a verified path, which runs from leaf to root.
func newIdentity(name profile.Name, path []*x509.Certificate) (*Identity, error) {
	leaf := path[0]
	alg, err := sigkey.AlgorithmOf(leaf.PublicKey)
	if err != nil {
		return nil, err
	}
	id := &Identity{
		Namespace: name.Namespace,
		Label:     name.Label,
		Voter:     slices.Contains(leaf.Subject.OrganizationalUnit, profile.VoterUnit),
		key:       leaf.PublicKey,
		alg:       alg,
	}
	id.NotBefore, id.NotAfter = validity(path)
	id.Certificates = describeChain(path)
	for _, cert := range path[:len(path)-1] {
		keyID, err := sigkey.ID(cert.PublicKey)
		if err != nil {
			return nil, err
		}
		id.certs, id.KeyIDs = append(id.certs, slices.Clone(cert.Raw)), append(id.KeyIDs, keyID)
	}
	id.chain, id.KeyID = slices.Concat(id.certs...), id.KeyIDs[0]
	if id.IssuedAt, err = profile.IssuedAt(leaf); err != nil {
		return nil, err
	}
	if id.verifier, err = signature.LoadVerifier(id.key, alg.Hash); err != nil {
		return nil, err
	}
	return id, nil
}

// String returns NAMESPACE/LABEL.
func (id *Identity) String() string { return id.Namespace + "/" + id.Label }

// Chain returns the certificates, as [Fleet.Identify] takes them. The caller must
// not change the result.
func (id *Identity) Chain() []byte { return id.chain }

// ValidAt returns an error, which shows both times, if t lies outside the
// identity's life.
func (id *Identity) ValidAt(t time.Time) error {
	switch {
	case t.Before(id.NotBefore):
		return fmt.Errorf("the credential %s is not yet valid: it starts at %s, and the time is %s; check the clock", id, profile.FormatTime(id.NotBefore), profile.FormatTime(t))
	case t.After(id.NotAfter):
		return fmt.Errorf("the credential %s expired at %s, and the time is %s; issue a new one, or check the clock", id, profile.FormatTime(id.NotAfter), profile.FormatTime(t))
	}
	return nil
}

// validity returns the latest start and the earliest end among certs.
func validity(certs []*x509.Certificate) (notBefore, notAfter time.Time) {
	notBefore, notAfter = certs[0].NotBefore, certs[0].NotAfter
	for _, cert := range certs[1:] {
		if cert.NotBefore.After(notBefore) {
			notBefore = cert.NotBefore
		}
		if cert.NotAfter.Before(notAfter) {
			notAfter = cert.NotAfter
		}
	}
	return notBefore, notAfter
}
