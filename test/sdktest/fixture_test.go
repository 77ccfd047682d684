package sdktest

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const sdksVariable = "A2A_NODE_TEST_SDKS"

// build compiles the binary once, unless A2A_NODE_TEST_BINARY names one.
var build func() (e2e.Binary, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "a2a-sdktest-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	build = sync.OnceValues(func() (e2e.Binary, error) {
		return e2e.UnderTest(context.Background(), "../..", dir)
	})
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An sdk is a folder that scripts/sdks makes.
type sdk string

const (
	python     sdk = "python"
	python11   sdk = "python-1.1"
	python03   sdk = "python-0.3"
	javascript sdk = "javascript"
)

// sdksFolder skips the test where the SDKs are not installed.
func sdksFolder(t *testing.T) string {
	t.Helper()
	folder := os.Getenv(sdksVariable)
	if folder == "" {
		t.Skipf("set %s=$(scripts/sdks) to run this test", sdksVariable)
	}
	return folder
}

// command prepares the program "agent" or "caller" of testdata. It is passed as
// text, so that Node.js looks for packages in the SDK's folder.
func (s sdk) command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	folder := filepath.Join(sdksFolder(t), string(s))
	line, extension := []string{filepath.Join(folder, "bin", "python"), "-c"}, ".py"
	if s == javascript {
		line, extension = []string{"node", "--input-type=module", "--eval"}, ".mjs"
	}
	source, err := os.ReadFile(filepath.Join("testdata", program+extension))
	check(t, err)
	cmd := e2e.Command(t.Context(), line[0], slices.Concat(line[1:], []string{string(source)}, args)...)
	cmd.Dir, cmd.Stderr = folder, t.Output()
	return cmd
}

// startNode starts the one node of a new fleet, in the namespace "partners".
func startNode(t *testing.T, flags ...string) (*e2e.Node, error) {
	t.Helper()
	sdksFolder(t)
	binary, err := build()
	check(t, err)
	fleet, err := e2e.NewFleet(t.Context(), binary, t.TempDir(), "acme")
	check(t, err)
	t.Cleanup(func() {
		if fleet.Close(); t.Failed() {
			t.Log(fleet.Logs())
		}
	})
	return fleet.Start(t.Context(), e2e.Spec{Name: "node", Namespace: "partners", Flags: flags})
}

// run runs a command that needs no node, and returns all that it printed.
func run(t *testing.T, stdin string, args ...string) (string, error) {
	t.Helper()
	binary, err := build()
	check(t, err)
	cmd := e2e.Command(t.Context(), string(binary), args...)
	cmd.Stdin = strings.NewReader(stdin)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}
