package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// crowdedNode has more cards than a stream's window holds.
func crowdedNode(t *testing.T) *nodetest.Node {
	n := nodetest.NewFleet(t).Start("payments")
	for i := range 6 {
		apiOf(t, n).publish(fmt.Appendf(nil, `{"name":"a%d","url":"https://a.example/","description":%q}`, i, strings.Repeat("x", 100<<10)))
	}
	return n
}

func TestHTTPWatcherThatStopsReadingIsDropped(t *testing.T) {
	n := crowdedNode(t)
	synctest.Test(t, func(t *testing.T) {
		conn, _ := sendSlowly(t, n, "GET /v1/watch HTTP/1.1\r\nHost: localhost\r\n"+bearer(n.Tokens.Read)+"\r\n\r\n")
		begun, err := io.ReadAll(io.LimitReader(conn, 1000))
		if err != nil || !strings.Contains(string(begun), "event: put") {
			t.Fatalf("got %s, %v", begun, err)
		}
		time.Sleep(31 * time.Second)
		if got, _ := io.ReadAll(conn); len(got) > 0 {
			t.Errorf("%d bytes were still waiting", len(got))
		}
	})
}

func TestARDCatalogMayTakeLongerThanOneAnswer(t *testing.T) {
	n := crowdedNode(t)
	synctest.Test(t, func(t *testing.T) {
		conn, _ := sendSlowly(t, n, "GET /.well-known/ard.json HTTP/1.1\r\nHost: localhost\r\n"+bearer(n.Tokens.Read)+"\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		defer response.Body.Close()
		began := time.Now()
		var body bytes.Buffer
		for err == nil {
			time.Sleep(10 * time.Second)
			_, err = io.CopyN(&body, response.Body, 100<<10)
		}
		if took := time.Since(began); !json.Valid(body.Bytes()) || took <= limit.TransferTimeout {
			t.Errorf("%d bytes came in %s, and then %v", body.Len(), took, err)
		}
	})
}

// The client's library goes on answering pings, so keepalive would never end it.
func TestGRPCWatcherThatStopsReadingIsDroppedAndToldWhy(t *testing.T) {
	n := crowdedNode(t)
	synctest.Test(t, func(t *testing.T) {
		conn := dialPipe(t, n)
		stream, err := a2anodev1.NewDiscoveryClient(conn).Watch(withToken(t.Context(), n.Tokens.Read), &a2anodev1.WatchRequest{})
		must(t, err)

		time.Sleep(31 * time.Second)
		var event *a2anodev1.WatchEvent
		for err == nil && event.GetKind() != a2anodev1.WatchEvent_KIND_SYNCED {
			event, err = stream.Recv()
		}
		if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "not read for 30s") {
			t.Errorf("the watch went on until %v, %v", event, err)
		}
	})
}
