// Package e2e runs the real a2a-node binary as real processes, for the tests
// beside it and for the benchmarks.
//
// It knows a node only as a user does: by flags, signals, logs and the API. A
// node listens on free loopback ports, or inside a network namespace made here,
// and sees none of the caller's settings.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Binary is the path of an a2a-node executable.
type Binary string

// BuildFrom compiles the command into dir, from the module that holds the folder source.
func BuildFrom(ctx context.Context, source, dir string) (Binary, error) {
	path := filepath.Join(dir, "a2a-node")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "github.com/a2a-node/a2a-node/cmd/a2a-node")
	cmd.Dir, cmd.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return Binary(path), err
}

// UnderTest returns the binary that A2A_NODE_TEST_BINARY names, such as a release
// that a test should fail on, or else compiles the module at root into dir.
func UnderTest(ctx context.Context, root, dir string) (Binary, error) {
	if path := os.Getenv("A2A_NODE_TEST_BINARY"); path != "" {
		return Binary(path), nil
	}
	if err := statSources(root); err != nil {
		return "", err
	}
	return BuildFrom(ctx, root, dir)
}

// statSources looks at every Go file, because "go test" reuses a result until a
// file that the test itself looked at changes.
func statSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && (filepath.Ext(path) == ".go" || entry.Name() == "go.mod") {
			_, err = os.Stat(path)
		}
		return err
	})
}

// Run runs a command that needs no node, such as "issue", and returns its stdout.
func (b Binary) Run(ctx context.Context, args ...string) ([]byte, error) {
	return output(b.command(ctx, nil, args...))
}

// command prepares one run of the binary, behind prefix if there is one.
func (b Binary) command(ctx context.Context, prefix []string, args ...string) *exec.Cmd {
	line := slices.Concat(prefix, []string{string(b)}, args)
	return Command(ctx, line[0], line[1:]...)
}

// Command prepares a process that sees none of the caller's node settings, and
// outlives neither ctx nor the caller.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "A2A_NODE_") })
	dieWithParent(cmd)
	return cmd
}

// output runs cmd and returns its stdout. An error quotes its stderr.
func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return stdout, fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}
