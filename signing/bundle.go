package signing

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const pemBegin = "-----BEGIN "

// A bundle is the keys and certificates of some PEM text, in no order and
// without repeats.
type bundle struct {
	keys     []crypto.PrivateKey
	certs    []*x509.Certificate
	skipKeys bool // keys are not even decoded
}

func readBundle(paths ...string) (*bundle, error) {
	b := new(bundle)
	return b, b.read(paths...)
}

// read adds PEM files. Where there are several, an error names its file.
func (b *bundle) read(paths ...string) error {
	for _, path := range paths {
		data, err := readFile(path)
		if err != nil {
			return err
		}
		if err := b.add(data); err != nil {
			if len(paths) > 1 {
				err = fmt.Errorf("%s: %w", path, err)
			}
			return err
		}
	}
	return nil
}

// readFile reads just enough of a file to tell that it is too large.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileSize+1))
}

func (b *bundle) add(data []byte) error {
	if len(data) > maxFileSize {
		return fmt.Errorf("it has more than %d bytes, too many for a key and its certificates", maxFileSize)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	// Each block is decoded apart, as pem.Decode passes over a damaged one.
	blocks := bytes.Split(text, []byte(pemBegin))[1:]
	switch {
	case len(blocks) == 0:
		return fmt.Errorf("it is not PEM text: no line starts with %q", pemBegin)
	case len(blocks) > maxBlocks:
		return fmt.Errorf("it has more than %d PEM blocks", maxBlocks)
	}
	for i, block := range blocks {
		if err := b.addBlock(unindent(pemBegin + string(block))); err != nil {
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

func (b *bundle) addBlock(text []byte) error {
	block, _ := pem.Decode(text)
	switch {
	case block == nil:
		return errors.New("is damaged or cut short; copy the file again")
	case b.skipKeys && strings.HasSuffix(block.Type, "PRIVATE KEY"):
	case strings.HasPrefix(block.Type, "ENCRYPTED ") || block.Headers["DEK-Info"] != "":
		return errors.New(`is a key protected by a password; decrypt it with "openssl pkey"`)
	case strings.HasSuffix(block.Type, "PRIVATE KEY"):
		key, err := cryptoutils.UnmarshalPEMToPrivateKey(text, nil)
		if err != nil {
			return fmt.Errorf("is not a readable private key: %w", err)
		}
		if own, ok := key.(*ecdsa.PrivateKey); !ok || !slices.ContainsFunc(b.keys, own.Equal) {
			b.keys = append(b.keys, key)
		}
	case block.Type == string(cryptoutils.CertificatePEMType):
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return fmt.Errorf("is not a readable certificate: %w", err)
		}
		if !slices.ContainsFunc(b.certs, cert.Equal) {
			b.certs = append(b.certs, cert)
		}
	}
	return nil
}

// key returns the bundle's one private key.
func (b *bundle) key() (*ecdsa.PrivateKey, error) {
	if len(b.keys) == 0 {
		return nil, errors.New("it has no private key")
	}
	if len(b.keys) > 1 {
		return nil, fmt.Errorf("it has %d private keys, and must have one", len(b.keys))
	}
	key, ok := b.keys[0].(*ecdsa.PrivateKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errKeyType
	}
	return key, nil
}

func (b *bundle) certificatesOf(key *ecdsa.PrivateKey) []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(b.certs), func(c *x509.Certificate) bool { return !key.PublicKey.Equal(c.PublicKey) })
}

// pathFrom follows issuers from leaf up to a root.
func (b *bundle) pathFrom(leaf *x509.Certificate) (chain []*x509.Certificate, root *x509.Certificate, err error) {
	chain = []*x509.Certificate{leaf}
	for len(chain) <= 1+maxIntermediates {
		last := chain[len(chain)-1]
		i := slices.IndexFunc(b.certs, func(c *x509.Certificate) bool { return issuedBy(last, c) })
		if i < 0 {
			return nil, nil, fmt.Errorf("it lacks the certificate of the issuer %q\n  add the fleet's %s, and any intermediate below it", last.Issuer, rootCertFile)
		}
		if isRoot(b.certs[i]) {
			return chain, b.certs[i], nil
		}
		chain = append(chain, b.certs[i])
	}
	return nil, nil, fmt.Errorf("its chain has more than %d intermediates", maxIntermediates)
}

func certificatePEM(der []byte) []byte {
	return cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, der)
}
