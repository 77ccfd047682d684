package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func watchGRPC(t *testing.T, n *Node) grpc.ServerStreamingClient[a2anodev1.WatchEvent] {
	t.Helper()
	conn, err := grpc.NewClient(n.API, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	stream, err := a2anodev1.NewDiscoveryClient(conn).Watch(t.Context(), &a2anodev1.WatchRequest{})
	check(t, err)
	_, err = stream.Recv()
	check(t, err)
	return stream
}

// An HTTP and a gRPC watcher stop reading, and more changes follow than their
// connections can hold.
func TestWatchersThatStopReadingHoldUpNobody(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("this test fills sockets with large cards")
	}
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+n.API+"/v1/watch", nil)
	check(t, err)
	stalled, err := http.DefaultClient.Do(request)
	check(t, err)
	defer stalled.Body.Close()
	check(t, mentions(stalled.Header.Get("Content-Type"), "text/event-stream"))
	watchGRPC(t, n)
	prompt := watchGRPC(t, n)

	for i := range 24 {
		began, version := time.Now(), fmt.Sprintf("1.0.%d", i)
		publish(t, n, bulky("Busy", version, 512<<10))
		event, err := prompt.Recv()
		check(t, err)
		// Had it waited for a stalled watcher, that would be for all of its 30 s.
		if took := time.Since(began); event.GetAgent().GetVersion() != version || took > 20*time.Second {
			t.Fatalf("after %s the prompt watcher got version %q, want %s", took, event.GetAgent().GetVersion(), version)
		}
	}
	check(t, n.Stop())
}
