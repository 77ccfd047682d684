package keyfile

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// PEMBegin starts each PEM block.
const PEMBegin = "-----BEGIN "

// RootsBlock is the type of a PEM block that holds a fleet's signed record of its roots.
const RootsBlock = "A2A-NODE ROOTS"

// A Bundle is the keys and certificates of some PEM text, in no order and
// without repeats.
type Bundle struct {
	Keys     []crypto.Signer
	Certs    []*x509.Certificate
	Requests []*x509.CertificateRequest
	// Roots is the last block of type [RootsBlock].
	Roots []byte

	SkipKeys bool                   // keys are not even decoded
	Password func() ([]byte, error) // if nil, a protected key is an error
}

// ReadBundle reads PEM files whose keys have no password.
func ReadBundle(paths ...string) (*Bundle, error) {
	b := new(Bundle)
	return b, b.Read(paths...)
}

// Read adds PEM files. Where there are several, an error names its file.
func (b *Bundle) Read(paths ...string) error {
	for _, path := range paths {
		data, err := Read(path)
		if err != nil {
			return err
		}
		if err := b.Add(data); err != nil {
			if len(paths) > 1 {
				err = fmt.Errorf("%s: %w", path, err)
			}
			return err
		}
	}
	return nil
}

// Add adds PEM text.
func (b *Bundle) Add(data []byte) error {
	text, err := DecodeText(data)
	if err != nil {
		return err
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err := checkFormat(text); err != nil {
		return err
	}
	// Each block is decoded apart, as pem.Decode passes over a damaged one.
	blocks := bytes.Split(text, []byte(PEMBegin))[1:]
	switch {
	case len(blocks) == 0:
		return fmt.Errorf("it is not PEM text: no line starts with %q", PEMBegin)
	case len(blocks) > MaxBlocks:
		return fmt.Errorf("it has more than %d PEM blocks", MaxBlocks)
	}
	for i, block := range blocks {
		if err := b.addBlock(unindent(PEMBegin + string(block))); err != nil {
			return fmt.Errorf("PEM block %d %w", i+1, err)
		}
	}
	return nil
}

// unindent undoes what a paste into YAML or a mail does to PEM text.
func unindent(text string) []byte {
	var out []byte
	for line := range strings.Lines(text) {
		out = append(append(out, strings.TrimSpace(line)...), '\n')
	}
	return out
}

func (b *Bundle) addBlock(text []byte) error {
	block, _ := pem.Decode(text)
	switch {
	case block == nil:
		return errors.New("is damaged or cut short; copy the file again")
	case strings.HasSuffix(block.Type, "PRIVATE KEY") && !b.SkipKeys:
		key, err := b.decodeKey(block)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(b.Keys, func(k crypto.Signer) bool { return sigkey.Equal(k.Public(), key.Public()) }) {
			b.Keys = append(b.Keys, key)
		}
	case block.Type == RootsBlock:
		b.Roots = block.Bytes
	case strings.HasSuffix(block.Type, "CERTIFICATE REQUEST"):
		request, err := x509.ParseCertificateRequest(block.Bytes)
		if err != nil {
			return fmt.Errorf("is not a readable certificate request: %w", err)
		}
		b.Requests = append(b.Requests, request)
	case block.Type == string(cryptoutils.CertificatePEMType):
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return fmt.Errorf("is not a readable certificate: %w", err)
		}
		if !slices.ContainsFunc(b.Certs, cert.Equal) {
			b.Certs = append(b.Certs, cert)
		}
	}
	return nil
}

func (b *Bundle) decodeKey(block *pem.Block) (crypto.Signer, error) {
	var secret []byte
	protected := strings.HasPrefix(block.Type, "ENCRYPTED ") || block.Headers["DEK-Info"] != ""
	if protected {
		if b.Password == nil {
			return nil, errors.New(`is a key protected by a password; decrypt it with "openssl pkey"`)
		}
		given, err := b.Password()
		if err != nil {
			return nil, fmt.Errorf("is a protected key, and %w", err)
		}
		secret = append([]byte{}, given...) // To sigstore, nil means "not encrypted".
	}
	key, err := cryptoutils.UnmarshalPEMToPrivateKey(pem.EncodeToMemory(block), func(bool) ([]byte, error) { return secret, nil })
	if err != nil && protected {
		return nil, fmt.Errorf("does not open with that password: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("is not a readable private key: %w", err)
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("cannot sign: %w", sigkey.ErrType)
	}
	return signer, nil
}

// Key returns the bundle's one private key.
func (b *Bundle) Key() (crypto.Signer, error) {
	if len(b.Keys) == 0 {
		return nil, errors.New("it has no private key")
	}
	if len(b.Keys) > 1 {
		return nil, fmt.Errorf("it has %d private keys, and must have one", len(b.Keys))
	}
	if _, err := sigkey.AlgorithmOf(b.Keys[0].Public()); err != nil {
		return nil, err
	}
	return b.Keys[0], nil
}

// CertificatesOf returns the certificates for a key.
func (b *Bundle) CertificatesOf(key crypto.PublicKey) []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(b.Certs), func(c *x509.Certificate) bool { return !sigkey.Equal(key, c.PublicKey) })
}

// PathFrom follows issuers from leaf up to a root.
func (b *Bundle) PathFrom(leaf *x509.Certificate) (chain []*x509.Certificate, root *x509.Certificate, err error) {
	chain = []*x509.Certificate{leaf}
	for len(chain) <= 1+profile.MaxIntermediates+profile.MaxRotations {
		last := chain[len(chain)-1]
		i := slices.IndexFunc(b.Certs, func(c *x509.Certificate) bool { return profile.IssuedBy(last, c) })
		if i < 0 {
			return nil, nil, fmt.Errorf("it lacks the certificate of the issuer %q\n  add the fleet's %s, and any intermediate below it", last.Issuer, RootCert)
		}
		if profile.IsRoot(b.Certs[i]) {
			return chain, b.Certs[i], nil
		}
		chain = append(chain, b.Certs[i])
	}
	return nil, nil, fmt.Errorf("its chain has more than %d intermediates", profile.MaxIntermediates)
}

// CertificatePEM encodes a certificate.
func CertificatePEM(der []byte) []byte {
	return cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, der)
}

// ReadCertificates reads a file, or the certificates of a fleet's or a
// credential's folder. It passes over private keys.
func ReadCertificates(path string) (*Bundle, error) {
	paths := []string{path}
	switch {
	case Exists(filepath.Join(path, RootCert)):
		paths = []string{filepath.Join(path, RootCert)}
	case IsFolder(path):
		paths = []string{filepath.Join(path, TLSCert), filepath.Join(path, TLSRoot)}
	}
	b := &Bundle{SkipKeys: true}
	return b, b.Read(paths...)
}

// Subject returns the certificate that the others are there to vouch for: the
// lowest of the bundle's one chain. Roots count only where there is nothing
// else, since a bundle may carry unrelated ones.
func (b *Bundle) Subject() (*x509.Certificate, error) {
	certs := slices.DeleteFunc(slices.Clone(b.Certs), profile.IsRoot)
	if len(certs) == 0 {
		certs = b.Certs
	}
	lowest := slices.DeleteFunc(slices.Clone(certs), func(issuer *x509.Certificate) bool {
		return slices.ContainsFunc(certs, func(c *x509.Certificate) bool { return c != issuer && profile.IssuedBy(c, issuer) })
	})
	switch len(lowest) {
	case 0:
		return nil, errors.New("it has no certificate")
	case 1:
		return lowest[0], nil
	}
	return nil, fmt.Errorf("it has %d unrelated certificates; keep only the one that you mean, and its issuers", len(lowest))
}
