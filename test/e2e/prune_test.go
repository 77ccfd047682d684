package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

func prunedNames(t *testing.T, n *Node, flags ...string) string {
	t.Helper()
	out, err := n.Run(t.Context(), append([]string{"prune", "--json"}, flags...)...)
	check(t, err)
	var answer struct {
		Nodes []struct {
			Name      string
			Instances int
		}
	}
	check(t, json.Unmarshal(out, &answer))
	return fmt.Sprint(answer.Nodes)
}

func awaitPeerCount(t *testing.T, n *Node, want int32) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if got := status.GetCounts().GetPeers(); err == nil && got != want {
			err = fmt.Errorf("%s lists %d peers, want %d", n.Name, got, want)
		}
		return err
	})
}

func TestPrunedNodeGoesEverywhereAndReturnsWithItsAgentsAndID(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]struct{ begin, end func(*testing.T, *Node) }{
		"killed": {
			func(_ *testing.T, n *Node) { n.Kill() },
			func(t *testing.T, n *Node) { check(t, n.Start(t.Context())) },
		},
		"frozen": {
			func(t *testing.T, n *Node) { check(t, n.Signal(syscall.SIGSTOP)) },
			func(t *testing.T, n *Node) { check(t, n.Signal(syscall.SIGCONT)) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, "acme")
			reader := start(t, f, Spec{Name: "reader", Namespace: "support"})
			join := []*Node{reader}
			keeper := start(t, f, Spec{Name: "keeper", Namespace: "payments", Join: join})
			other := start(t, f, Spec{Name: "other", Namespace: "support", Join: join})
			lost := start(t, f, Spec{Name: "lost", Namespace: "payments", Join: join, Flags: []string{"--card", cardFile(t, card("Filed", "1.0.0"))}})
			publish(t, lost, card("Posted", "1.0.0"))
			publish(t, other, card("Desk", "1.0.0"))
			awaitFound(t, keeper, "", "payments/filed 1.0.0 up", "payments/posted 1.0.0 up", "support/desk 1.0.0 up")
			before, err := lost.Status(t.Context())
			check(t, err)
			other.Kill()
			outage.begin(t, lost)
			awaitFound(t, keeper, "", "payments/filed 1.0.0 stale", "payments/posted 1.0.0 stale", "support/desk 1.0.0 stale")
			awaitPeersInContact(t, keeper, 2)

			if got := prunedNames(t, keeper); got != "[]" {
				t.Fatalf("by default it prunes %s, which were just lost", got)
			}
			for _, want := range []string{"[{lost 2}]", "[]"} {
				if got := prunedNames(t, keeper, "--older-than", "0s"); got != want {
					t.Fatalf("it prunes %s, want %s", got, want)
				}
			}
			awaitFound(t, reader, anyStatus, "support/desk 1.0.0 stale")
			awaitPeerCount(t, reader, 3)

			outage.end(t, lost)
			awaitFound(t, reader, "", "payments/filed 1.0.0 up", "payments/posted 1.0.0 up", "support/desk 1.0.0 stale")
			after, err := lost.Status(t.Context())
			if check(t, err); after.GetId() != before.GetId() || len(after.GetProblems()) > 0 {
				t.Fatalf("node %s returns as %s, with the problems %q", before.GetId(), after.GetId(), after.GetProblems())
			}
		})
	}
}

func TestPruneIsRefusedByANodeThatCannotTellWhoIsDead(t *testing.T) {
	t.Parallel()
	first, middle, last := chain(t)
	awaitPeersInContact(t, first, 3)
	middle.Kill()
	last.Kill()
	awaitPeersInContact(t, first, 1)
	_, err := first.Run(t.Context(), "prune", "--older-than", "0s")
	check(t, mentions(fmt.Sprint(err), "only 1 of the fleet's 3 nodes"))

	unsynced := start(t, newFleet(t, "acme"), Spec{Name: "new", Namespace: "payments", Join: []*Node{first}})
	_, err = unsynced.Run(t.Context(), "prune")
	check(t, mentions(fmt.Sprint(err), "until it has synced"))
}

func TestPruneOverHTTPNeedsTheTokenAndAValidAge(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	awaitFound(t, n, "")
	secret, err := os.ReadFile(n.tokenFile())
	check(t, err)
	token := strings.TrimSpace(string(secret))
	for _, test := range []struct {
		token, query, body string
		status             int
		want               string
	}{
		{token, "olderThan=30m", "", http.StatusOK, `{"nodes":[]}`},
		{"", "", "", http.StatusUnauthorized, "token"},
		{token, "olderThan=30", "", http.StatusBadRequest, "with its unit"},
		{token, "olderThan=-1h", "", http.StatusBadRequest, "negative"},
		{token, "older=1h", "", http.StatusBadRequest, "olderThan"},
		{token, "", `{"olderThan":"9000s"}`, http.StatusBadRequest, "no body"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+n.API+"/v1/prune?"+test.query, strings.NewReader(test.body))
		if check(t, err); test.token != "" {
			request.Header.Set("Authorization", "Bearer "+test.token)
		}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if check(t, err); response.StatusCode != test.status || !strings.Contains(string(body), test.want) {
			t.Errorf("?%s: %s %s, want %d and %q", test.query, response.Status, body, test.status, test.want)
		}
	}
}
