package e2e

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// build compiles the binary once for all tests, unless A2A_NODE_TEST_BINARY names
// one, such as a release that a test should fail on.
var build func() (Binary, error)

func TestMain(m *testing.M) {
	runReplicaIfAsked()
	dir, err := os.MkdirTemp("", "a2a-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	build = sync.OnceValues(func() (Binary, error) {
		return UnderTest(context.Background(), "../..", dir)
	})
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	check(t, Await(t.Context(), condition))
}

// newFleet makes a fleet that ends with the test, and shows its logs if that fails.
func newFleet(t *testing.T, name string) *Fleet {
	t.Helper()
	binary, err := build()
	check(t, err)
	f, err := NewFleet(t.Context(), binary, t.TempDir(), name)
	check(t, err)
	t.Cleanup(func() {
		f.Close()
		if t.Failed() {
			t.Logf("logs of fleet %s:\n%s", name, f.Logs())
		}
	})
	return f
}

func start(t *testing.T, f *Fleet, spec Spec) *Node {
	t.Helper()
	n, err := f.Start(t.Context(), spec)
	check(t, err)
	return n
}

// chain starts three nodes, each told only of the one before. The first is in
// the namespace "payments", and takes the flags.
func chain(t *testing.T, flags ...string) (first, middle, last *Node) {
	t.Helper()
	f := newFleet(t, "acme")
	first = start(t, f, Spec{Name: "first", Namespace: "payments", Flags: flags})
	middle = start(t, f, Spec{Name: "middle", Namespace: "ledger", Join: []*Node{first}})
	last = start(t, f, Spec{Name: "last", Namespace: "support", Join: []*Node{middle}})
	return first, middle, last
}

// card is a small card with the tag "fraud".
func card(name, version string) []byte {
	return fmt.Appendf(nil, `{"name":%q,"version":%q,"url":"https://fraud.example/a2a",
		"skills":[{"id":"score","name":"Score","tags":["fraud"]}]}`, name, version)
}

func cardFile(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "card.json")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func publish(t *testing.T, n *Node, cards []byte) []Agent {
	t.Helper()
	agents, err := n.Publish(t.Context(), cards)
	check(t, err)
	return agents
}

// printed returns what a command prints.
func printed(t *testing.T, n *Node, args ...string) string {
	t.Helper()
	out, err := n.Run(t.Context(), args...)
	check(t, err)
	return string(out)
}

// are fails unless the agents read as want, each as "ID VERSION STATUS".
func are(agents []Agent, err error, want ...string) error {
	if err != nil {
		return err
	}
	var got []string
	for _, a := range agents {
		got = append(got, a.ID+" "+a.Version+" "+a.Status)
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("found %q, want %q", got, want)
	}
	return nil
}

// awaitFound waits until an HTTP lookup gives want, in the form that [are] takes.
func awaitFound(t *testing.T, n *Node, query string, want ...string) {
	t.Helper()
	eventually(t, func() error {
		agents, err := n.Find(t.Context(), query)
		return are(agents, err, want...)
	})
}

// awaitEveryWay waits until HTTP, gRPC and the command all find want for the tag "fraud".
func awaitEveryWay(t *testing.T, n *Node, want ...string) {
	t.Helper()
	awaitFound(t, n, "tag=fraud", want...)
	eventually(t, func() error {
		agents, err := n.FindGRPC(t.Context(), &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}})
		return are(agents, err, want...)
	})
	eventually(t, func() error {
		agents, err := n.FindCLI(t.Context(), "--tag", "fraud")
		return are(agents, err, want...)
	})
}
