package signing

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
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
	file, err := LoadRootFile(path)
	return file.Fleet, err
}

// A RootFile is what one fleet gives another to be known by. None of it is secret.
type RootFile struct {
	Fleet *Fleet
	// Roots is an encoded record of the fleet's later roots, not yet verified, or nil.
	Roots []byte

	cross []*x509.Certificate
}

// LoadRootFile reads all that [LoadFleet] does, and what [RootFile.PEM] writes.
func LoadRootFile(path string) (RootFile, error) {
	file, err := readRootFile(path)
	if err != nil {
		return RootFile{}, fmt.Errorf("cannot read a fleet's root from %s: %w", path, err)
	}
	return file, nil
}

func readRootFile(path string) (file RootFile, _ error) {
	b, err := keyfile.ReadCertificates(path)
	if err != nil {
		return file, err
	}
	cert, err := b.Subject()
	if err != nil {
		return file, err
	}
	chain, root, err := b.PathFrom(cert)
	if err != nil {
		return file, err
	}
	file.Roots, file.cross = b.Roots, slices.DeleteFunc(chain, func(c *x509.Certificate) bool { return !profile.IsCrossCertificate(c) })
	file.Fleet, err = newFleet(root)
	return file, err
}

// Lineage names the later roots whose certificates the file holds.
func (f RootFile) Lineage() (Lineage, error) { return f.Fleet.VerifyLineage(f.cross) }

// PEM encodes the first root, and Roots.
func (f RootFile) PEM() []byte {
	text := keyfile.CertificatePEM(f.Fleet.Certificate())
	if f.Roots != nil {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: keyfile.RootsBlock, Bytes: f.Roots})...)
	}
	return text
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
	b, err := keyfile.ReadCertificates(path)
	if err != nil {
		return "", err
	}
	cert, err := b.Subject()
	if err != nil {
		return "", err
	}
	if profile.IsRoot(cert) || profile.IsCrossCertificate(cert) {
		return "", errors.New("it is a root; name a credential or an intermediate under it")
	}
	return sigkey.ID(cert.PublicKey)
}
