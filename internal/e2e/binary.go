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
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Binary is the path of an a2a-node executable.
type Binary string

// Build compiles the command into dir. The working folder must be in the module.
func Build(ctx context.Context, dir string) (Binary, error) {
	path := filepath.Join(dir, "a2a-node")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "github.com/a2a-node/a2a-node/cmd/a2a-node")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return Binary(path), err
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
