package server_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// leaveUnfinished starts a lookup that declares size bytes, and sends half. No
// gRPC client would, so this is bare HTTP/2.
func (c *slowClients) leaveUnfinished(ctx context.Context, transport *http.Transport, size int) {
	body, sender := io.Pipe()
	context.AfterFunc(ctx, func() { sender.CloseWithError(net.ErrClosed) })
	request := c.request("POST "+a2anodev1.Discovery_Find_FullMethodName, body, "Content-Type: application/grpc")
	go func() {
		if response, err := transport.RoundTrip(request.WithContext(ctx)); err == nil {
			response.Body.Close()
		}
	}()
	// The write fails if the node closes the connection.
	_, _ = sender.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(size)), make([]byte, size/2)...))
}

func newHTTP2(t *testing.T) *http.Transport {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

func isZero(used int) bool { return used == 0 }

func TestUnfinishedGRPCRequestsAreBoundedWhileLookupsGoOn(t *testing.T) {
	a := startAPI(t, nodetest.Card("scorer"))
	c := slowClients{api: a, probes: a}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	for range 7 {
		c.leaveUnfinished(ctx, newHTTP2(t), 17<<20)
	}
	c.await("arrivals", reaches(59<<20))

	c.leaveUnfinished(ctx, newHTTP2(t), 17<<20)
	nodetest.Eventually(t, "the eighth is refused", func() bool {
		return !strings.Contains(a.get("/metrics").ok(), `a2a_node_api_limit_refusals_total{limit="arrivals"} 0`)
	})
	c.await("arrivals", func(used int) bool { return used < 60<<20 })
	_, err := a.discovery().Find(ctx, new(a2anodev1.FindRequest))
	must(t, err)

	leave()
	c.await("arrivals", isZero)
}

func TestManySmallUnfinishedGRPCRequestsCountTogether(t *testing.T) {
	a := startAPI(t)
	c, transport := slowClients{api: a, probes: a}, newHTTP2(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	for range 100 {
		c.leaveUnfinished(ctx, transport, 20<<10)
	}
	c.await("arrivals", reaches(100*10<<10))
	leave()
	c.await("arrivals", isZero)
}

func TestGRPCRequestsThatAreRefusedKeepNoQuota(t *testing.T) {
	a := startAPI(t)
	c, conn := slowClients{api: a, probes: a}, a.dial()
	client, large := a2anodev1.NewDiscoveryClient(conn), strings.Repeat(" ", 1<<20)
	for range 5 {
		if _, err := client.Publish(t.Context(), cardsRequest(large)); err == nil {
			t.Fatal("a publish with no token was taken")
		}
		_, err := client.Find(t.Context(), &a2anodev1.FindRequest{PageToken: large})
		c.exhausted(err, "64 KiB")
	}
	stream, err := healthv1.NewHealthClient(conn).Watch(t.Context(), &healthv1.HealthCheckRequest{Service: large})
	must(t, err)
	_, err = stream.Recv()
	c.exhausted(err, "64 KiB")
	c.await("arrivals", isZero)
}
