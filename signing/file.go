package signing

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The files of a Kubernetes TLS secret, as cert-manager reads and writes them.
const (
	tlsKeyFile  = "tls.key"
	tlsCertFile = "tls.crt"
	tlsRootFile = "ca.crt"
)

const (
	private fs.FileMode = 0o600
	public  fs.FileMode = 0o644
)

type file struct {
	name string
	data []byte
	perm fs.FileMode
}

// createFiles writes all the files or none.
func createFiles(dir string, files ...file) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for i, f := range files {
		if err := createFile(filepath.Join(dir, f.name), f.data, f.perm); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, written.name)))
			}
			return err
		}
	}
	return nil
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

// explainWrite returns nil if err is.
func explainWrite(what string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot write %s: %w\n  a key is never overwritten: move that file away, or choose another with --out", what, err)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w", what, err)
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

func decodeText(data []byte) ([]byte, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it has more than %d bytes, too many for a key and its certificates", maxFileSize)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
