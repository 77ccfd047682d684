package e2e

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a test that times out from leaving nodes behind.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
