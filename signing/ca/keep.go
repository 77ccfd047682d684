package ca

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/internal/keyfile"
)

// Keep adds a file that holds no secret to a list in a fleet's folder. A reader
// never meets half of it. If path exists, the error matches [fs.ErrExist].
func Keep(path string, data []byte) error {
	dir, draft := filepath.Dir(path), "."+rand.Text()
	if err := keyfile.CreateAll(dir, keyfile.File{Name: draft, Data: data, Perm: keyfile.Public}); err != nil {
		return err
	}
	draft = filepath.Join(dir, draft)
	defer os.Remove(draft)
	// Of two commands that race, a link lets only one win. FAT has no links.
	if err := os.Link(draft, path); err == nil || keyfile.Exists(path) {
		return err
	}
	return os.Rename(draft, path)
}

// ListKept returns the paths of the files with an extension in one list of the
// fleet in dir.
func ListKept(dir, list, extension string) (paths []string, err error) {
	if _, err := os.Stat(filepath.Join(dir, keyfile.RootCert)); err != nil {
		return nil, errNoFleet(dir, err)
	}
	if _, err := signing.LoadFleet(dir); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(filepath.Join(dir, list))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the fleet's folder: %w", err)
	}
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), ".") && filepath.Ext(file.Name()) == extension {
			paths = append(paths, filepath.Join(dir, list, file.Name()))
		}
	}
	return paths, nil
}

// IsFleetFolder reports whether path is a folder that [Init] made.
func IsFleetFolder(path string) bool { return keyfile.Exists(filepath.Join(path, keyfile.RootCert)) }
