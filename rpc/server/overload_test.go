package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// slowClients are many clients of one node that read and send no more than they must.
type slowClients struct {
	api
	probes api
	ctx    context.Context // ends when they all leave
	client a2anodev1.DiscoveryClient
	conn   *grpc.ClientConn
	open   atomic.Int32 // their connections that they have not closed
}

type countedConn struct {
	net.Conn
	uncount func()
}

func (c countedConn) Close() error {
	c.uncount()
	return c.Conn.Close()
}

func (c *slowClients) connect(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { c.open.Add(-1) })}, nil
}

func (c *slowClients) send(request string) net.Conn {
	conn, err := c.connect(c.ctx, c.address)
	must(c.t, err)
	context.AfterFunc(c.ctx, func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	must(c.t, err)
	return conn
}

func (c *slowClients) head(line string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\n%s\r\nContent-Length: %d\r\n\r\n", line, bearer(c.tokens.API), length)
}

// ask sends a request's head alone, on a new connection.
func (c *slowClients) ask(line string, length int) answer {
	conn := c.send(c.head(line, length))
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return answer{c.t, response.StatusCode, response.Header, string(body)}
}

// await returns the use of a limit once it meets cond.
func (c *slowClients) await(limit string, cond func(used int) bool) (used int) {
	c.t.Helper()
	sample := regexp.MustCompile(`a2a_node_api_limit_used{limit="` + limit + `"} (.*)`)
	nodetest.Eventually(c.t, "the use of "+limit, func() bool {
		value, err := strconv.ParseFloat(sample.FindStringSubmatch(c.probes.get("/metrics").ok())[1], 64)
		must(c.t, err)
		used = int(value)
		return cond(used)
	})
	return used
}

func reaches(want int) func(int) bool { return func(used int) bool { return used >= want } }

func (c *slowClients) exhausted(err error, cause string) {
	c.t.Helper()
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), cause) {
		c.t.Errorf("got %v, want a refusal that says %q", err, cause)
	}
}

// fillWatches returns the last gRPC watch. All follow the tag news.
func (c *slowClients) fillWatches() (last grpc.ServerStreamingClient[a2anodev1.WatchEvent]) {
	request := &a2anodev1.WatchRequest{Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"news"}}}}
	watch := func() (grpc.ServerStreamingClient[a2anodev1.WatchEvent], error) {
		stream, err := c.client.Watch(c.ctx, request)
		must(c.t, err)
		_, err = stream.Recv()
		return stream, err
	}
	for range 512 {
		c.send(c.head("GET /v1/watch?tag=news", 0))
		stream, err := watch()
		must(c.t, err)
		last = stream
	}
	c.await("watches", reaches(1024))
	c.ask("GET /v1/watch", 0).refused(http.StatusTooManyRequests, "1024 watches")
	_, err := watch()
	c.exhausted(err, "1024 watches")
	return last
}

// fillAnswers leaves pages of 15 MB unread, on both transports.
func (c *slowClients) fillAnswers() {
	for range 2 {
		// Until an answer has begun, the quota may be let go of for a moment.
		_, err := c.send(c.head("GET /v1/agents", 0)).Read(make([]byte, 1))
		must(c.t, err)
		stream, err := c.conn.NewStream(c.ctx, new(grpc.StreamDesc), a2anodev1.Discovery_Find_FullMethodName)
		must(c.t, err)
		must(c.t, stream.SendMsg(new(a2anodev1.FindRequest)))
		_, err = stream.Header()
		must(c.t, err)
	}
	c.await("answers", reaches(60e6))
	c.ask("GET /v1/agents", 0).refused(http.StatusTooManyRequests, "64 MiB of large answers")
	_, err := c.client.Find(c.ctx, new(a2anodev1.FindRequest))
	c.exhausted(err, "64 MiB of large answers")
}

func (c *slowClients) fillBodies() {
	c.send(c.head("POST /v1/agents", 16<<20))
	c.send(c.head("POST /v1/agents", 16<<20))
	c.await("bodies", reaches(32<<20))
	c.ask("POST /v1/agents", 1<<20).refused(http.StatusTooManyRequests, "32 MiB of large requests")
	c.ask("POST /v1/agents", 17<<20).refused(http.StatusRequestEntityTooLarge, "16 MiB")
	c.ask("POST /mcp", 1<<20).refused(http.StatusRequestEntityTooLarge, "64 KiB")
	large := strings.Repeat(" ", 100<<10)
	_, err := c.client.Publish(withToken(c.ctx, c.tokens.API), cardsRequest(large))
	c.exhausted(err, "32 MiB of large requests")

	undeclared, err := http.DefaultClient.Do(c.request("POST /v1/agents", io.MultiReader(strings.NewReader(large)), bearer(c.tokens.API)))
	must(c.t, err)
	if undeclared.Body.Close(); undeclared.StatusCode != http.StatusTooManyRequests {
		c.t.Errorf("a body of undeclared length got %s", undeclared.Status)
	}
	c.publish(nodetest.Card("small"))
}

func (c *slowClients) fillCalls() {
	for range 64 {
		c.send(c.head("POST /mcp", 100))
	}
	c.await("reports", reaches(64))
	c.ask("POST /mcp", 0).refused(http.StatusTooManyRequests, "64 MCP")
	for range 32 {
		_, err := c.conn.NewStream(withToken(c.ctx, c.tokens.API), new(grpc.StreamDesc), a2anodev1.Discovery_Publish_FullMethodName)
		must(c.t, err)
	}
	_, err := c.client.Publish(withToken(c.ctx, c.tokens.API), cardsRequest(scorer))
	c.exhausted(err, "32 gRPC publishes")
	c.await("uploads", func(used int) bool { return used == 2 })
}

func (c *slowClients) fillConnections() {
	// net/http keeps the connection of a refused body for a moment. Were it
	// counted now, its place would fall free after the rest had been refused.
	http.DefaultClient.CloseIdleConnections()
	used := c.await("connections", func(used int) bool { return used <= int(c.open.Load()) })
	for range 2048 - used {
		c.send(c.head("GET /healthz", 0))
	}
	c.await("connections", reaches(2048))
	c.ask("GET /v1/peers", 0).refused(http.StatusTooManyRequests, "2048 connections")
	c.ask("GET /healthz", 0).ok()
	late := c.dial()
	defer late.Close()
	_, err := a2anodev1.NewDiscoveryClient(late).ListPeers(c.ctx, new(a2anodev1.ListPeersRequest))
	c.exhausted(err, "2048 connections")
	_, err = healthv1.NewHealthClient(late).Check(c.ctx, new(healthv1.HealthCheckRequest))
	must(c.t, err)
}

func TestOverloadIsRefusedAtTheLimitsWhileGossipGoesOn(t *testing.T) {
	fleet, probes := nodetest.NewFleet(t), listen(t)
	loaded := fleet.Start("payments", func(cfg *node.Config) { cfg.Metrics = probes })
	a := apiOf(t, loaded)
	for i := range 15 {
		a.publish(fmt.Appendf(nil, `{"name":"a%d","url":"https://a.example/","padding":%q}`, i, strings.Repeat("x", 1e6)))
	}
	peer := apiOf(t, fleet.Start("support", nodetest.Joining(loaded)))
	nodetest.Eventually(t, "the peer has synced", func() bool { return peer.get("/readyz").code == http.StatusOK })
	before := runtime.NumGoroutine()

	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	c := slowClients{api: a, probes: api{t: t, address: probes.Addr().String()}, ctx: ctx}
	c.conn = a.dial(grpc.WithStaticStreamWindowSize(64<<10), grpc.WithContextDialer(c.connect))
	c.client = a2anodev1.NewDiscoveryClient(c.conn)
	watch := c.fillWatches()
	c.fillAnswers()
	c.fillBodies()
	c.fillCalls()
	c.fillConnections()

	peer.publish(nodetest.Card("herald", "news"))
	if event, err := watch.Recv(); err != nil || event.GetAgent().GetId() != "support/herald" {
		t.Errorf("the watch got %v, %v", event, err)
	}
	_, err := c.client.Get(ctx, &a2anodev1.GetRequest{Id: "support/herald"})
	must(t, err)
	nodetest.Eventually(t, "the peer hears from the loaded node", func() bool { return peer.get("/v1/agents/payments/small").code == http.StatusOK })

	// The gRPC connection stays open, so its calls must free their own shares.
	leave()
	for _, limit := range []string{"watches", "answers", "bodies", "reports", "publishes", "uploads", "events"} {
		c.await(limit, func(used int) bool { return used == 0 })
	}
	c.await("connections", func(used int) bool { return used < 10 })
	nodetest.Eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() < before+30 })
}

func TestLargeEventsReachEveryWatcherThroughAQuotaSmallerThanTheirSum(t *testing.T) {
	a := startAPI(t, fmt.Appendf(nil, `{"name":"large","url":"https://a.example/","padding":%q}`, strings.Repeat("x", 1e6)))
	client := a.discovery()
	done := make(chan error)
	const watchers = 80
	for range watchers {
		go func() {
			stream, err := client.Watch(t.Context(), new(a2anodev1.WatchRequest))
			if err == nil {
				_, err = stream.Recv()
			}
			done <- err
		}()
	}
	for range watchers {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	(&slowClients{api: a, probes: a}).await("events", func(used int) bool { return used == 0 })
}
