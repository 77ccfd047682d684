package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// govern runs a command that needs the fleet's root, through a node.
func govern(t *testing.T, f *Fleet, through *Node, args ...string) string {
	t.Helper()
	out, err := through.Run(t.Context(), slices.Concat(args, []string{"--fleet", f.Folder()})...)
	check(t, err)
	return string(out)
}

// tryToGovern is [govern] for a command that may fail.
func tryToGovern(t *testing.T, f *Fleet, through *Node, args ...string) error {
	t.Helper()
	_, err := through.Run(t.Context(), slices.Concat(args, []string{"--fleet", f.Folder()})...)
	return err
}

// copyOfFolder is the fleet as it is to whoever copies its folder now.
func copyOfFolder(t *testing.T, f *Fleet) *Fleet {
	t.Helper()
	copied := OpenFleet(f.binary, t.TempDir())
	t.Cleanup(copied.Close)
	check(t, os.CopyFS(copied.Folder(), os.DirFS(f.Folder())))
	return copied
}

func policyFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.yaml")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// issueAnother issues a credential apart from the namespace's usual one.
func issueAnother(t *testing.T, f *Fleet, namespace string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), namespace+".pem")
	args := slices.Concat([]string{"issue", namespace, "--fleet", f.Folder(), "--out", path}, flags)
	_, err := output(f.binary.command(t.Context(), nil, args...))
	check(t, err)
	return path
}

func paymentsCredential(t *testing.T, f *Fleet) string {
	t.Helper()
	path, err := f.Credential(t.Context(), "payments")
	check(t, err)
	return path
}

// foundLedger starts three voters, and returns once all have a seat.
func foundLedger(t *testing.T, f *Fleet) (voters []*Node) {
	t.Helper()
	flags := []string{"--voter", "--credential", issueAnother(t, f, "voters", "--voter")}
	for i := range 3 {
		voters = append(voters, start(t, f, Spec{Name: fmt.Sprint("voter-", i), Namespace: "voters", Join: voters, Flags: flags}))
	}
	eventually(t, func() error {
		_, err := voters[0].Run(t.Context(), "ledger", "init", "--fleet", f.Folder())
		return err
	})
	eventually(t, func() error {
		out, err := voters[0].Run(t.Context(), "ledger", "status")
		if err == nil && strings.Count(string(out), "voter-") != len(voters) {
			err = fmt.Errorf("not every voter has a seat:\n%s", out)
		}
		return err
	})
	return voters
}

// awaitComplaint waits until a node's status has a problem with these words.
func awaitComplaint(t *testing.T, n *Node, words string) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if problems := status.GetProblems(); err == nil && !strings.Contains(strings.Join(problems, "\n"), words) {
			err = fmt.Errorf("no problem of %s says %q: %q", n.Name, words, problems)
		}
		return err
	})
}

func awaitLinkCount(t *testing.T, n *Node, want int32) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if links := status.GetCounts().GetLinks(); err == nil && links != want {
			err = fmt.Errorf("%s has %d links, want %d", n.Name, links, want)
		}
		return err
	})
}

func failsSaying(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error that says %q", err, words)
	}
}
