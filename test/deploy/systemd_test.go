//go:build unix

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// unitSetting returns the words of every line of the unit that sets name.
func unitSetting(t *testing.T, name string) (words []string) {
	t.Helper()
	unit, err := os.ReadFile(repository + "/deploy/systemd/a2a-node.service")
	must(t, err)
	for line := range strings.Lines(string(unit)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			words = append(words, strings.Fields(value)...)
		}
	}
	return words
}

// asService prepares a command with the unit's variables, which dumps no core.
func asService(t *testing.T, command ...string) *exec.Cmd {
	t.Helper()
	line := slices.Concat([]string{"-c", `ulimit -c 0 && exec env "$@"`, "sh"}, unitSetting(t, "Environment"), command)
	return e2e.Command(t.Context(), "sh", line...)
}

// isRestarted applies the unit's Restart=on-failure to a process that has ended.
// scripts/release-check puts the same question to systemd.
func isRestarted(t *testing.T, ended *os.ProcessState) bool {
	t.Helper()
	if restart := unitSetting(t, "Restart"); !slices.Equal(restart, []string{"on-failure"}) {
		t.Fatalf("the unit has Restart=%s", restart)
	}
	return !ended.Success() && !slices.Contains(unitSetting(t, "RestartPreventExitStatus"), strconv.Itoa(ended.ExitCode()))
}

func TestTheUnitRestartsAfterAPanic(t *testing.T) {
	// The test's own binary stands in for a node, which no input should make panic.
	if os.Getenv("PANIC_ON_PURPOSE") != "" {
		go panic("on purpose")
		select {}
	}
	cmd := asService(t, "PANIC_ON_PURPOSE=1", os.Args[0], "-test.run=^"+t.Name()+"$")
	said, _ := cmd.CombinedOutput()
	if !strings.Contains(string(said), "panic: on purpose") || !isRestarted(t, cmd.ProcessState) {
		t.Errorf("after %s the service stays down:\n%.500s", cmd.ProcessState, said)
	}
}

func TestTheUnitRestartsAfterAFatalErrorAndNotAfterWrongUsage(t *testing.T) {
	dir := t.TempDir()
	binary, err := e2e.UnderTest(t.Context(), repository, dir)
	must(t, err)
	fleet, err := e2e.NewFleet(t.Context(), binary, dir, "acme")
	must(t, err)
	credential, err := fleet.Credential(t.Context(), "payments")
	must(t, err)
	api, err := e2e.FreeAddress()
	must(t, err)
	node := []string{string(binary), "run", "--credential", credential, "--data-dir", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0", "--api", api}

	for _, signal := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGQUIT} {
		cmd := asService(t, node...)
		must(t, cmd.Start())
		must(t, e2e.Await(t.Context(), func() error { return e2e.Probe(t.Context(), "http://"+api+"/readyz") }))
		must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		if !isRestarted(t, cmd.ProcessState) {
			t.Errorf("the signal %q ends the node with %s, and the service stays down", signal, cmd.ProcessState)
		}
	}

	cmd := asService(t, append(node, "--namespace-quota", "plenty")...)
	said, _ := cmd.CombinedOutput()
	if cmd.ProcessState.Success() || isRestarted(t, cmd.ProcessState) {
		t.Errorf("wrong usage ends with %s, and the service starts over and over:\n%s", cmd.ProcessState, said)
	}
}
