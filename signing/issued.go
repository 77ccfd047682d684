package signing

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// issuedFolder, in a fleet's folder, keeps each certificate that was issued, in
// a file of its own. So concurrent issues need no lock, and copies of the folder
// merge.
const issuedFolder = "issued"

// An Issued describes a credential or an intermediate that a fleet's root signed.
type Issued struct {
	ID           string    `json:"id"`        // the key id, by which it is revoked
	Namespace    string    `json:"namespace"` // empty for an intermediate
	Label        string    `json:"label"`
	Voter        bool      `json:"voter"`
	Intermediate bool      `json:"intermediate"`
	IssuedAt     time.Time `json:"issued"`
	Expires      time.Time `json:"expires"`
}

// ListIssued returns what was issued from the fleet in dir, oldest first. It
// needs no private key.
func ListIssued(dir string) ([]Issued, error) {
	if _, err := os.Stat(filepath.Join(dir, rootCertFile)); err != nil {
		return nil, errOpenFleet(dir, err)
	}
	files, err := os.ReadDir(filepath.Join(dir, issuedFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list what was issued: %w", err)
	}
	list := []Issued{}
	for _, file := range files {
		if strings.HasPrefix(file.Name(), ".") || filepath.Ext(file.Name()) != ".crt" {
			continue
		}
		path := filepath.Join(dir, issuedFolder, file.Name())
		issued, err := readIssued(path)
		if err != nil {
			return nil, fmt.Errorf("cannot list what was issued: %s: %w\n  restore that file, or move it away", path, err)
		}
		list = append(list, issued)
	}
	slices.SortFunc(list, func(a, b Issued) int { return cmp.Or(a.IssuedAt.Compare(b.IssuedAt), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

func readIssued(path string) (Issued, error) {
	b, err := readCertificates(path)
	if err != nil {
		return Issued{}, err
	}
	cert, err := b.subject()
	if err != nil {
		return Issued{}, err
	}
	return describe(cert)
}

func describe(cert *x509.Certificate) (issued Issued, err error) {
	issued = Issued{Intermediate: cert.IsCA, Expires: cert.NotAfter}
	if issued.ID, err = keyID(cert.PublicKey); err != nil {
		return Issued{}, err
	}
	if issued.IssuedAt, err = issuedAt(cert); err != nil {
		return Issued{}, err
	}
	if cert.IsCA {
		issued.Label = cert.Subject.CommonName
		return issued, nil
	}
	name, err := spiffeIDOf(cert)
	issued.Namespace, issued.Label = name.namespace, name.label
	issued.Voter = slices.Contains(cert.Subject.OrganizationalUnit, voterUnit)
	return issued, err
}
