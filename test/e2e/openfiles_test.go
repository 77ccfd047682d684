package e2e

import (
	"bufio"

	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// An openWatch starts a watch on a connection of its own, which it never closes,
// and reports whether the node took the watch or refused it for its limit.
type openWatch func(*testing.T, *Node) (taken bool)

func openHTTPWatch(t *testing.T, n *Node) bool {
	conn, err := net.Dial("tcp", n.API)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(patience/3)))
	_, err = io.WriteString(conn, "GET /v1/watch HTTP/1.1\r\nHost: localhost\r\n\r\n")
	check(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // It stays open.
	check(t, err)
	if response.StatusCode == http.StatusOK {
		return true
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusTooManyRequests || !strings.Contains(string(body), "watches") || !strings.Contains(string(body), "ulimit -n") {
		t.Fatalf("a watch got %s %s, %v", response.Status, body, err)
	}
	return false
}

func openGRPCWatch(t *testing.T, n *Node) bool {
	c, err := n.Client()
	check(t, err)
	t.Cleanup(func() { c.Close() })
	next, stop := iter.Pull2(c.Watch(t.Context(), nil))
	t.Cleanup(stop)
	_, err, _ = next()
	if err == nil {
		return true
	}
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "watches") {
		t.Fatalf("a watch got %v", err)
	}
	return false
}

func TestLookupsProbesAndPeersGoOnWhileWatchersFillALowLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		files int
		open  openWatch
	}{
		"HTTP, 1024 files": {1024, openHTTPWatch},
		"HTTP, 128 files":  {128, openHTTPWatch},
		"gRPC, 512 files":  {512, openGRPCWatch},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "acme")
			limit := []string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, test.files), "sh"}
			n := start(t, f, Spec{Name: "limited", Namespace: "payments", Prefix: limit})
			taken := 0
			for range test.files + 20 {
				if test.open(t, n) {
					taken++
				}
			}
			if taken != test.files/4 {
				t.Errorf("the node took %d watches, want %d", taken, test.files/4)
			}

			_, err := n.Get(t.Context(), "/readyz")
			check(t, err)
			publish(t, n, card("Fraud Scorer", "1.0.0"))
			agents, err := n.FindGRPC(t.Context(), nil)
			check(t, are(agents, err, "payments/fraud-scorer 1.0.0 up"))
			peer := start(t, f, Spec{Name: "peer", Namespace: "support", Join: []*Node{n}})
			awaitFound(t, peer, "", "payments/fraud-scorer 1.0.0 up")
		})
	}
}
