package signing

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
)

// An Authority is a fleet's root with its key. It issues credentials, offline.
type Authority struct {
	fleet  *Fleet
	signer signature.Signer
	dir    string // the fleet's folder, if it has one
}

// NewAuthority makes a fleet whose key exists only in memory. [Init] makes one
// that lasts.
func NewAuthority(name string, now time.Time) (*Authority, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	return found(name, deterministicSigner{key}, now)
}

func newKey() (*ecdsa.PrivateKey, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

// found makes a fleet's root certificate for the key behind signer.
func found(name string, signer signature.Signer, now time.Time) (*Authority, error) {
	if err := checkFleetName(name); err != nil {
		return nil, err
	}
	key, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	if alg, err := algorithmOf(key); err != nil || alg.curve != elliptic.P256() {
		return nil, errors.New("the key is not ECDSA P-256, as a root's must be; make one of that kind")
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"a2a-node"}, CommonName: name},
		URIs:                  []*url.URL{{Scheme: spiffeScheme, Host: name}},
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	if err := date(template, now, rootLife); err != nil {
		return nil, err
	}
	root, err := certify(template, key, template, certificateSigner{signer, key})
	if err != nil {
		return nil, err
	}
	fleet, err := newFleet(root)
	if err != nil {
		return nil, err
	}
	return &Authority{fleet: fleet, signer: signer}, nil
}

// Fleet returns the fleet that a issues credentials for.
func (a *Authority) Fleet() *Fleet { return a.fleet }

// A Request describes a credential to issue.
type Request struct {
	Namespace string
	Label     string        // tells a namespace's credentials apart; "default" if empty
	Life      time.Duration // one year if zero
	Voter     bool
}

// Issue makes a credential with a new key. It is valid from a day before now,
// against slow clocks.
func (a *Authority) Issue(req Request, now time.Time) (*Credential, error) {
	name := spiffeID{fleet: a.fleet.name, namespace: req.Namespace, label: cmp.Or(req.Label, defaultLabel)}
	if err := name.check(); err != nil {
		return nil, err
	}
	life := cmp.Or(req.Life, defaultLife)
	if err := a.checkLife(now, life); err != nil {
		return nil, err
	}
	template := leafTemplate(name, req.Voter)
	if err := date(template, now, life); err != nil {
		return nil, err
	}
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	leaf, err := a.certify(template, key.Public())
	if err != nil {
		return nil, err
	}
	return newCredential(key, []*x509.Certificate{leaf}, a.fleet)
}

func (a *Authority) certify(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	root := a.fleet.root
	return certify(template, key, root, certificateSigner{a.signer, root.PublicKey})
}

func (a *Authority) checkLife(now time.Time, life time.Duration) error {
	root := a.fleet.root
	switch {
	case life < minLife:
		return fmt.Errorf("a credential cannot last %s: give it at least %s", life, minLife)
	case now.Before(root.NotBefore):
		return fmt.Errorf("the fleet's root is not yet valid: it starts at %s, and the time is %s; check the clock", stamp(root.NotBefore), stamp(now))
	case now.Add(life).After(root.NotAfter):
		return fmt.Errorf("the credential would last until %s, and the fleet's root ends at %s; give it a shorter life", stamp(now.Add(life)), stamp(root.NotAfter))
	}
	return nil
}

func leafTemplate(name spiffeID, voter bool) *x509.Certificate {
	template := &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{name.fleet}, CommonName: name.namespace},
		URIs:                  []*url.URL{name.url()},
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	if voter {
		template.Subject.OrganizationalUnit = []string{voterUnit}
	}
	return template
}

// date backdates template, and records the true time beside that.
func date(template *x509.Certificate, now time.Time, life time.Duration) error {
	issued, err := issuedAtExtension(now)
	if err != nil {
		return err
	}
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(life)
	template.ExtraExtensions = append(template.ExtraExtensions, issued)
	return nil
}

func certify(template *x509.Certificate, key crypto.PublicKey, issuer *x509.Certificate, signer crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key, signer)
	if err != nil {
		return nil, fmt.Errorf("cannot sign the certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}
