package server_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/server"
)

// A send that gRPC has blocked can be ended only by the return of its handler.
func TestStalledGRPCWatcherBlocksNoSend(t *testing.T) {
	for _, size := range []int{0, 20 << 10, 100 << 10} {
		n := nodetest.NewFleet(t).Start("payments")
		cards := make([]string, (512<<10)/(size+1000))
		for i := range cards {
			cards[i] = fmt.Sprintf(`{"name":"a%d","url":"https://a.example/","description":%q}`, i, strings.Repeat("x", size))
		}
		apiOf(t, n).publish([]byte("[" + strings.Join(cards, ",") + "]"))
		synctest.Test(t, func(t *testing.T) {
			_, err := a2anodev1.NewDiscoveryClient(dialPipe(t, n)).Watch(withToken(t.Context(), n.Tokens.Read), new(a2anodev1.WatchRequest))
			must(t, err)
			synctest.Wait()
			stacks := make([]byte, 4<<20)
			stacks = stacks[:runtime.Stack(stacks, true)]
			if !bytes.Contains(stacks, []byte("(*boundStream).SendMsg")) || bytes.Contains(stacks, []byte("grpc.(*serverStream).SendMsg")) {
				t.Errorf("with %d bytes of text in a card, the watch has not stalled, or has within gRPC", size)
			}
		})
	}
}

// dialPipe connects to a new server of the node, for a test under fake time.
func dialPipe(t *testing.T, n *nodetest.Node) *grpc.ClientConn {
	listener := &pipeListener{conns: make(chan net.Conn)}
	serveAgain(t, n, listener, (*server.Server).Serve)
	return api{t: t, address: "passthrough:///localhost"}.dial(
		grpc.WithStaticStreamWindowSize(64<<10),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			client, server := net.Pipe()
			listener.conns <- server
			return client, nil
		}))
}
