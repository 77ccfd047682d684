//go:build !linux

package e2e

import "os/exec"

// dieWithParent does nothing: only Linux ties a process to its parent's life.
func dieWithParent(*exec.Cmd) {}
