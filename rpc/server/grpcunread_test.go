package server_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// leaveUnread makes lookups on a new connection, and opens no window for their
// answers. A gRPC client would take small ones unasked, so this is bare HTTP/2.
func (c *slowClients) leaveUnread(lookups int) {
	var frames, block bytes.Buffer
	framer, encoder := http2.NewFramer(&frames, nil), hpack.NewEncoder(&block)
	must(c.t, framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize}))
	for i := range lookups {
		block.Reset()
		for _, field := range [][2]string{
			{":method", "POST"}, {":path", a2anodev1.Discovery_Find_FullMethodName}, {":authority", "localhost"}, {"content-type", "application/grpc"},
		} {
			must(c.t, encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}))
		}
		stream := uint32(2*i + 1)
		must(c.t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true}))
		must(c.t, framer.WriteData(stream, true, make([]byte, 5))) // an empty message
	}
	c.send(preface + frames.String())
}

func TestUnreadSmallGRPCAnswersAreBoundedWhileLookupsGoOn(t *testing.T) {
	a := startAPI(t, fmt.Appendf(nil, `{"name":"a","url":"https://a.example/","description":%q}`, strings.Repeat("x", 50<<10)))
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	c := slowClients{api: a, probes: a, ctx: ctx}
	c.leaveUnread(1000)
	c.leaveUnread(1000)
	nodetest.Eventually(t, "some are refused", func() bool {
		return !strings.Contains(a.get("/metrics").ok(), `a2a_node_api_limit_refusals_total{limit="unread"} 0`)
	})
	c.await("unread", reaches(63<<20))
	_, err := a.discovery().Find(ctx, new(a2anodev1.FindRequest))
	must(t, err)

	leave()
	c.await("unread", isZero)
}

func TestGRPCCallsThatSendOnlyHeadersAreCounted(t *testing.T) {
	a := startAPI(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	c, conn := slowClients{api: a, probes: a}, a.dial()
	for range 500 {
		_, err := conn.NewStream(ctx, new(grpc.StreamDesc), a2anodev1.Discovery_Find_FullMethodName)
		must(t, err)
	}
	c.await("arrivals", reaches(500*4<<10))
	leave()
	c.await("arrivals", isZero)
}
