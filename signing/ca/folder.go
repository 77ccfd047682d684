package ca

import (
	"context"
	"crypto/elliptic"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
	"github.com/a2a-node/a2a-node/signing/internal/profile"
	"github.com/a2a-node/a2a-node/signing/internal/sigkey"
)

// A rootKey is a signer, and the file by which a fleet's folder finds it again.
type rootKey struct {
	signer signature.Signer
	file   keyfile.File
}

// Init makes a fleet, and keeps its root and key in dir for [OpenAuthority].
// It refuses a dir that holds either already, with an error that matches
// [fs.ErrExist].
func Init(dir, name string, now time.Time) (*Authority, error) {
	return initFolder(dir, name, now, func() (rootKey, error) { return newRootKey(nil) })
}

// InitEncrypted is [Init] with the key under a password, in cosign's format.
func InitEncrypted(dir, name string, password Password, now time.Time) (*Authority, error) {
	return initFolder(dir, name, now, func() (rootKey, error) {
		secret, err := password()
		if err != nil {
			return rootKey{}, err
		}
		if len(secret) == 0 {
			return rootKey{}, errors.New("the password is empty, and would protect nothing")
		}
		return newRootKey(secret)
	})
}

// InitWithKey is [Init] for a key that exists, named as for [OpenSigner]. The
// key stays where it is, and dir keeps only the reference.
func InitWithKey(ctx context.Context, dir, name, ref string, password Password, now time.Time) (*Authority, error) {
	return initFolder(dir, name, now, func() (rootKey, error) {
		signer, err := OpenSigner(ctx, ref, password)
		if err == nil && !kmsPattern.MatchString(ref) {
			ref, err = filepath.Abs(ref)
		}
		return rootKey{signer, keyfile.File{Name: keyfile.RootRef, Data: []byte(ref + "\n"), Perm: keyfile.Private}}, err
	})
}

// newRootKey makes a key, whose file is encrypted unless secret is nil.
func newRootKey(secret []byte) (rootKey, error) {
	password := func(bool) ([]byte, error) { return secret, nil }
	text, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), password)
	if err != nil {
		return rootKey{}, err
	}
	b := &keyfile.Bundle{Password: func() ([]byte, error) { return secret, nil }}
	if err := b.Add(text); err != nil {
		return rootKey{}, err
	}
	key, err := b.Key()
	return rootKey{sigkey.NewSigner(key), keyfile.File{Name: keyfile.RootKey, Data: text, Perm: keyfile.Private}}, err
}

func initFolder(dir, name string, now time.Time, open func() (rootKey, error)) (*Authority, error) {
	a, err := writeFleet(dir, name, now, open)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make a fleet in %s: %w\n  a fleet is never overwritten: issue credentials from this one, or choose another folder", dir, err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot make a fleet in %s: %w", dir, err)
	}
	return a, nil
}

// writeFleet refuses what it can before it asks for a password or calls a KMS.
func writeFleet(dir, name string, now time.Time, open func() (rootKey, error)) (*Authority, error) {
	if err := profile.CheckFleetName(name); err != nil {
		return nil, err
	}
	for _, name := range []string{keyfile.RootCert, keyfile.RootKey, keyfile.RootRef} {
		if path := filepath.Join(dir, name); keyfile.Exists(path) {
			return nil, &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
		}
	}
	key, err := open()
	if err != nil {
		return nil, err
	}
	a, err := NewAuthorityWithSigner(name, key.signer, now)
	if err != nil {
		return nil, err
	}
	a.dir = dir
	return a, keyfile.CreateAll(dir, keyfile.File{Name: keyfile.RootCert, Data: keyfile.WithFormat(keyfile.CertificatePEM(a.root.Raw)), Perm: keyfile.Public}, key.file)
}

// OpenAuthority reads the fleet in dir, and opens its key as [OpenSigner] does.
func OpenAuthority(ctx context.Context, dir string, password Password) (*Authority, error) {
	if _, err := os.Stat(filepath.Join(dir, keyfile.RootCert)); err != nil {
		return nil, errNoFleet(dir, err)
	}
	a, err := readFleet(ctx, dir, password)
	if err != nil {
		return nil, fmt.Errorf("cannot open the fleet in %s: %w", dir, err)
	}
	return a, nil
}

func errNoFleet(dir string, err error) error {
	return fmt.Errorf("cannot open the fleet in %s: %w\n  name its folder with --fleet, or make one with \"a2a-node init NAME\"", dir, err)
}

func readFleet(ctx context.Context, dir string, password Password) (*Authority, error) {
	b, err := keyfile.ReadBundle(filepath.Join(dir, keyfile.RootCert))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keyfile.RootCert, err)
	}
	ref, err := rootRef(dir)
	if err != nil {
		return nil, err
	}
	signer, err := openSigner(ctx, ref, password)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	key, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	roots := b.CertificatesOf(key)
	if len(roots) != 1 {
		return nil, fmt.Errorf("%s is not the key of %s; restore both from one backup, or name the KMS key's first version in %s", ref, keyfile.RootCert, keyfile.RootRef)
	}
	fleet, err := signing.ParseFleet(roots[0].Raw)
	if err != nil {
		return nil, err
	}
	return &Authority{fleet: fleet, root: roots[0], signer: signer, dir: dir}, nil
}

// rootRef says where the key of the fleet in dir is.
func rootRef(dir string) (string, error) {
	data, err := keyfile.Read(filepath.Join(dir, keyfile.RootRef))
	if errors.Is(err, fs.ErrNotExist) {
		return filepath.Join(dir, keyfile.RootKey), nil
	} else if err != nil {
		return "", err
	}
	text, err := keyfile.DecodeText(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", keyfile.RootRef, err)
	}
	switch ref := strings.TrimSpace(string(text)); {
	case ref == "" || strings.ContainsAny(ref, "\r\n"):
		return "", fmt.Errorf("%s must hold one line: a KMS reference, or the path of the key's file", keyfile.RootRef)
	case kmsPattern.MatchString(ref) || filepath.IsAbs(ref):
		return ref, nil
	default:
		return filepath.Join(dir, ref), nil
	}
}
