package forward_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shop is a caller's node, and replicas of the agent pay/x.
type shop struct {
	t      *testing.T
	fleet  *nodetest.Fleet
	caller *nodetest.Node
}

func newShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	fleet := nodetest.NewFleet(t)
	return &shop{t, fleet, fleet.Start("desk")}
}

type replica struct {
	*nodetest.Node
	server *httptest.Server
	calls  atomic.Int32
}

// bothBindings is a card's members, with %[1]s for its agent's origin.
const bothBindings = `"version":"1.0.0","supportedInterfaces":[
	{"url":"%[1]s/rpc?key=1","protocolBinding":"JSONRPC","protocolVersion":"1.0"},
	{"url":"%[1]s/rest/","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}]`

// add starts a replica, and returns once the caller has it up.
func (s *shop) add(members string, handler http.HandlerFunc) *replica {
	s.t.Helper()
	r := &replica{Node: s.fleet.Start("pay", nodetest.Joining(s.caller))}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.calls.Add(1)
		handler(w, request)
	}))
	s.t.Cleanup(r.server.Close)
	s.publish(r.Node, fmt.Sprintf(members, r.server.URL))
	return r
}

func (s *shop) publish(on *nodetest.Node, members string) {
	s.t.Helper()
	card, err := agentcard.Read([]byte(`{"name":"x",` + members + `}`))
	check(s.t, err)
	_, err = on.Publish([]*agentcard.Card{card}, 0, record.Weight{})
	check(s.t, err)
	nodetest.Eventually(s.t, "the caller to have it up and in contact", func() bool {
		match, found, _ := s.caller.Store().View(cardstore.Caller{}).InstanceOf(record.InstanceKey(on.ID(), "x"))
		return found && match.Status == catalog.Up && on.Unsynced() == nil && on.Ready() == nil && s.caller.Unsynced() == nil
	})
}

func (s *shop) drain(r *replica) {
	s.t.Helper()
	_, err := r.Drain(s.t.Context(), "", false, 0)
	check(s.t, err)
}

type reply struct {
	*http.Response
	text string
}

// from is the id of the node whose instance answered.
func (r reply) from() string { return r.Header.Get("A2a-Node-Instance") }

func (s *shop) open(method, path, body string, header ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.caller.API+path, strings.NewReader(body))
	check(s.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	check(s.t, err)
	return response
}

func (s *shop) do(method, path, body string, header ...string) reply {
	s.t.Helper()
	response := s.open(method, path, body, header...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(s.t, err)
	return reply{response, string(text)}
}

// send makes a JSON-RPC call whose message has these members.
func (s *shop) send(members string, header ...string) reply {
	s.t.Helper()
	return s.do("POST", "/call/pay/x/", `{"jsonrpc":"2.0","id":"one","method":"SendMessage","params":{"message":{`+members+`}}}`, header...)
}

func (r reply) has(t *testing.T, status int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if r.StatusCode != status || !strings.Contains(r.text, part) {
			t.Fatalf("want %d and %s; got %d %s", status, part, r.StatusCode, r.text)
		}
	}
}

func answers(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

var answersOK = answers(`{"result":{"message":{}}}`)

// makesTasks answers each call with the task, context and state that its headers name.
func makesTasks(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"result":{"task":{"id":%q,"contextId":%q,"status":{"state":%q}}}}`, r.Header.Get("Task"), r.Header.Get("Context"), r.Header.Get("State"))
}
