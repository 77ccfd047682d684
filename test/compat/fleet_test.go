package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// A fleet is a folder of keys and data, and the nodes that a test starts on it.
type fleet struct {
	*e2e.Fleet
	t      *testing.T
	binary e2e.Binary
	dir    string
}

func openFleet(t *testing.T, binary e2e.Binary) *fleet {
	t.Helper()
	f := &fleet{t: t, binary: binary, dir: t.TempDir()}
	f.Fleet = e2e.OpenFleet(binary, f.dir)
	t.Cleanup(func() {
		f.Close()
		if t.Failed() {
			t.Logf("logs:\n%s", f.Logs())
		}
	})
	return f
}

// newFleet has a root of its own, three voters' credentials, and a second one for "support".
func newFleet(t *testing.T, binary e2e.Binary) *fleet {
	t.Helper()
	f := openFleet(t, binary)
	f.offline("init", "acme")
	f.offline("issue", "support/leaked", "--out", f.path("support-leaked.pem"))
	for _, name := range []string{"voter-1", "voter-2", "voter-3"} {
		f.offline("issue", "ledger/"+name, "--voter", "--out", f.path(name+".pem"))
	}
	return f
}

// storedFleet is a copy of the files that the release made, by
// testdata/make-release-data. A node takes up the data folder of its name.
//
// All copies have one root, so their tests must not run in parallel: a node that
// redials a dead peer's port could find another test's node there, and join it.
func storedFleet(t *testing.T, binary e2e.Binary) *fleet {
	t.Helper()
	f := openFleet(t, binary)
	archive, err := gzip.NewReader(bytes.NewReader(read(t, "testdata/bba8851.tar.gz")))
	check(t, err)
	check(t, untar(archive, f.dir))
	return f
}

// emptyFleet has only the release's keys, so that their ids are the same in every run.
func emptyFleet(t *testing.T, binary e2e.Binary) *fleet {
	t.Helper()
	f := storedFleet(t, binary)
	check(t, os.RemoveAll(f.path("nodes")))
	return f
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

// start runs a node. Its Namespace is the name of a credential's file, less ".pem".
func (f *fleet) start(spec e2e.Spec) *e2e.Node {
	f.t.Helper()
	n, err := f.Start(f.t.Context(), spec)
	check(f.t, err)
	return n
}

// offline runs a command on the fleet's folder, with no node.
func (f *fleet) offline(args ...string) []byte {
	f.t.Helper()
	out, err := f.binary.Run(f.t.Context(), append(args, "--fleet", f.path("fleet"))...)
	check(f.t, err)
	return out
}

// asRoot runs a command that needs the root key. It tries again on a failure,
// since the voters may be holding an election.
func (f *fleet) asRoot(through *e2e.Node, args ...string) {
	f.t.Helper()
	eventually(f.t, func() error {
		_, err := through.Run(f.t.Context(), slices.Concat(args, []string{"--fleet", f.path("fleet")})...)
		return err
	})
}

func (f *fleet) applyPolicy(through *e2e.Node, text string) {
	f.t.Helper()
	check(f.t, os.WriteFile(f.path("next-policy.yaml"), []byte(text), 0o600))
	f.asRoot(through, "policy", "apply", f.path("next-policy.yaml"))
}

func cardPath(name string) string { return filepath.Join("testdata", "cards", name+".json") }

func run(t *testing.T, n *e2e.Node, args ...string) []byte {
	t.Helper()
	out, err := n.Run(t.Context(), args...)
	check(t, err)
	return out
}

func get(t *testing.T, n *e2e.Node, path string) []byte {
	t.Helper()
	body, err := n.Get(t.Context(), path)
	check(t, err)
	return body
}

// awaitAnswer waits until a path's JSON has all that the JSON in want has. Both
// are masked, so want may hold placeholders.
func awaitAnswer(t *testing.T, n *e2e.Node, path, want string) {
	t.Helper()
	eventually(t, func() error {
		body, err := n.Get(t.Context(), path)
		if err != nil {
			return err
		}
		none := strings.NewReplacer()
		return contains(n.Name+path, masked("", parse[any](t, body), none), masked("", parse[any](t, []byte(want)), none))
	})
}

// awaitAgents waits until a node has just these agents, each as "ID VERSION STATUS".
func awaitAgents(t *testing.T, n *e2e.Node, want ...string) {
	t.Helper()
	want = slices.Sorted(slices.Values(want))
	eventually(t, func() error {
		agents, err := n.Find(t.Context(), "status=up&status=stale&status=down&limit=100")
		var got []string
		for _, a := range agents {
			got = append(got, a.ID+" "+a.Version+" "+a.Status)
		}
		slices.Sort(got)
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s has %q, want %q", n.Name, got, want)
		}
		return err
	})
}

// awaitVoters waits until the ledger has a quorum and this many voters, all in contact.
func awaitVoters(t *testing.T, n *e2e.Node, count int) {
	t.Helper()
	voters, err := json.Marshal(slices.Repeat([]map[string]bool{{"inContact": true}}, count))
	check(t, err)
	awaitAnswer(t, n, "/v1/ledger", fmt.Sprintf(`{"quorum":true,"voters":%s}`, voters))
}

func nodeID(t *testing.T, n *e2e.Node) string {
	t.Helper()
	return parse[struct{ ID string }](t, get(t, n, "/v1/status")).ID
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	check(t, e2e.Await(t.Context(), condition))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func parse[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func parseLines(t *testing.T, text []byte) []any {
	t.Helper()
	values := []any{}
	for line := range bytes.Lines(text) {
		values = append(values, parse[any](t, line))
	}
	return values
}
