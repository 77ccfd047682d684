package cli

import (
	"os"
	"path/filepath"
	"slices"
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

// chooseTokens connects to nothing.
func chooseTokens(t *testing.T, named, api string) tokens {
	t.Helper()
	address, err := client.ParseAddress(api)
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := findTokens(named, address)
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

func TestEveryDataFolderIsSearchedUnlessATokenIsNamed(t *testing.T) {
	state, data := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	t.Setenv("LocalAppData", state)
	t.Setenv("A2A_NODE_DATA_DIR", data)
	writeToken(t, filepath.Join(state, programName), "api-token", "user")
	writeToken(t, data, "read-token", "reader")
	writeToken(t, data, "api-token", "writer")

	if got := chooseTokens(t, "", "localhost"); got.named != "" || len(got.found) < 2 || !slices.Equal(got.found[:2], []string{"writer", "user"}) {
		t.Errorf("with no token named, got %+v", got)
	}
	if got := chooseTokens(t, writeToken(t, t.TempDir(), "token", "named"), "localhost"); got.named != "named" || got.found != nil {
		t.Errorf("with a token named, got %+v", got)
	}
}

func TestALocalTokenLeavesTheMachineOnlyWhenNamed(t *testing.T) {
	data := t.TempDir()
	t.Setenv("A2A_NODE_DATA_DIR", data)
	path := writeToken(t, data, "api-token", "secret")
	for _, api := range []string{"192.0.2.1", "node.example:7421", "localhost.example", "127.0.0.1.example"} {
		if got := chooseTokens(t, "", api); got.named != "" || got.found != nil {
			t.Errorf("for %s, got %+v", api, got)
		}
		if got := chooseTokens(t, path, api); got.named != "secret" {
			t.Errorf("for %s with a token named, got %+v", api, got)
		}
	}
}
