package signing

import (
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/a2a-node/a2a-node/internal/recent"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// A Fleet is its first root certificate: all that it takes to tell members from
// outsiders.
type Fleet struct {
	name, id string
	root     *x509.Certificate
	// identities is by the hash of their chain. One signer's records tend to come together.
	identities *recent.Map[[sha256.Size]byte, *Identity]
}

func newFleet(root *x509.Certificate) (*Fleet, error) {
	if !profile.IsRoot(root) {
		return nil, errors.New("the certificate is not a fleet's root: it is not a self-signed authority")
	}
	name, err := profile.FleetNameOf(root)
	if err != nil {
		return nil, err
	}
	id, err := sigkey.ID(root.PublicKey)
	if err != nil {
		return nil, err
	}
	return &Fleet{name: name, id: id, root: root, identities: recent.New[[sha256.Size]byte, *Identity](cachedIdentities)}, nil
}

// Name returns the name that the fleet was given. Two fleets may share one.
func (f *Fleet) Name() string { return f.name }

// ID returns what does tell fleets apart: the hash of the first root's public key.
func (f *Fleet) ID() string { return f.id }

// A ForeignError reports a chain that leads to another fleet's root.
type ForeignError struct {
	// Theirs is the name that the chain claims, unverified.
	Theirs, Ours string
}

func (e *ForeignError) Error() string {
	if e.Theirs == e.Ours {
		return fmt.Sprintf("that node belongs to another fleet that is also named %q, with a different root key; issue both credentials from one fleet folder", e.Ours)
	}
	return fmt.Sprintf("that node belongs to fleet %q, and this credential to %q", e.Theirs, e.Ours)
}

// Identify verifies a chain: concatenated DER certificates, the leaf first and
// each followed by its issuer, without the root. The result does not depend on
// the clock (see [Identity.ValidAt]) and keeps no reference to chain. A chain
// of another fleet gets a [*ForeignError].
func (f *Fleet) Identify(chain []byte) (*Identity, error) {
	if len(chain) > MaxChainSize {
		return nil, errChainSize(len(chain))
	}
	hash := sha256.Sum256(chain)
	if identity, known := f.identities.Get(hash); known {
		return identity, nil
	}
	certs, err := x509.ParseCertificates(chain)
	if err != nil {
		return nil, fmt.Errorf("the certificate chain is malformed: %w", err)
	}
	identity, err := f.identify(certs)
	if err == nil {
		f.identities.Add(hash, identity)
	}
	return identity, err
}

func (f *Fleet) identify(certs []*x509.Certificate) (*Identity, error) {
	if err := checkShape(certs); err != nil {
		return nil, err
	}
	name, err := profile.NameOf(certs[0])
	if err != nil {
		return nil, err
	}
	path := append(slices.Clone(certs), f.root)
	if err := verifyPath(path); err != nil {
		if !profile.IssuedBy(certs[len(certs)-1], f.root) {
			return nil, &ForeignError{Theirs: name.Fleet, Ours: f.name}
		}
		return nil, err
	}
	if name.Fleet != f.name {
		return nil, fmt.Errorf("the certificate names fleet %q, but its root is that of %q", name.Fleet, f.name)
	}
	_, cross := splitChain(certs)
	lineage, err := f.VerifyLineage(cross)
	if err != nil {
		return nil, err
	}
	return newIdentity(name, path, lineage)
}

func errChainSize(size int) error {
	return fmt.Errorf("the certificate chain has %d bytes, and the limit is %d", size, MaxChainSize)
}

// checkShape makes the checks that cost no signature verification.
func checkShape(certs []*x509.Certificate) error {
	size := 0
	for _, cert := range certs {
		size += len(cert.Raw)
	}
	switch own, cross := splitChain(certs); {
	case len(certs) == 0:
		return errors.New("the certificate chain is empty")
	case len(cross) > MaxRotations:
		return errRotations
	case len(own) > 1+profile.MaxIntermediates:
		return fmt.Errorf("the certificate chain has more than %d intermediates", profile.MaxIntermediates)
	case size > MaxChainSize:
		return errChainSize(size)
	case certs[0].IsCA:
		return errors.New("the certificate is an authority's, which may issue credentials but cannot be one")
	case certs[0].KeyUsage != 0 && certs[0].KeyUsage&x509.KeyUsageDigitalSignature == 0:
		return errors.New(`the certificate's key usage lacks "digital signature"`)
	case slices.ContainsFunc(certs[1:], func(c *x509.Certificate) bool { return !c.IsCA }):
		return errors.New("the certificate chain has an issuer that is not an authority")
	}
	return nil
}

// verifyPath verifies exactly this path from leaf to root, at the first moment
// when all of it is valid.
func verifyPath(path []*x509.Certificate) error {
	notBefore, notAfter := validity(path)
	if notAfter.Before(notBefore) {
		return fmt.Errorf("the certificate chain is never valid: one certificate ends at %s, and another starts at %s", profile.FormatTime(notAfter), profile.FormatTime(notBefore))
	}
	opts := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		CurrentTime:   notBefore,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	opts.Roots.AddCert(path[len(path)-1])
	for _, cert := range path[1 : len(path)-1] {
		opts.Intermediates.AddCert(profile.WithScopeHandled(cert))
	}
	verified, err := path[0].Verify(opts)
	if err != nil {
		return fmt.Errorf("the certificate chain does not hold: %w", err)
	}
	for _, found := range verified {
		if slices.EqualFunc(found, path, (*x509.Certificate).Equal) {
			return nil
		}
	}
	return errors.New("the certificate chain is out of order, or has a certificate that it does not need")
}
