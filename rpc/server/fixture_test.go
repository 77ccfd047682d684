package server_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/server"
)

// An api calls one node's API, over either transport.
type api struct {
	t       testing.TB
	address string
	tokens  auth.Tokens
}

func apiOf(t testing.TB, n *nodetest.Node) api { return api{t, n.API, n.Tokens} }

// startAPI starts a lone node in the namespace payments, with these cards.
func startAPI(t testing.TB, cards ...[]byte) api {
	a := apiOf(t, nodetest.NewFleet(t).Start("payments"))
	for _, card := range cards {
		a.publish(card)
	}
	return a
}

// serveAgain gives a node a second server, and returns a function that stops it.
func serveAgain(t *testing.T, n *nodetest.Node, listener net.Listener, serve func(*server.Server, context.Context, net.Listener) error) (api, func()) {
	again := server.New(server.Config{Store: n.Store(), Node: n.Node, Tokens: n.Tokens})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- serve(again, ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("serving ended with %v", err)
		}
	})
	t.Cleanup(stop)
	return api{t, listener.Addr().String(), n.Tokens}, stop
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type answer struct {
	t      testing.TB
	code   int
	header http.Header
	body   string
}

// call makes a request such as "GET /v1/peers", with headers such as "Host: a".
func (a api) call(line, body string, headers ...string) answer {
	a.t.Helper()
	response, err := http.DefaultClient.Do(a.request(line, strings.NewReader(body), headers...))
	must(a.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(a.t, err)
	return answer{a.t, response.StatusCode, response.Header, string(data)}
}

func (a api) request(line string, body io.Reader, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(a.t.Context(), method, "http://"+a.address+target, body)
	must(a.t, err)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	return request
}

func bearer(token string) string { return "Authorization: Bearer " + token }

func (a api) get(target string, headers ...string) answer {
	a.t.Helper()
	return a.call("GET "+target, "", headers...)
}

func (a api) write(line, body string) answer {
	a.t.Helper()
	return a.call(line, body, bearer(a.tokens.API))
}

func (a api) publish(card []byte) agent {
	a.t.Helper()
	return a.write("POST /v1/agents", string(card)).page().Agents[0]
}

// ok returns the body of an answer that must be a success.
func (r answer) ok() string {
	r.t.Helper()
	if r.code != http.StatusOK {
		r.t.Fatalf("got %d %s, want 200", r.code, r.body)
	}
	return r.body
}

func (r answer) decode(into any) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.ok()), into))
}

// refused checks the code, the error's shape and that it names the cause.
func (r answer) refused(code int, cause string) {
	r.t.Helper()
	var shape struct {
		Error struct {
			Code            int
			Status, Message string
		}
	}
	err := json.Unmarshal([]byte(r.body), &shape)
	if err != nil || r.code != code || shape.Error.Code != code || shape.Error.Status == "" || !strings.Contains(shape.Error.Message, cause) {
		r.t.Errorf("got %d %.300s, want an error %d that says %q", r.code, r.body, code, cause)
	}
}

type agent struct {
	ID, Status, LastContact, Version, Digest, Region, Node string
	URL, Binding, ProtocolVersion, Tenant, CardURL         string
	Instances                                              int
	Card                                                   json.RawMessage
}

type page struct {
	Agents        []agent
	Total         int
	NextPageToken string
}

func (r answer) page() (p page) {
	r.t.Helper()
	r.decode(&p)
	return p
}

// names lists the agents of a page, less their namespace.
func (p page) names() string {
	names := make([]string, len(p.Agents))
	for i, agent := range p.Agents {
		_, names[i], _ = strings.Cut(agent.ID, "/")
	}
	return strings.Join(names, " ")
}

func (a api) dial(options ...grpc.DialOption) *grpc.ClientConn {
	conn, err := grpc.NewClient(a.address, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	must(a.t, err)
	a.t.Cleanup(func() { conn.Close() })
	return conn
}

func (a api) discovery() a2anodev1.DiscoveryClient {
	return a2anodev1.NewDiscoveryClient(a.dial())
}

func withToken(ctx context.Context, token string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

func cardsRequest(cards string) *a2anodev1.PublishRequest {
	return &a2anodev1.PublishRequest{Cards: &a2anodev1.PublishRequest_Json{Json: cards}}
}

// scorer differs from nodetest's cards in all that a filter can select.
const scorer = `{
  "name": "Fraud Scorer", "description": "Scores payments.", "version": "2.1.0",
  "supportedInterfaces": [
    {"url": "https://fraud.acme.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"},
    {"url": "https://fraud.acme.example/rest", "protocolBinding": "HTTP+JSON", "protocolVersion": "0.3", "tenant": "eu"}
  ],
  "capabilities": {"pushNotifications": true},
  "securitySchemes": {"token": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
  "securityRequirements": [{"schemes": {"token": {"list": []}}}],
  "defaultInputModes": ["application/ld+json"], "defaultOutputModes": ["image/svg+xml"],
  "skills": [{"id": "score", "name": "Score", "description": "Scores one.", "tags": ["fraud", "scoring"]}]
}`
