package signing

import (
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// ParseFleet returns the fleet whose root certificate is der.
func ParseFleet(der []byte) (*Fleet, error) {
	root, err := x509.ParseCertificate(slices.Clone(der))
	if err != nil {
		return nil, fmt.Errorf("the root certificate is malformed: %w", err)
	}
	return newFleet(root)
}

// Certificate returns the root certificate, as [ParseFleet] takes it.
func (f *Fleet) Certificate() []byte { return slices.Clone(f.root.Raw) }

// LoadFleet reads the root from a fleet's folder, a root certificate or a
// credential. It needs no private key.
func LoadFleet(path string) (*Fleet, error) {
	fleet, err := readRoot(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read a fleet's root from %s: %w", path, err)
	}
	return fleet, nil
}

func readRoot(path string) (*Fleet, error) {
	b, err := readCertificates(path)
	if err != nil {
		return nil, err
	}
	cert, err := b.subject()
	if err != nil {
		return nil, err
	}
	_, root, err := b.pathFrom(cert)
	if err != nil {
		return nil, err
	}
	return newFleet(root)
}

// KeyIDOfFile returns the id of the key that path is about: that of a
// credential, in a file or a folder, or of a bare certificate such as an
// intermediate's. It refuses a root, whose key no revocation can name.
func KeyIDOfFile(path string) (string, error) {
	id, err := readKeyID(path)
	if err != nil {
		return "", fmt.Errorf("cannot read a key id from %s: %w", path, err)
	}
	return id, nil
}

func readKeyID(path string) (string, error) {
	b, err := readCertificates(path)
	if err != nil {
		return "", err
	}
	cert, err := b.subject()
	if err != nil {
		return "", err
	}
	if isRoot(cert) {
		return "", errors.New("it is a root; name a credential or an intermediate under it")
	}
	return keyID(cert.PublicKey)
}

// readCertificates reads a file, or the certificates of a fleet's or a
// credential's folder. It passes over private keys.
func readCertificates(path string) (*bundle, error) {
	paths := []string{path}
	switch {
	case exists(filepath.Join(path, rootCertFile)):
		paths = []string{filepath.Join(path, rootCertFile)}
	case isFolder(path):
		paths = []string{filepath.Join(path, tlsCertFile), filepath.Join(path, tlsRootFile)}
	}
	b := &bundle{skipKeys: true}
	return b, b.read(paths...)
}

// subject returns the certificate that the others are there to vouch for: the
// lowest of the bundle's one chain. Roots count only where there is nothing
// else, since a bundle may carry unrelated ones.
func (b *bundle) subject() (*x509.Certificate, error) {
	certs := slices.DeleteFunc(slices.Clone(b.certs), isRoot)
	if len(certs) == 0 {
		certs = b.certs
	}
	lowest := slices.DeleteFunc(slices.Clone(certs), func(issuer *x509.Certificate) bool {
		return slices.ContainsFunc(certs, func(c *x509.Certificate) bool { return c != issuer && issuedBy(c, issuer) })
	})
	switch len(lowest) {
	case 0:
		return nil, errors.New("it has no certificate")
	case 1:
		return lowest[0], nil
	}
	return nil, fmt.Errorf("it has %d unrelated certificates; keep only the one that you mean, and its issuers", len(lowest))
}
