// Package signtest makes fleets, certificates and files for the tests of signing and
// the packages below it.
package signtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// Today is when everything is issued.
var Today = time.Date(2030, 5, 17, 12, 0, 0, 0, time.UTC)

// Year is how long a certificate lasts unless a test says otherwise.
const Year = 365 * 24 * time.Hour

// An Authority is one whose root key a test can use directly.
type Authority struct {
	*ca.Authority
	Root Holder
}

// NewAuthority makes a fleet with the given root key.
func NewAuthority(name string, key *ecdsa.PrivateKey) Authority {
	a := must(ca.NewAuthorityWithSigner(name, sigkey.NewSigner(key), Today))
	return Authority{a, Holder{must(x509.ParseCertificate(a.Fleet().Certificate())), key}}
}

// Acme makes a fleet named acme, with a new key.
func Acme() Authority { return NewAuthority("acme", must(sigkey.Generate())) }

// Payments issues a credential for the namespace payments.
func Payments(a interface {
	Issue(ca.Request, time.Time) (*signing.Credential, error)
},
) *signing.Credential {
	return must(a.Issue(ca.Request{Namespace: "payments"}, Today))
}

// WantError fails the test unless err has each of the parts.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q:\n%v", part, err)
		}
	}
}

// A Holder is a certificate and its key, made as an outside issuer such as
// cert-manager would.
type Holder struct {
	Cert *x509.Certificate
	Key  *ecdsa.PrivateKey
}

func (h Holder) issue(template *x509.Certificate, edits ...func(*x509.Certificate)) Holder {
	template.NotBefore, template.NotAfter = Today, Today.Add(Year)
	for _, edit := range edits {
		edit(template)
	}
	key := must(sigkey.Generate())
	return Holder{must(profile.Certify(template, key.Public(), h.Cert, h.Key)), key}
}

// Leaf issues a certificate for payments/api.
func (h Holder) Leaf(edits ...func(*x509.Certificate)) Holder {
	return h.issue(profile.LeafTemplate(profile.Name{Fleet: "acme", Namespace: "payments", Label: "api"}, false), edits...)
}

// Intermediate issues an authority below h.
func (h Holder) Intermediate(edits ...func(*x509.Certificate)) Holder {
	return h.issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "below " + h.Cert.Subject.CommonName},
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}, edits...)
}

// Descend returns a leaf and the n intermediates between it and h.
func (h Holder) Descend(n int) []Holder {
	var chain []Holder
	for range n {
		h = h.Intermediate()
		chain = append(chain, h)
	}
	chain = append(chain, h.Leaf())
	slices.Reverse(chain)
	return chain
}

// ChainOf joins certificates in DER.
func ChainOf(holders ...Holder) (der []byte) {
	for _, h := range holders {
		der = append(der, h.Cert.Raw...)
	}
	return der
}

// CertText joins certificates in PEM.
func CertText(holders ...Holder) (text string) {
	for _, h := range holders {
		text += string(keyfile.CertificatePEM(h.Cert.Raw))
	}
	return text
}

// KeyText encodes a key in PEM.
func KeyText(key crypto.PrivateKey) string {
	return string(must(cryptoutils.MarshalPrivateKeyToPEM(key)))
}

// WriteFolder returns a new folder that holds the files.
func WriteFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
