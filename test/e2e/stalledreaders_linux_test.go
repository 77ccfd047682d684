package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// sendQueues returns the bytes in each send queue of the node's API that is not
// empty, those of closed sockets included.
func sendQueues(t *testing.T, n *Node) (queues []int) {
	t.Helper()
	address, err := net.ResolveTCPAddr("tcp", n.API)
	check(t, err)
	table, err := os.ReadFile("/proc/net/tcp")
	check(t, err)
	for line := range strings.Lines(string(table)) {
		var slot, ip, port, state, queued int
		var remote string
		if _, err := fmt.Sscanf(line, "%d: %x:%x %s %x %x:", &slot, &ip, &port, &remote, &state, &queued); err == nil && port == address.Port && queued > 0 {
			queues = append(queues, queued)
		}
	}
	return queues
}

// sendAndNeverRead opens a connection that lasts as long as the test.
func sendAndNeverRead(t *testing.T, n *Node, request string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", n.API)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	check(t, err)
	return conn
}

// A freezingConn stops reading after its first bytes, like a suspended process.
type freezingConn struct {
	net.Conn
	left   int
	closed chan struct{}
	once   sync.Once
}

func (c *freezingConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		<-c.closed
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}

func (c *freezingConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

func watchGRPCAndFreeze(t *testing.T, n *Node) {
	t.Helper()
	conn, err := grpc.NewClient(n.API, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(16<<20), grpc.WithStaticConnWindowSize(16<<20),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			return &freezingConn{Conn: conn, left: 4 << 10, closed: make(chan struct{})}, err
		}))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = a2anodev1.NewDiscoveryClient(conn).Watch(t.Context(), new(a2anodev1.WatchRequest))
	check(t, err)
}

// stallReaders starts a node with 6 MB of cards, and readers of every kind that stop reading.
func stallReaders(t *testing.T) *Node {
	const each, kinds, bound = 5, 4, 256 << 10
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	cards := make([]string, 120)
	for i := range cards {
		cards[i] = string(bulky(fmt.Sprint("Agent ", i), "1.0.0", 50<<10))
	}
	publish(t, n, []byte("["+strings.Join(cards, ",")+"]"))
	for range each {
		for _, target := range []string{"/v1/watch", "/v1/agents?limit=1000", "/.well-known/ard.json"} {
			sendAndNeverRead(t, n, "GET "+target+" HTTP/1.1\r\nHost: localhost\r\n\r\n")
		}
		watchGRPCAndFreeze(t, n)
	}
	var before []int
	eventually(t, func() error {
		queues := sendQueues(t, n)
		if len(queues) < each*kinds || !slices.Equal(queues, before) {
			before = queues
			return fmt.Errorf("the send queues are still filling: %v", queues)
		}
		return nil
	})
	if largest := slices.Max(before); largest > bound {
		t.Errorf("a send queue holds %d bytes, want at most %d", largest, bound)
	}
	return n
}

func noSendQueues(t *testing.T, n *Node) error {
	if queues := sendQueues(t, n); len(queues) > 0 {
		return fmt.Errorf("send queues still hold %v bytes", queues)
	}
	return nil
}

func TestStalledReadersHoldLittleKernelMemoryAndThenNone(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("this test waits for the node to drop its readers")
	}
	n := stallReaders(t)
	eventually(t, func() error { return noSendQueues(t, n) })
}

func TestStalledReadersHoldNoKernelMemoryOnceTheNodeStops(t *testing.T) {
	t.Parallel()
	n := stallReaders(t)
	check(t, n.Stop())
	check(t, noSendQueues(t, n))
}
