package signing

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	// FormerIssuers is the ids of the intermediates that it was renewed away from, in order of id. Revoking
	// one covers it still, or a thief of an intermediate could move what it made to another.
	FormerIssuers []string
	// Lineage names the root that issued it, or its highest intermediate.
	Lineage Lineage
	// Intermediate is the [Fingerprint] of that intermediate, or empty.
	Intermediate string
	Voter        bool
	// Scoped is set if an intermediate of the chain is limited to some namespaces.
	Scoped bool
	// Enrolment is the ground on which an issuer node made it, or "" if none did. It is untrusted text.
	Enrolment string
	// IssuedAt is when the certificate was really made or, if it does not say, when it starts. An issuer
	// node keeps it through renewals, so that they escape no revocation of the namespace.
	IssuedAt time.Time
	// NotBefore and NotAfter span the time in which the whole chain is valid.
	NotBefore, NotAfter time.Time
	// Certificates describes the chain, from the credential to the root.
	Certificates []Certificate
	// Imported is nil unless it is a partner's; see [Identity.ImportedAs].
	Imported *Import

	certs    [][]byte // DER, leaf first, without the root
	chain    []byte   // the same, end to end
	key      crypto.PublicKey
	alg      sigkey.Algorithm
	verifier signature.Verifier
}

// A Certificate is one link of a chain.
type Certificate struct {
	// Role is "credential", "root", or "intermediate-1" for the credential's issuer
	// and so on up. The root that followed the first is "root-2".
	Role string
	// IssuedAt is as in [Identity].
	IssuedAt, NotAfter time.Time
}

func describeChain(path []*x509.Certificate, rotations int) []Certificate {
	chain := make([]Certificate, len(path))
	for i, cert := range path {
		start, err := profile.IssuedAt(cert)
		if err != nil {
			start = cert.NotBefore
		}
		chain[i] = Certificate{Role: "intermediate-" + strconv.Itoa(i), IssuedAt: start, NotAfter: cert.NotAfter}
		if number := len(path) - i; number <= 1+rotations {
			chain[i].Role = "root-" + strconv.Itoa(number)
		}
	}
	chain[0].Role, chain[len(chain)-1].Role = "credential", "root"
	return chain
}

// newIdentity describes a verified path, which runs from leaf to root.
func newIdentity(name profile.Name, path []*x509.Certificate, lineage Lineage) (*Identity, error) {
	leaf := path[0]
	alg, err := sigkey.AlgorithmOf(leaf.PublicKey)
	if err != nil {
		return nil, err
	}
	id := &Identity{
		Namespace: name.Namespace,
		Label:     name.Label,
		Lineage:   lineage,
		Voter:     slices.Contains(leaf.Subject.OrganizationalUnit, profile.VoterUnit),
		key:       leaf.PublicKey,
		alg:       alg,
	}
	id.NotBefore, id.NotAfter = validity(path)
	id.Certificates = describeChain(path, len(lineage))
	for _, cert := range path[:len(path)-1] {
		id.certs = append(id.certs, slices.Clone(cert.Raw))
	}
	// A root's key is left out, or a thief of one root could revoke the next.
	own := path[:len(path)-1-len(lineage)]
	for _, cert := range own {
		keyID, err := sigkey.ID(cert.PublicKey)
		if err != nil {
			return nil, err
		}
		id.KeyIDs = append(id.KeyIDs, keyID)
	}
	if len(own) > 1 {
		id.Intermediate = Fingerprint(own[len(own)-1])
	}
	id.chain, id.KeyID = slices.Concat(id.certs...), id.KeyIDs[0]
	if id.IssuedAt, err = profile.IssuedAt(leaf); err != nil {
		return nil, err
	}
	if id.Enrolment, err = profile.EnrolmentOf(leaf); err != nil {
		return nil, err
	}
	if id.FormerIssuers, err = profile.FormerIssuersOf(leaf); err != nil {
		return nil, err
	}
	if err := id.checkScopes(path[1:]); err != nil {
		return nil, err
	}
	if id.verifier, err = signature.LoadVerifier(id.key, alg.Hash); err != nil {
		return nil, err
	}
	return id, nil
}

// Fingerprint is the hex SHA-256 of all that a certificate says. It leaves out the signature, which anyone can vary.
func Fingerprint(cert *x509.Certificate) string {
	return fmt.Sprintf("%x", sha256.Sum256(cert.RawTBSCertificate))
}

// checkScopes holds the identity to the limits of its issuers, and sets Scoped.
func (id *Identity) checkScopes(issuers []*x509.Certificate) error {
	for _, issuer := range issuers {
		switch scope, err := profile.ScopeOf(issuer); {
		case err != nil:
			return err
		case scope == nil:
			continue
		case id.Voter:
			return fmt.Errorf("the intermediate %.80q may make no voter; issue that credential from the fleet's folder", issuer.Subject.CommonName)
		case !scope.Admits(id.Namespace):
			return fmt.Errorf("the intermediate %.80q may not admit the namespace %s, but only %.200s", issuer.Subject.CommonName, id.Namespace, strings.Join(scope, ", "))
		}
		id.Scoped = true
	}
	return nil
}

// IsEnrolled reports whether an issuer node made it. KeyIDs[1] is then that issuer's intermediate.
func (id *Identity) IsEnrolled() bool { return id.Enrolment != "" && len(id.KeyIDs) > 1 }

// SameButForDates reports whether one identity is the other or a renewal of it: they have the same
// keys and rights, so any revocation covers both or neither.
func (id *Identity) SameButForDates(other *Identity) bool {
	return id == other || slices.Equal(id.KeyIDs, other.KeyIDs) && slices.Equal(id.FormerIssuers, other.FormerIssuers) && slices.Equal(id.Lineage, other.Lineage) &&
		id.Namespace == other.Namespace && id.Voter == other.Voter && id.IssuedAt.Equal(other.IssuedAt)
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
	case t.After(id.NotAfter) && id.Enrolment != "":
		return fmt.Errorf("the credential %s expired at %s, and the time is %s; its node renews it once it reaches an issuer", id, profile.FormatTime(id.NotAfter), profile.FormatTime(t))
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
