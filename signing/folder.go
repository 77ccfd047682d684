package signing

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// The files of a fleet's folder.
const (
	rootKeyFile  = "root.key"
	rootCertFile = "root.crt"
)

// Init makes a fleet, and keeps its root and key in dir for [OpenAuthority].
// It refuses a dir that holds either already, with an error that matches
// [fs.ErrExist].
func Init(dir, name string, now time.Time) (*Authority, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	a, err := found(name, deterministicSigner{key}, now)
	if err != nil {
		return nil, err
	}
	keyPEM, err := cryptoutils.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	err = writeFleet(dir, keyPEM, certificatePEM(a.fleet.root.Raw))
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make a fleet in %s: %w\n  a fleet is never overwritten: issue credentials from this one, or choose another folder", dir, err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot make a fleet in %s: %w", dir, err)
	}
	return a, nil
}

// writeFleet writes both files or neither.
func writeFleet(dir string, keyPEM, certPEM []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	certPath := filepath.Join(dir, rootCertFile)
	if err := createFile(certPath, certPEM, 0o644); err != nil {
		return err
	}
	if err := createFile(filepath.Join(dir, rootKeyFile), keyPEM, 0o600); err != nil {
		return errors.Join(err, os.Remove(certPath))
	}
	return nil
}

// OpenAuthority reads the fleet that [Init] made in dir.
func OpenAuthority(dir string) (*Authority, error) {
	a, err := readFleet(dir)
	if err != nil {
		return nil, errOpenFleet(dir, err)
	}
	return a, nil
}

func errOpenFleet(dir string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot open the fleet in %s: %w\n  name its folder with --fleet, or make one with \"a2a-node init NAME\"", dir, err)
	}
	return fmt.Errorf("cannot open the fleet in %s: %w", dir, err)
}

func readFleet(dir string) (*Authority, error) {
	b, err := readBundle(filepath.Join(dir, rootCertFile), filepath.Join(dir, rootKeyFile))
	if err != nil {
		return nil, err
	}
	key, err := b.key()
	if err != nil {
		return nil, err
	}
	roots := b.certificatesOf(key)
	if len(roots) != 1 {
		return nil, fmt.Errorf("%s is not the key of %s; restore both from one backup", rootKeyFile, rootCertFile)
	}
	fleet, err := newFleet(roots[0])
	if err != nil {
		return nil, err
	}
	return &Authority{fleet: fleet, signer: deterministicSigner{key}}, nil
}

// createFile writes a file that must not exist, not even as a link, and leaves
// none behind if it fails.
func createFile(path string, data []byte, perm fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
