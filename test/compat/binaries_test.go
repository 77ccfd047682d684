package compat

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const (
	releaseCommit = "bba885191796d9939b4190c650f57a83cadcdd20"
	moduleRoot    = "../.."
)

var errNoHistory = errors.New("this test builds the release from git history: it needs git, and a full clone with commit " + releaseCommit)

// Each binary is built once, by the first test that needs it.
var buildCurrent, buildRelease func() (e2e.Binary, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "a2a-compat-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	buildCurrent = sync.OnceValues(func() (e2e.Binary, error) { return e2e.UnderTest(ctx, moduleRoot, dir) })
	buildRelease = sync.OnceValues(func() (e2e.Binary, error) { return buildCommit(ctx, releaseCommit, filepath.Join(dir, "release")) })
	m.Run()
}

func buildCommit(ctx context.Context, commit, dir string) (e2e.Binary, error) {
	source, err := exec.CommandContext(ctx, "git", "-C", moduleRoot, "archive", commit).Output()
	if err != nil {
		return "", fmt.Errorf("%w (git archive: %w)", errNoHistory, err)
	}
	if err := untar(bytes.NewReader(source), dir); err != nil {
		return "", err
	}
	return e2e.BuildFrom(ctx, dir, dir)
}

// untar writes an archive's folders and files under dir, with their modes.
func untar(r io.Reader, dir string) error {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		path, mode := filepath.Join(dir, header.Name), header.FileInfo().Mode().Perm()
		switch header.Typeflag {
		case tar.TypeDir:
			err = os.MkdirAll(path, mode)
		case tar.TypeReg:
			var content []byte
			if content, err = io.ReadAll(archive); err == nil {
				err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, mode))
			}
		}
		if err != nil {
			return err
		}
	}
}

func currentBinary(t *testing.T) e2e.Binary {
	t.Helper()
	binary, err := buildCurrent()
	check(t, err)
	return binary
}

func releaseBinary(t *testing.T) e2e.Binary {
	t.Helper()
	binary, err := buildRelease()
	if errors.Is(err, errNoHistory) {
		t.Skip(err)
	}
	check(t, err)
	return binary
}

// onBothBinaries runs a test on the release, and then on the current source.
func onBothBinaries(t *testing.T, test func(*testing.T, e2e.Binary)) {
	t.Run("release", func(t *testing.T) { test(t, releaseBinary(t)) })
	t.Run("current", func(t *testing.T) { test(t, currentBinary(t)) })
}
