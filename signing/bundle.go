package signing

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

const pemBegin = "-----BEGIN "

// A bundle is the keys and certificates of some PEM text, in no order and
// without repeats.
type bundle struct {
	keys     []crypto.Signer
	certs    []*x509.Certificate
	requests []*x509.CertificateRequest

	skipKeys bool     // keys are not even decoded
	password Password // if nil, a protected key is an error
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

func (b *bundle) add(data []byte) error {
	text, err := decodeText(data)
	if err != nil {
		return err
	}
	if err := checkFormat(text); err != nil {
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
	case strings.HasSuffix(block.Type, "PRIVATE KEY") && !b.skipKeys:
		key, err := b.decodeKey(block)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(b.keys, func(k crypto.Signer) bool { return sameKey(k.Public(), key.Public()) }) {
			b.keys = append(b.keys, key)
		}
	case strings.HasSuffix(block.Type, "CERTIFICATE REQUEST"):
		request, err := x509.ParseCertificateRequest(block.Bytes)
		if err != nil {
			return fmt.Errorf("is not a readable certificate request: %w", err)
		}
		b.requests = append(b.requests, request)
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

func (b *bundle) decodeKey(block *pem.Block) (crypto.Signer, error) {
	var secret []byte
	protected := strings.HasPrefix(block.Type, "ENCRYPTED ") || block.Headers["DEK-Info"] != ""
	if protected {
		if b.password == nil {
			return nil, errors.New(`is a key protected by a password; decrypt it with "openssl pkey"`)
		}
		given, err := b.password()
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
		return nil, fmt.Errorf("cannot sign: %w", errKeyType)
	}
	return signer, nil
}

// key returns the bundle's one private key.
func (b *bundle) key() (crypto.Signer, error) {
	if len(b.keys) == 0 {
		return nil, errors.New("it has no private key")
	}
	if len(b.keys) > 1 {
		return nil, fmt.Errorf("it has %d private keys, and must have one", len(b.keys))
	}
	if _, err := algorithmOf(b.keys[0].Public()); err != nil {
		return nil, err
	}
	return b.keys[0], nil
}

func (b *bundle) certificatesOf(key crypto.PublicKey) []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(b.certs), func(c *x509.Certificate) bool { return !sameKey(key, c.PublicKey) })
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
