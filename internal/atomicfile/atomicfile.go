// Package atomicfile writes a small file so that a crash leaves the old one or the
// new one, whole.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Private is the mode of a file that only its owner can read.
const Private fs.FileMode = 0o600

// Write replaces the file at path with a private one, and returns once that is durable.
func Write(path string, data []byte) error { return WriteMode(path, data, Private) }

// WriteMode is [Write] for a file of any mode.
func WriteMode(path string, data []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	if _, err = draft.Write(data); err == nil && mode != Private { // Some file systems refuse any chmod.
		err = draft.Chmod(mode)
	}
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable. On Windows, which refuses to flush
// a folder that is open for reading, it does nothing.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
