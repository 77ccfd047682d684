package signing

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// An IntermediateRequest describes an authority below the root, with which
// another issuer makes credentials for any namespace.
type IntermediateRequest struct {
	Label string
	Life  time.Duration // one year if zero
	// CSR is the path of a certificate request, of which only the key is used.
	// If it is empty, a key is made.
	CSR string
}

// IssueIntermediate signs an intermediate, adds it to the fleet's list, and
// writes it to dir as cert-manager's CA issuer reads it: tls.crt, ca.crt and,
// unless the key came from a request, tls.key. It overwrites nothing.
func (a *Authority) IssueIntermediate(dir string, req IntermediateRequest, now time.Time) (Issued, error) {
	template, err := a.intermediateTemplate(req, now)
	if err != nil {
		return Issued{}, err
	}
	key, files, err := intermediateKey(req.CSR)
	if err != nil {
		return Issued{}, err
	}
	if sameKey(key, a.fleet.root.PublicKey) {
		return Issued{}, errors.New("the request is for the root's own key; make it with a new one")
	}
	cert, err := a.certify(template, key)
	if err != nil {
		return Issued{}, err
	}
	root := certificatePEM(a.fleet.root.Raw)
	files = append(files, file{tlsCertFile, slices.Concat(certificatePEM(cert.Raw), root), public}, file{tlsRootFile, root, public})
	return a.release(cert, func() error { return explainWrite("the intermediate", createFiles(dir, files...)) })
}

func (a *Authority) intermediateTemplate(req IntermediateRequest, now time.Time) (*x509.Certificate, error) {
	if err := checkLabel(req.Label); err != nil {
		return nil, err
	}
	life := cmp.Or(req.Life, defaultLife)
	if err := a.checkLife(now, life); err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		// The unit keeps the subject from ever being the root's.
		Subject:               pkix.Name{Organization: []string{a.fleet.name}, OrganizationalUnit: []string{"intermediate"}, CommonName: req.Label},
		URIs:                  []*url.URL{{Scheme: spiffeScheme, Host: a.fleet.name}},
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLen:            maxIntermediates - 1,
	}
	return template, date(template, now, life)
}

// intermediateKey returns the key to certify and, if it is new, its file.
func intermediateKey(csr string) (crypto.PublicKey, []file, error) {
	if csr != "" {
		key, err := requestedKey(csr)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot use the certificate request %s: %w", csr, err)
		}
		return key, nil, nil
	}
	key, err := newKey()
	if err != nil {
		return nil, nil, err
	}
	text, err := cryptoutils.MarshalPrivateKeyToPEM(key)
	return key.Public(), []file{{tlsKeyFile, text, private}}, err
}

func requestedKey(path string) (crypto.PublicKey, error) {
	b := &bundle{skipKeys: true}
	if err := b.read(path); err != nil {
		return nil, err
	}
	if len(b.requests) != 1 {
		return nil, fmt.Errorf("it has %d CERTIFICATE REQUEST blocks, and must have one", len(b.requests))
	}
	request := b.requests[0]
	if err := request.CheckSignature(); err != nil {
		return nil, fmt.Errorf("it is not signed by its own key: %w", err)
	}
	if _, err := algorithmOf(request.PublicKey); err != nil {
		return nil, err
	}
	return request.PublicKey, nil
}
