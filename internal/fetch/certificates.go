package fetch

import (
	"crypto/x509"
	"errors"
	"slices"
	"strings"
)

// parseCertificates reads PEM text, which may be indented or double-spaced.
func parseCertificates(text string) (*x509.CertPool, error) {
	lines := slices.DeleteFunc(trimmedLines(text), func(line string) bool { return line == "" })
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(strings.Join(lines, "\n"))) {
		return nil, errors.New(`it has no whole certificate; give PEM text, from "-----BEGIN CERTIFICATE-----" to its END line`)
	}
	return roots, nil
}
