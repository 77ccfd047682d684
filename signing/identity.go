package signing

import (
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
)

// voterUnit is the organizational unit that marks a voter's certificate.
const voterUnit = "a2a-node-voter"

// oidIssuedAt names the extension that holds a certificate's true issue time,
// as an INTEGER of Unix nanoseconds. It is a random GUID under the arc that
// Microsoft sets aside for them; crypto/x509 cannot read the UUID arc, 2.25.
var oidIssuedAt = asn1.ObjectIdentifier{1, 2, 840, 113556, 1, 8000, 2554, 41637, 9174, 52210, 19331, 38492, 7410263, 12938551, 1}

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
	alg      algorithm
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
		start, err := issuedAt(cert)
		if err != nil {
			start = cert.NotBefore
		}
		chain[i] = Certificate{Role: "intermediate-" + strconv.Itoa(i), IssuedAt: start, NotAfter: cert.NotAfter}
	}
	chain[0].Role, chain[len(chain)-1].Role = "credential", "root"
	return chain
}

// newIdentity describes a verified path, which runs from leaf to root.
func newIdentity(name spiffeID, path []*x509.Certificate) (*Identity, error) {
	leaf := path[0]
	alg, err := algorithmOf(leaf.PublicKey)
	if err != nil {
		return nil, err
	}
	id := &Identity{
		Namespace: name.namespace,
		Label:     name.label,
		Voter:     slices.Contains(leaf.Subject.OrganizationalUnit, voterUnit),
		key:       leaf.PublicKey,
		alg:       alg,
	}
	id.NotBefore, id.NotAfter = validity(path)
	id.Certificates = describeChain(path)
	for _, cert := range path[:len(path)-1] {
		keyID, err := keyID(cert.PublicKey)
		if err != nil {
			return nil, err
		}
		id.certs, id.KeyIDs = append(id.certs, slices.Clone(cert.Raw)), append(id.KeyIDs, keyID)
	}
	id.chain, id.KeyID = slices.Concat(id.certs...), id.KeyIDs[0]
	if id.IssuedAt, err = issuedAt(leaf); err != nil {
		return nil, err
	}
	if id.verifier, err = signature.LoadVerifier(id.key, alg.hash); err != nil {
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
		return fmt.Errorf("the credential %s is not yet valid: it starts at %s, and the time is %s; check the clock", id, stamp(id.NotBefore), stamp(t))
	case t.After(id.NotAfter):
		return fmt.Errorf("the credential %s expired at %s, and the time is %s; issue a new one, or check the clock", id, stamp(id.NotAfter), stamp(t))
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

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

func issuedAtExtension(t time.Time) (pkix.Extension, error) {
	value, err := asn1.Marshal(t.UnixNano())
	return pkix.Extension{Id: oidIssuedAt, Value: value}, err
}

func issuedAt(cert *x509.Certificate) (time.Time, error) {
	i := slices.IndexFunc(cert.Extensions, func(e pkix.Extension) bool { return e.Id.Equal(oidIssuedAt) })
	if i < 0 {
		return cert.NotBefore, nil
	}
	var nanos int64
	if rest, err := asn1.Unmarshal(cert.Extensions[i].Value, &nanos); err != nil || len(rest) > 0 {
		return time.Time{}, errors.New("the certificate's issue time is malformed")
	}
	return time.Unix(0, nanos).UTC(), nil
}
