//go:build unix

package cli

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){programName: func() {
		os.Exit(Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// TestScripts runs the program as a user would, in processes of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      scriptExits,
			"await":      scriptAwait,
			"eventually": scriptEventually,
			"fetch":      scriptFetch,
			"occupy":     scriptOccupy,
		},
	})
}

// spawn runs a command with its process id, stdout and stderr in the files
// NAME.pid, NAME.out and NAME.log, which a script can read while it runs.
const spawn = `name=$1; shift; echo $$ >"$name.pid"; exec "$@" >"$name.out" 2>"$name.log"`

func setUpScript(env *testscript.Env) error {
	// No script may meet a real node of this machine, or its user's files.
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("A2A_NODE_LISTEN", "127.0.0.1:0")
	env.Setenv("A2A_NODE_API", "127.0.0.1:0")
	// Each race-built process would otherwise sleep a second at exit.
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv("LISTENING", `"peers":"(.+?)","api":"(.+?)"`)
	return os.WriteFile(filepath.Join(env.WorkDir, "spawn"), []byte(spawn), 0o600)
}

// exits STATUS ARGS... runs the program and checks its exit status.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := exitSuccess
	err := ts.Exec(programName, args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// await FILE PATTERN [VARIABLE...] waits for a match, and keeps its groups.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	groups := poll(ts, args[1], func() string {
		text, _ := os.ReadFile(ts.MkAbs(args[0])) // It may not exist yet.
		return string(text)
	})
	for i, variable := range args[2:] {
		ts.Setenv(variable, groups[i+1])
	}
}

// eventually PATTERN ARGS... runs the program until its output matches.
func scriptEventually(ts *testscript.TestScript, _ bool, args []string) {
	poll(ts, args[0], func() string {
		_ = ts.Exec(programName, args[1:]...) // A failure shows in the output.
		return ts.ReadFile("stdout") + ts.ReadFile("stderr")
	})
}

func poll(ts *testscript.TestScript, pattern string, read func() string) []string {
	re, err := regexp.Compile("(?m)" + pattern)
	ts.Check(err)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		text := read()
		if groups := re.FindStringSubmatch(text); groups != nil {
			return groups
		}
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %#q in:\n%s", pattern, text)
		}
	}
}

// fetch URL FILE saves the body of an HTTP answer.
func scriptFetch(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(args[0])
	ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	if response.StatusCode != http.StatusOK {
		ts.Fatalf("%s: %s", response.Status, strings.TrimSpace(string(body)))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), body, 0o600))
}

// occupy VARIABLE holds a port with something that is not a node.
func scriptOccupy(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	go http.Serve(listener, http.NotFoundHandler()) //nolint:errcheck // It ends with the listener.
	ts.Defer(func() { listener.Close() })
	ts.Setenv(args[0], listener.Addr().String())
}
