package preflight_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	grpcv0 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpcv1 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/internal/preflight"
)

type guard struct {
	a2asrv.PassthroughCallInterceptor
}

func (guard) Before(ctx context.Context, _ *a2asrv.CallContext, _ *a2asrv.Request) (context.Context, any, error) {
	return ctx, nil, a2a.ErrUnauthenticated
}

// sdkAgent serves one version of A2A on all three bindings. It has no executor,
// so a probe that made it work would crash it.
func sdkAgent(version string, options ...a2asrv.RequestHandlerOption) (*http.ServeMux, *grpc.Server) {
	handler, mux, rpc := a2asrv.NewHandler(nil, options...), http.NewServeMux(), grpc.NewServer()
	jsonRPC, rest := a2asrv.NewJSONRPCHandler(handler), a2asrv.NewRESTHandler(handler)
	if version == "0.3" {
		jsonRPC, rest = a2av0.NewJSONRPCHandler(handler), a2av0.NewRESTHandler(handler)
		grpcv0.NewHandler(handler).RegisterWith(rpc)
	} else {
		grpcv1.NewHandler(handler).RegisterWith(rpc)
	}
	mux.Handle("/rpc", jsonRPC)
	mux.Handle("/rest/", http.StripPrefix("/rest", rest))
	mux.Handle("/a2a.v1.A2AService/", rpc)
	mux.Handle("/lf.a2a.v1.A2AService/", rpc)
	return mux, rpc
}

func addresses(origin string) map[string]string {
	return map[string]string{"JSONRPC": origin + "/rpc", "HTTP+JSON": origin + "/rest", "GRPC": strings.TrimPrefix(origin, "https://")}
}

func probe(t *testing.T, network preflight.Network, card []byte) *preflight.Report {
	r := preflight.Check("card", card, true)
	network.Probe(t.Context(), r)
	return r
}

func TestProbeHoldsRealAgentsToTheirCards(t *testing.T) {
	for version, otherVersion := range map[string]string{"1.0": "0.3", "0.3": "1.0"} {
		openAgent, _ := sdkAgent(version)
		guardedAgent, _ := sdkAgent(version, a2asrv.WithCallInterceptors(guard{}))
		open, network := serveTLS(t, openAgent, tls.NoClientCert)
		guarded, _ := serveTLS(t, guardedAgent, tls.NoClientCert)
		gone, _ := serveTLS(t, openAgent, tls.NoClientCert)
		gone.Close()
		for name, tc := range map[string]struct{ origin, version, members, want string }{
			"open":                   {open.URL, version, "", ""},
			"guarded":                {guarded.URL, version, requiresBearer, ""},
			"open, said guarded":     {open.URL, version, requiresBearer, "error probe-auth"},
			"guarded, said open":     {guarded.URL, version, "", "error probe-auth"},
			"gone":                   {gone.URL, version, "", "error probe-dead"},
			"speaks another version": {open.URL, otherVersion, "", "error probe-dead"},
		} {
			for binding, address := range addresses(tc.origin) {
				t.Run(fmt.Sprint(version, " ", binding, " ", name), func(t *testing.T) {
					wantFindings(t, probe(t, network, card(tc.members, offer(address, binding, tc.version))), tc.want)
				})
			}
		}
	}
}

func TestProbeTakesADemandForACertificateAsAuthentication(t *testing.T) {
	agent, _ := sdkAgent("1.0")
	server, network := serveTLS(t, agent, tls.RequireAnyClientCert)
	for binding, address := range addresses(server.URL) {
		wantFindings(t, probe(t, network, card(`"securitySchemes":{"m":{"mtlsSecurityScheme":{}}},`, offer(address, binding, "1.0"))), "")
		wantFindings(t, probe(t, network, card("", offer(address, binding, "1.0"))), "error probe-auth")
	}
}

func TestProbeReachesPlainGRPCInDevelopment(t *testing.T) {
	_, rpc := sdkAgent("1.0")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go rpc.Serve(listener) //nolint:errcheck // It ends with Stop.
	defer rpc.Stop()
	wantFindings(t, probe(t, preflight.Network{}, card("", offer(listener.Addr().String(), "GRPC", "1.0"))), "")
}

func TestProbeTellsOtherServersFromAgents(t *testing.T) {
	for name, tc := range map[string]struct {
		handler       http.Handler
		binding, want string
	}{
		"a web page":      {answer(200, "text/html", []byte("<html>")), "JSONRPC", "error probe-dead"},
		"a router's 404":  {answer(404, "application/json", []byte(`{"detail":"Not Found"}`)), "HTTP+JSON", "error probe-dead"},
		"a gateway's 502": {answer(502, "application/json", []byte(`{}`)), "HTTP+JSON", "error probe-dead"},
		"a gateway's 401": {answer(401, "text/plain", nil), "JSONRPC", "error probe-auth"},
		"a rate limit":    {answer(429, "text/plain", nil), "JSONRPC", "warning probe-unclear"},
		"a downgrade":     {http.RedirectHandler("http://127.0.0.1:1/", http.StatusTemporaryRedirect), "JSONRPC", "error probe-dead"},
	} {
		t.Run(name, func(t *testing.T) {
			server, network := serveTLS(t, tc.handler, tls.NoClientCert)
			wantFindings(t, probe(t, network, card("", offer(server.URL, tc.binding, "1.0"))), tc.want)
		})
	}
}

func TestProbeTakesALoginPageOnTheSameOriginAsUnclear(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/", http.RedirectHandler("/login", http.StatusFound))
	mux.Handle("/login", answer(200, "text/html", []byte("<html>")))
	server, network := serveTLS(t, mux, tls.NoClientCert)
	for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
		wantFindings(t, probe(t, network, card(requiresBearer, offer(server.URL+"/a2a", binding, "1.0"))), "warning probe-unclear")
	}
}

func TestProbeGivesUpOnASilentEndpoint(t *testing.T) {
	server, network := serveTLS(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), tls.NoClientCert)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	r := preflight.Check("card", card("", offer(server.URL, "HTTP+JSON", "1.0")), true)
	network.Probe(ctx, r)
	wantFindings(t, r, "error probe-dead")
}

func TestProbeSendsFewCallsAndNoCredentials(t *testing.T) {
	var calls atomic.Int32
	server, network := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("a probe sent credentials")
		}
		w.WriteHeader(http.StatusUnauthorized)
	}), tls.NoClientCert)
	var offers []string
	for i := range 17 {
		offers = append(offers, offer(fmt.Sprint(strings.Replace(server.URL, "//", "//me@", 1), "/", i), "JSONRPC", "1.0"))
	}
	wantFindings(t, probe(t, network, card(requiresBearer, offers...)), "warning probe-skipped")

	production := preflight.Check("card", card("", offers[0]), false)
	network.Probe(t.Context(), production)
	wantFindings(t, production, "error endpoint-loopback, warning probe-skipped")
	if calls.Load() != 16 {
		t.Errorf("%d calls, want 16", calls.Load())
	}
}
