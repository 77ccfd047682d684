package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// reservePort returns a loopback address at which nothing listens.
func reservePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", freePort)
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// holdAfter relays connections to target. It holds back all but the first bytes of each
// answer until release is called, and closes held when it first does so.
func holdAfter(t *testing.T, listener net.Listener, target string, first int64) (held <-chan struct{}, release func()) {
	holding, released := make(chan struct{}), make(chan struct{})
	hold, release := sync.OnceFunc(func() { close(holding) }), sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for from, err := listener.Accept(); err == nil; from, err = listener.Accept() {
			go func() {
				defer from.Close()
				to, err := net.Dial("tcp", target)
				if err != nil {
					return
				}
				defer to.Close()
				go func() { _, _ = io.Copy(to, from) }()
				if _, err := io.CopyN(from, to, first); err == nil {
					hold()
					<-released
					_, _ = io.Copy(from, to)
				}
			}()
		}
	}()
	return holding, release
}

func TestNodeGivesNoPartialAnswerDuringItsFirstSync(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	relay, err := net.Listen("tcp", freePort)
	check(t, err)
	seed := start(t, f, Spec{Name: "seed", Namespace: "payments", Flags: []string{"--advertise", relay.Addr().String()}})
	var cards [][]byte
	for i := range 1500 {
		cards = append(cards, card(fmt.Sprint("agent-", i), "1.0.0"))
	}
	publish(t, seed, fmt.Appendf(nil, "[%s]", bytes.Join(cards, []byte(","))))
	held, release := holdAfter(t, relay, seed.Peer, 500<<10)

	joiner := start(t, f, Spec{Name: "joiner", Namespace: "support", Flags: []string{"--join", relay.Addr().String(), "--advertise", reservePort(t)}})
	<-held
	eventually(t, func() error {
		status, err := joiner.Status(t.Context())
		if err == nil && status.GetCounts().GetAgents() == 0 {
			err = io.ErrNoProgress
		}
		return err
	})
	for _, path := range []string{"/v1/agents", "/v1/agents?q=fraud", "/.well-known/jwks.json", "/.well-known/ai-catalog.json"} {
		_, err := joiner.Get(t.Context(), path)
		failsSaying(t, err, "503")
	}

	release()
	eventually(t, func() error {
		page, err := joiner.Get(t.Context(), "/v1/agents?limit=1")
		if err == nil && (!bytes.Contains(page, []byte(`"total":1500`)) || !bytes.Contains(page, []byte(`"status":"up"`))) {
			t.Fatalf("its first answer is %s", page)
		}
		return err
	})
}

// staysUnsynced checks ready nodes that have their links.
func staysUnsynced(t *testing.T, nodes ...*Node) {
	t.Helper()
	for _, n := range nodes {
		eventually(t, func() error {
			_, err := n.Get(t.Context(), "/readyz")
			return err
		})
	}
	for _, n := range nodes {
		_, err := n.Find(t.Context(), "")
		failsSaying(t, err, "not yet synced")
	}
}

func TestNewNodesThatReachOnlyEachOtherAreNotSynced(t *testing.T) {
	t.Parallel()
	f, seedAddress := newFleet(t, "acme"), reservePort(t)
	first := start(t, f, Spec{Name: "first", Namespace: "support", Flags: []string{"--join", seedAddress}})
	second := start(t, f, Spec{Name: "second", Namespace: "support", Join: []*Node{first}})
	third := start(t, f, Spec{Name: "third", Namespace: "support", Join: []*Node{second}})
	awaitLinkCount(t, third, 2)
	staysUnsynced(t, first, second, third)
	awaitComplaint(t, third, `"first" has not reached all that its --join names`)

	start(t, f, Spec{Name: "seed", Namespace: "payments", Flags: []string{"--listen", seedAddress, "--card", cardFile(t, card("Scorer", "1.0.0"))}})
	for _, n := range []*Node{first, second, third} {
		eventually(t, func() error {
			agents, err := n.Find(t.Context(), "")
			if err == nil && len(agents) == 0 {
				t.Fatalf("%s says that the fleet is empty", n.Name)
			}
			return err
		})
		awaitFound(t, n, "tag=absent")
	}
}

func TestJoiningItselfDoesNotMakeUpForAnUnreachableJoin(t *testing.T) {
	t.Parallel()
	f, own := newFleet(t, "acme"), reservePort(t)
	n := start(t, f, Spec{Name: "n", Namespace: "support", Flags: []string{"--listen", own, "--join", own, "--join", reservePort(t)}})
	staysUnsynced(t, n)
}

func TestNewFleetWhoseNodesNameEachOtherSyncs(t *testing.T) {
	t.Parallel()
	f, addresses := newFleet(t, "acme"), []string{reservePort(t), reservePort(t), reservePort(t)}
	var nodes []*Node
	for i, address := range addresses {
		flags := []string{"--listen", address, "--join", strings.Join(addresses, ",")}
		nodes = append(nodes, start(t, f, Spec{Name: fmt.Sprint("seed-", i), Namespace: "support", Flags: flags}))
	}
	for _, n := range nodes {
		awaitFound(t, n, "")
	}
}
