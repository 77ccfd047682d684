package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/a2a-node/a2a-node/client"
)

func writeToken(t *testing.T, dir, name, secret string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expectToken only chooses a token. It connects to nothing.
func expectToken(t *testing.T, named, api, want string) {
	t.Helper()
	address, err := client.ParseAddress(api)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := findToken(named, address); err != nil || got.secret != want {
		t.Errorf("the token for %s is %q, %v; want %q", api, got.secret, err, want)
	}
}

func TestTheMostSpecificTokenWins(t *testing.T) {
	state, data := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	t.Setenv("LocalAppData", state)
	t.Setenv("A2A_NODE_DATA_DIR", data)

	writeToken(t, filepath.Join(state, programName), "api-token", "user")
	expectToken(t, "", "localhost", "user")
	writeToken(t, data, "read-token", "reader")
	expectToken(t, "", "localhost", "reader")
	writeToken(t, data, "api-token", "writer")
	expectToken(t, "", "localhost", "writer")
	expectToken(t, writeToken(t, t.TempDir(), "token", "named"), "localhost", "named")
}

func TestALocalTokenLeavesTheMachineOnlyWhenNamed(t *testing.T) {
	data := t.TempDir()
	t.Setenv("A2A_NODE_DATA_DIR", data)
	path := writeToken(t, data, "api-token", "secret")
	for _, api := range []string{"192.0.2.1", "node.example:7421", "localhost.example", "127.0.0.1.example"} {
		expectToken(t, "", api, "")
		expectToken(t, path, api, "secret")
	}
}
