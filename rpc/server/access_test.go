package server_test

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/server"
)

// An outsideListener makes loopback connections look as if they came over a network.
type outsideListener struct{ net.Listener }

func (l outsideListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return outsideConn{conn}, err
}

type outsideConn struct{ net.Conn }

func (outsideConn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 7421} }
func (outsideConn) RemoteAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2), Port: 50000}
}

func TestBothTransportsApplyOneAccessRule(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	inside := apiOf(t, n)
	outside, _ := serveAgain(t, n, outsideListener{listen(t)}, (*server.Server).Serve)
	apiToken, readToken := "Bearer "+n.Tokens.API, "Bearer "+n.Tokens.Read
	grpcCodes := map[int]codes.Code{200: codes.OK, 401: codes.Unauthenticated, 403: codes.PermissionDenied}

	for _, test := range []struct {
		name                        string
		from                        api
		host, origin, authorization string
		read, write                 int
	}{
		{"no token", inside, "localhost:7421", "", "", 200, 401},
		{"wrong token", inside, "127.0.0.1", "", apiToken + "x", 200, 401},
		{"empty token", inside, "[::1]:7421", "", "Bearer", 200, 401},
		{"other scheme", inside, "LOCALHOST.", "", "Basic " + n.Tokens.API, 200, 401},
		{"read token", inside, "node.localhost", "", readToken, 200, 403},
		{"api token", inside, "localhost", "http://localhost:3000", strings.Replace(apiToken, "Bearer", "bearer ", 1), 200, 200},
		{"foreign host", inside, "site.example", "", "", 403, 403},
		{"lookalike host", inside, "localhost.site.example:7421", "", "Bearer x", 403, 403},
		{"foreign host with a token", inside, "proxy.example", "", apiToken, 200, 200},
		{"foreign origin", inside, "localhost", "https://127.0.0.1.site.example", apiToken, 403, 403},
		{"opaque origin", inside, "localhost", "null", "", 403, 403},
		{"outside, no token", outside, "localhost", "", "", 401, 401},
		{"outside, wrong token", outside, "node.example", "", "Bearer x", 401, 401},
		{"outside, read token", outside, "node.example", "", readToken, 200, 403},
		{"outside, api token", outside, "node.example", "", apiToken, 200, 200},
	} {
		a := test.from
		headers := []string{"Host: " + test.host, "Origin: " + test.origin, "Authorization: " + test.authorization}
		read, write := a.call("POST /v1/query", "{}", headers...), a.call("POST /v1/agents", scorer, headers...)
		if read.code != test.read || write.code != test.write {
			t.Errorf("%s: HTTP read got %d and write %d, want %d and %d", test.name, read.code, write.code, test.read, test.write)
		}

		conn := a.dial(grpc.WithAuthority(test.host))
		client := a2anodev1.NewDiscoveryClient(conn)
		ctx := metadata.AppendToOutgoingContext(t.Context(), "origin", test.origin, "authorization", test.authorization)
		_, readErr := client.Find(ctx, &a2anodev1.FindRequest{})
		_, writeErr := client.Publish(ctx, cardsRequest(scorer))
		stream, err := client.Watch(ctx, &a2anodev1.WatchRequest{})
		must(t, err)
		_, watchErr := stream.Recv()
		if status.Code(readErr) != grpcCodes[test.read] || status.Code(watchErr) != grpcCodes[test.read] || status.Code(writeErr) != grpcCodes[test.write] {
			t.Errorf("%s: gRPC read got %v, watch %v and write %v", test.name, readErr, watchErr, writeErr)
		}

		_, err = healthv1.NewHealthClient(conn).Check(ctx, &healthv1.HealthCheckRequest{})
		if probe := a.get("/healthz", headers...); probe.code != http.StatusOK || err != nil {
			t.Errorf("%s: the probes got %d and %v", test.name, probe.code, err)
		}
	}
}

func TestOutsiderBehindALocalProxyNeedsAToken(t *testing.T) {
	a := startAPI(t)
	for header, outsider := range map[string]bool{
		"X-Forwarded-For: 192.0.2.7":                   true,
		"X-Forwarded-For: 127.0.0.1, 2001:db8::7":      true,
		"X-Real-IP: 192.0.2.7":                         true,
		`Forwarded: proto=https;For="[2001:db8::7]:4"`: true,
		"Forwarded: for=127.0.0.1, for=unknown":        true,
		"X-Forwarded-For: ::1, 127.0.0.1:4711":         false,
		"X-Real-IP: ::ffff:127.0.0.1":                  false,
		`Forwarded: for="[::1]:4";host=node.example`:   false,
	} {
		name, value, _ := strings.Cut(header, ": ")
		_, err := a.discovery().ListPeers(metadata.AppendToOutgoingContext(t.Context(), name, value), new(a2anodev1.ListPeersRequest))
		if code := a.get("/v1/peers", header).code; (code == http.StatusUnauthorized) != outsider || (status.Code(err) == codes.Unauthenticated) != outsider {
			t.Errorf("with %s, HTTP got %d and gRPC %v", header, code, err)
		}
		a.get("/v1/peers", header, bearer(a.tokens.Read)).ok()
	}
}

func TestTokenIsProvedOnlyOverLoopback(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	outside, _ := serveAgain(t, n, outsideListener{listen(t)}, (*server.Server).Serve)
	prove := func(a api, size int) codes.Code {
		request := &a2anodev1.ProveTokenRequest{Challenge: make([]byte, size)}
		_, err := a2anodev1.NewTokensClient(a.dial()).ProveToken(withToken(t.Context(), a.tokens.Read), request)
		return status.Code(err)
	}
	got := [...]codes.Code{prove(apiOf(t, n), 32), prove(apiOf(t, n), 0), prove(outside, 32)}
	if want := [...]codes.Code{codes.OK, codes.InvalidArgument, codes.PermissionDenied}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoPathButTheProbesAndThePageIsOpenToOutsiders(t *testing.T) {
	a, _ := serveAgain(t, nodetest.NewFleet(t).Start("payments"), outsideListener{listen(t)}, (*server.Server).Serve)
	for _, target := range []string{
		"/v1/agents", "/v1/agents/a/b", "/v1/agents/a/b/original", "/v1/query", "/v1/watch", "/v1/tags", "/v1/peers", "/v1/status",
		"/agents/a/b/", "/agents/a/b/c/.well-known/agent.json", "/agents/a/jwks.json", "/.well-known/jwks.json", "/v1/namespaces", "/index.html",
	} {
		response := a.get(target)
		response.refused(http.StatusUnauthorized, "read-token")
		if got := response.header.Get("WWW-Authenticate"); got != "Bearer" {
			t.Errorf("%s challenges with %q", target, got)
		}
	}
}

func TestWithdrawalNeedsTheAPIToken(t *testing.T) {
	a := startAPI(t, []byte(scorer))
	a.call("DELETE /v1/agents/payments/fraud-scorer", "").refused(http.StatusUnauthorized, "api-token")
	_, err := a.discovery().Withdraw(withToken(t.Context(), a.tokens.Read), &a2anodev1.WithdrawRequest{Id: "payments/fraud-scorer"})
	if status.Code(err) != codes.PermissionDenied {
		t.Errorf("with the read token: got %v", err)
	}
	a.get("/v1/agents/payments/fraud-scorer").ok()
}

func TestProbePortServesNothingElse(t *testing.T) {
	a, _ := serveAgain(t, nodetest.NewFleet(t).Start("payments"), outsideListener{listen(t)}, (*server.Server).ServeProbes)
	a.get("/healthz").ok()
	nodetest.Eventually(t, "the node is ready", func() bool { return a.get("/readyz").code == http.StatusOK })
	a.write("GET /v1/agents", "").refused(http.StatusNotFound, "--api")
}
