package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

const hereIP, thereIP = "10.74.20.1", "10.74.20.2"

func newNetns(t *testing.T) *Netns {
	t.Helper()
	ns, err := NewNetns()
	if err != nil {
		t.Skipf("this test needs Linux, iproute2 and the privilege to make network namespaces: %v", err)
	}
	t.Cleanup(func() { check(t, ns.Close()) })
	return ns
}

func twoMachines(t *testing.T) (here, there *Netns) {
	t.Helper()
	here, there = newNetns(t), newNetns(t)
	check(t, here.Connect(hereIP, there, thereIP))
	return here, there
}

type statusAnswer struct {
	Address  string
	Problems []string
	Counts   struct{ Instances int }
}

func statusByCommand(t *testing.T, n *Node) (status statusAnswer) {
	t.Helper()
	text, err := n.Run(t.Context(), "status", "--json")
	check(t, err)
	check(t, json.Unmarshal(text, &status))
	return status
}

func awaitURL(t *testing.T, n *Node, want string) {
	t.Helper()
	eventually(t, func() error {
		agents, err := n.FindCLI(t.Context(), "--status", "up")
		if err == nil && (len(agents) != 1 || agents[0].URL != want) {
			return fmt.Errorf("%s finds %s, want one agent at %s", n.Name, agents, want)
		}
		return err
	})
}

func TestANodeAdvertisesItsAddressOnTheDefaultRoute(t *testing.T) {
	t.Parallel()
	here, there := twoMachines(t)
	f := newFleet(t, "acme")
	wildcard := cardFile(t, []byte(`{"name":"Anywhere","url":"http://0.0.0.0:8080/a2a"}`))
	publisher := start(t, f, Spec{Name: "here", Namespace: "payments", Netns: here, Flags: []string{"--card", wildcard}})
	reader := start(t, f, Spec{Name: "there", Namespace: "support", Netns: there, Flags: []string{"--join", hereIP}})

	for n, want := range map[*Node]string{publisher: hereIP + ":7420", reader: thereIP + ":7420"} {
		if got := statusByCommand(t, n).Address; got != want {
			t.Errorf("%s advertises %s, want %s", n.Name, got, want)
		}
	}
	awaitURL(t, reader, "http://"+hereIP+":8080/a2a")
}

func TestANodeWithNoRouteAdvertisesLoopback(t *testing.T) {
	t.Parallel()
	ns := newNetns(t)
	n := start(t, newFleet(t, "acme"), Spec{Name: "offline", Namespace: "payments", Netns: ns})
	if got := statusByCommand(t, n).Address; got != "127.0.0.1:7420" {
		t.Errorf("it advertises %s", got)
	}
}

func TestALoopbackCardIsReturnedOnlyOnItsOwnMachine(t *testing.T) {
	t.Parallel()
	path := corpus.Path(t, "cards", "small", "localhost.json")
	here, there := twoMachines(t)
	f := newFleet(t, "acme")
	publisher := start(t, f, Spec{Name: "publisher", Namespace: "payments", Netns: here, Flags: []string{"--card", path}})
	near := start(t, f, Spec{Name: "near", Namespace: "support", Netns: here, Flags: []string{"--join", hereIP, "--listen", ":0"}})
	far := start(t, f, Spec{Name: "far", Namespace: "support", Netns: there, Flags: []string{"--join", hereIP}})
	awaitURL(t, near, "http://localhost:9999/")

	// Once a later card of that node is up here, the first is hidden and not merely late.
	_, err := publisher.Run(t.Context(), "publish", cardFile(t, scorer()))
	check(t, err)
	eventually(t, func() error {
		if held := statusByCommand(t, far).Counts.Instances; held != 2 {
			return fmt.Errorf("the far node holds %d instances, want 2", held)
		}
		return nil
	})
	awaitURL(t, far, "https://fraud.example/a2a")

	problems := strings.Join(statusByCommand(t, publisher).Problems, "\n")
	if !strings.Contains(problems, "--public-url") || !strings.Contains(publisher.Log(), "--public-url") {
		t.Errorf("the publisher's status and log must both name --public-url; its problems are %q", problems)
	}
}
