package signing

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
)

const issueHint = "\n  a credential is the file that \"a2a-node issue NAMESPACE\" writes"

// A Credential is a key, its certificates and its fleet's root. It signs for
// one namespace, and is safe for concurrent use.
type Credential struct {
	fleet    *Fleet
	identity *Identity
	key      crypto.Signer
	signer   signature.Signer
	pem      []byte
}

func newCredential(key crypto.Signer, chain []*x509.Certificate, fleet *Fleet) (*Credential, error) {
	identity, err := fleet.identify(chain)
	if err != nil {
		return nil, err
	}
	text, err := cryptoutils.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	for _, cert := range chain {
		text = append(text, certificatePEM(cert.Raw)...)
	}
	text = append(text, certificatePEM(fleet.root.Raw)...)
	return &Credential{fleet: fleet, identity: identity, key: key, signer: deterministicSigner{key}, pem: text}, nil
}

// LoadCredential reads a PEM file, or a folder with tls.key, tls.crt and
// ca.crt. Blocks may come in any order, with any text around them. An expired
// credential loads: see [Identity.ValidAt].
func LoadCredential(path string) (*Credential, error) {
	c, err := readCredential(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot load the credential %s: %w%s, or a folder with tls.key, tls.crt and ca.crt", path, err, issueHint)
	} else if err != nil {
		return nil, fmt.Errorf("cannot load the credential %s: %w", path, err)
	}
	return c, nil
}

func readCredential(path string) (*Credential, error) {
	paths := []string{path}
	if isFolder(path) {
		if exists(filepath.Join(path, rootKeyFile)) || exists(filepath.Join(path, rootRefFile)) {
			return nil, errors.New("it is a fleet's folder, whose root key must stay off the nodes" + issueHint)
		}
		paths = []string{filepath.Join(path, tlsKeyFile), filepath.Join(path, tlsCertFile), filepath.Join(path, tlsRootFile)}
	}
	b, err := readBundle(paths...)
	if err != nil {
		return nil, err
	}
	return b.credential()
}

func (b *bundle) credential() (*Credential, error) {
	if len(b.keys) == 0 {
		return nil, errors.New("it has no private key" + issueHint)
	}
	key, err := b.key()
	if err != nil {
		return nil, err
	}
	leaf, err := b.leafOf(key)
	if err != nil {
		return nil, err
	}
	chain, root, err := b.pathFrom(leaf)
	if err != nil {
		return nil, err
	}
	fleet, err := newFleet(root)
	if err != nil {
		return nil, err
	}
	return newCredential(key, chain, fleet)
}

func (b *bundle) leafOf(key crypto.Signer) (*x509.Certificate, error) {
	leaves := b.certificatesOf(key.Public())
	switch {
	case len(b.certs) == 0:
		return nil, errors.New("it has a key and no certificate; if that is the fleet's root key, keep it off the nodes" + issueHint)
	case len(leaves) == 0:
		return nil, errors.New("its key belongs to none of its certificates; take the key and the certificate from one credential")
	case len(leaves) > 1:
		return nil, fmt.Errorf("it has %d certificates for its key; keep only the current one", len(leaves))
	case isRoot(leaves[0]):
		return nil, errors.New("it holds a fleet's root key, which must stay off the nodes" + issueHint)
	}
	return leaves[0], nil
}

// Fleet returns the fleet that c belongs to.
func (c *Credential) Fleet() *Fleet { return c.fleet }

// Identity returns c as other nodes see it.
func (c *Credential) Identity() *Identity { return c.identity }

// PEM returns the credential as one file: the private key, its certificate,
// any intermediates and the root.
func (c *Credential) PEM() []byte { return slices.Clone(c.pem) }

// WriteFile writes [Credential.PEM], after a line that names its format, to a new
// file that only its owner can read. If path exists, the error matches [fs.ErrExist].
func (c *Credential) WriteFile(path string) error {
	return explainWrite("the credential", createFile(path, withFormat(c.pem), private))
}
