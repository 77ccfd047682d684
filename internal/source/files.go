package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
)

// files reads a file, or the *.json files of a folder. It polls, because change
// notifications miss swapped links and network mounts.
type files struct {
	spec   Spec
	folder bool
	known  map[string]file // by path, as of the last scan
	// due is when the next look should begin, and late how long after its time the last one did.
	due  time.Time
	late time.Duration
}

// A file is a document and the means to tell that it needs reading again.
type file struct {
	document
	info fs.FileInfo // nil if the file could not be read
	// recheck is when to read the file once more, since a write just after the
	// last may leave size and time as they were. It is zero once that is done.
	recheck time.Time
}

func openFiles(spec Spec) (*files, error) {
	info, err := os.Stat(spec.Location)
	if err != nil {
		return nil, fmt.Errorf("cannot read cards: %w\n  a source is a file, a folder, or a URL that starts with http:// or https://", err)
	}
	if option := spec.singleCardOption(); option != "" && info.IsDir() {
		return nil, fmt.Errorf("%s is for one card, and %s is a folder: name a file in it", option, spec.Location)
	}
	return &files{spec: spec, folder: info.IsDir()}, nil
}

func (f *files) wait() time.Duration {
	wait := pollInterval*time.Duration(1+len(f.known)/filesPerInterval) + min(lateRest*f.late, maxLateWait)
	f.due = time.Now().Add(wait)
	return wait
}

func (f *files) close() {}

// read looks twice before it reports a loss. In the middle of a save, a file is
// half written or not there at all.
func (f *files) read(ctx context.Context) reading {
	if !f.due.IsZero() {
		f.late = max(0, time.Since(f.due))
	}
	found, err := f.scan()
	if err != nil || f.lostIn(found) {
		sleep.For(ctx, saveDelay)
		found, err = f.scan()
	}
	if err != nil {
		return reading{err: fmt.Errorf("cannot read cards: %w", err)}
	}
	f.known = found
	r := reading{documents: make(map[string]document, len(found))}
	for path, file := range found {
		r.documents[path] = file.document
	}
	if len(found) == 0 && !f.folder {
		r.err = fmt.Errorf("%s is gone, so its cards are withdrawn", f.spec.Location)
	}
	return r
}

// lostIn reports whether a file has gone, or turned bad, since the last scan.
func (f *files) lostIn(found map[string]file) bool {
	for path := range f.known {
		if _, ok := found[path]; !ok {
			return true
		}
	}
	for path, file := range found {
		if file.err != nil && f.known[path].err == nil {
			return true
		}
	}
	return false
}

func (f *files) scan() (map[string]file, error) {
	paths, err := f.list()
	if err != nil {
		return nil, err
	}
	found := make(map[string]file, len(paths))
	for _, path := range paths {
		last := f.known[path]
		last.origin = path
		if found[path], err = f.refresh(last); err != nil {
			found[path] = file{document: last.failed(err)}
		}
	}
	return found, nil
}

// list returns the paths that should hold cards. It returns an error, and not
// an empty list, when it cannot tell.
func (f *files) list() ([]string, error) {
	location := f.spec.Location
	if !f.folder {
		_, err := os.Lstat(location)
		if errors.Is(err, fs.ErrNotExist) {
			_, err = os.Stat(filepath.Dir(location))
			return nil, err
		}
		return []string{location}, err
	}
	entries, err := os.ReadDir(location)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		// Editors and Kubernetes keep their working files under names that start with a dot.
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".json") {
			paths = append(paths, filepath.Join(location, name))
		}
	}
	return paths, nil
}

// refresh reads a file again, if it may have changed.
func (f *files) refresh(last file) (file, error) {
	info, err := os.Stat(last.origin)
	if err != nil {
		return file{}, err
	}
	next := file{info: info}
	switch {
	case !info.Mode().IsRegular():
		return file{}, errors.New("it is not a regular file; save the card to one")
	case info.Size() > maxFileSize:
		return file{}, fmt.Errorf("it has %d bytes, and the limit for a file is %d MiB; split it into a folder", info.Size(), maxFileSize>>20)
	case !unchanged(last.info, info):
		next.recheck = time.Now().Add(timestampGrain)
	case last.recheck.IsZero() || time.Now().Before(last.recheck):
		return last, nil
	}
	data, err := readFile(last.origin)
	if err != nil {
		return file{}, err
	}
	next.document = last.parse(data, f.spec)
	return next, nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileSize))
}
