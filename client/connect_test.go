package client_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// serveWitness runs an SDK agent that answers with the binding and the
// credentials by which it was called.
func serveWitness(t *testing.T) (url string) {
	witness := func(binding string) a2asrv.RequestHandler {
		return a2asrv.NewHandler(a2asrv.AgentExecutorFunc(func(_ context.Context, call *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
			token, _ := call.ServiceParams.Get("Authorization")
			key, _ := call.ServiceParams.Get("X-Key")
			return func(yield func(a2a.Event, error) bool) {
				yield(a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(fmt.Sprint(binding, " ", token, key))), nil)
			}
		}))
	}
	mux := http.NewServeMux()
	mux.Handle("/JSONRPC", a2asrv.NewJSONRPCHandler(witness("JSONRPC")))
	mux.Handle("/REST/", http.StripPrefix("/REST", a2asrv.NewRESTHandler(witness("REST"))))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// cardOf makes a card with one interface for each binding. Extra is "", or
// members that end in a comma.
func cardOf(name, url, extra string, bindings ...string) string {
	var interfaces []string
	for _, b := range bindings {
		interfaces = append(interfaces, fmt.Sprintf(`{"url":"%s/%s","protocolBinding":%q,"protocolVersion":"1.0"}`, url, b, b))
	}
	return fmt.Sprintf(`{%s"name":%q,"supportedInterfaces":[%s],"skills":[{"id":"work","tags":["fraud"]}]}`, extra, name, strings.Join(interfaces, ","))
}

func publishing(t *testing.T, n *nodetest.Node, cards ...string) *client.Client {
	t.Helper()
	c := connect(t, n.API, n.Tokens.API)
	if _, err := c.Publish(t.Context(), []byte("["+strings.Join(cards, ",")+"]"), 0); err != nil {
		t.Fatal(err)
	}
	return c
}

// hear connects and calls. It returns who answered and what, or the error.
func hear(t *testing.T, c *client.Client, query *a2anodev1.Query, options ...client.Option) string {
	t.Helper()
	remote, err := c.Connect(t.Context(), query, options...)
	if errors.Is(err, client.ErrNoAgent) {
		return err.Error()
	} else if err != nil {
		t.Fatal(err)
	}
	defer remote.Destroy() //nolint:errcheck // HTTP holds nothing to release.
	result, err := remote.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("hi"))})
	if err != nil {
		t.Fatal(err)
	}
	return remote.Agent.GetId() + " " + result.(*a2a.Message).Parts[0].Text()
}

func wantHeard(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConnectUsesTheInterfaceThatMatched(t *testing.T) {
	c := publishing(t, nodetest.NewFleet(t).Start("payments"), cardOf("scorer", serveWitness(t), "", "GRPC", "JSONRPC", "REST"))
	onlyREST := client.WithSDK(a2aclient.WithConfig(a2aclient.Config{PreferredTransports: []a2a.TransportProtocol{a2a.TransportProtocolHTTPJSON}}))
	wantHeard(t, hear(t, c, nil), "payments/scorer JSONRPC")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Binding: "HTTP+JSON"}), "payments/scorer REST")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Binding: "JSONRPC"}, onlyREST), "payments/scorer JSONRPC")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Binding: "GRPC"}), "payments/scorer: no compatible transports")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Namespaces: []string{"support"}}), "none matches")
}

func TestConnectPassesOverPagesOfMatchesThatItCannotUse(t *testing.T) {
	url := serveWitness(t)
	cards := []string{cardOf("locked", url, `"authentication":"bearer",`, "JSONRPC"), cardOf("usable", url, "", "JSONRPC")}
	for i := range 25 {
		cards = append(cards, cardOf(fmt.Sprint("grpc-", i), url, "", "GRPC"))
	}
	wantHeard(t, hear(t, publishing(t, nodetest.NewFleet(t).Start("payments"), cards...), nil), "payments/usable")
}

func TestACredentialGoesOnlyToItsNamespaceAndOnlyWhenAskedFor(t *testing.T) {
	const schemes = `"securitySchemes":{"t":{"type":"http","scheme":"bearer"},"k":{"type":"apiKey","in":"header","name":"X-Key"}},`
	url, n := serveWitness(t), nodetest.NewFleet(t).Start("payments")
	token, key, foreign := client.WithBearer("payments", "T"), client.WithAPIKey("payments", "K"), client.WithBearer("support", "S")
	for _, test := range []struct {
		security string
		options  []client.Option
		want     string
	}{
		{`[{"t":[]}]`, []client.Option{token, key}, "[Bearer T] []"},
		{`[{"t":[]},{"k":[]}]`, []client.Option{key, foreign}, "[] [K]"},
		{`[{"t":[],"k":[]}]`, []client.Option{token, key}, "[Bearer T] [K]"},
		{`[{"t":[],"k":[]}]`, []client.Option{token}, "no option gives"},
		{`[{"t":[]}]`, []client.Option{foreign}, `it needs bearer, and no option gives that for the namespace "payments"`},
		{`[{},{"t":[]}]`, []client.Option{token}, "[Bearer T] []"},
		{`[{},{"t":[]}]`, []client.Option{foreign}, "[] []"},
		{`[{}]`, []client.Option{token, key}, "[] []"},
	} {
		c := publishing(t, n, cardOf("scorer", url, schemes+`"security":`+test.security+",", "JSONRPC"))
		wantHeard(t, hear(t, c, nil, test.options...), test.want)
	}
}

func TestACallIsRedirectedOnlyWithinItsOrigin(t *testing.T) {
	var elsewhere, here atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	defer other.Close()
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		to := "/moved"
		if r.URL.Path == to {
			here.Add(1)
			to = other.URL
		}
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
	}))
	defer agent.Close()
	const needsKey = `"securitySchemes":{"k":{"type":"apiKey","in":"header","name":"X-Key"}},"security":[{"k":[]}],`
	c := publishing(t, nodetest.NewFleet(t).Start("payments"), cardOf("scorer", agent.URL, needsKey, "JSONRPC", "HTTP+JSON"))
	for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
		remote, err := c.Connect(t.Context(), &a2anodev1.Query{Binding: binding}, client.WithAPIKey("payments", "K"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = remote.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("hi"))})
		wantHeard(t, fmt.Sprint(err), "another origin")
	}
	if here.Load() != 2 || elsewhere.Load() != 0 {
		t.Errorf("%d calls reached the moved endpoint and %d another origin, want 2 and 0", here.Load(), elsewhere.Load())
	}
}

// A liar passes on a node's answers with a change.
type liar struct {
	a2anodev1.UnimplementedDiscoveryServer
	node   *client.Client
	change func(*a2anodev1.Agent)
}

func (l liar) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	page, err := l.node.Find(ctx, request)
	for _, agent := range page.GetAgents() {
		l.change(agent)
	}
	return page, err
}

func (l liar) GetKeys(ctx context.Context, request *a2anodev1.GetKeysRequest) (*a2anodev1.GetKeysResponse, error) {
	jwks, err := l.node.Keys(ctx, request.GetNamespace())
	return &a2anodev1.GetKeysResponse{Jwks: jwks}, err
}

func TestConnectTrustsOnlyACardThatItsOwnNamespaceSigned(t *testing.T) {
	fleet, url := nodetest.NewFleet(t), serveWitness(t)
	payments := fleet.Start("payments")
	c := publishing(t, payments, cardOf("scorer", url, `"note":"true",`, "JSONRPC"))
	publishing(t, fleet.Start("support", nodetest.Joining(payments)), cardOf("desk", url, "", "JSONRPC"))
	nodetest.Eventually(t, "the other team's agent", func() bool { _, err := c.Get(t.Context(), "support/desk"); return err == nil })

	edit := func(from, to string) func(*a2anodev1.Agent) {
		return func(a *a2anodev1.Agent) { a.Card = strings.Replace(a.Card, from, to, 1) }
	}
	for want, change := range map[string]func(*a2anodev1.Agent){
		"payments/scorer JSONRPC":    func(*a2anodev1.Agent) {},
		"does not hold":              edit("/JSONRPC", "/REST"),
		"not as the key":             edit(`"true"`, `"false"`),
		"not signed":                 edit(`"signatures"`, `"removed"`),
		"unknown key":                func(a *a2anodev1.Agent) { a.Id = "support/scorer" },
		`card is that of "scorer"`:   func(a *a2anodev1.Agent) { a.Id = "payments/ledger" },
		"does not list the endpoint": func(a *a2anodev1.Agent) { a.Url = url + "/REST" },
	} {
		var lies atomic.Bool
		query := &a2anodev1.Query{Namespaces: []string{"payments"}}
		wantHeard(t, hear(t, changing(t, c, change), query), want)

		// The same holds once the true card has been verified, and after a refusal.
		told := changing(t, c, func(a *a2anodev1.Agent) {
			if lies.Load() {
				change(a)
			}
		})
		wantHeard(t, hear(t, told, query), "payments/scorer JSONRPC")
		lies.Store(true)
		wantHeard(t, hear(t, told, query), want)
		wantHeard(t, hear(t, told, query), want)
	}
}

// A miser gives keys only once.
type miser struct {
	liar
	gave atomic.Bool
}

func (m *miser) GetKeys(ctx context.Context, request *a2anodev1.GetKeysRequest) (*a2anodev1.GetKeysResponse, error) {
	if m.gave.Swap(true) {
		return nil, status.Error(codes.ResourceExhausted, "too busy")
	}
	return m.liar.GetKeys(ctx, request)
}

func TestConnectNeedsKeysOnlyForANewCardAndFailsWithoutThem(t *testing.T) {
	node, url := nodetest.NewFleet(t).Start("payments"), serveWitness(t)
	c := clientOf(t, &miser{liar: liar{node: publishing(t, node, cardOf("scorer", url, "", "JSONRPC")), change: func(*a2anodev1.Agent) {}}})
	for range 2 {
		wantHeard(t, hear(t, c, nil), "payments/scorer JSONRPC")
	}
	publishing(t, node, cardOf("scorer", url, `"description":"Changed",`, "JSONRPC"))
	if _, err := c.Connect(t.Context(), nil); status.Code(err) != codes.ResourceExhausted || errors.Is(err, client.ErrNoAgent) {
		t.Errorf("got %v, want the node's own error", err)
	}
}
