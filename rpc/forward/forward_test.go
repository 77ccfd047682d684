package forward_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func TestCardNamesTheNodeInEachVersionAndCarriesNoSignature(t *testing.T) {
	s := newShop(t)
	r := s.add(`"version":"2.1.0","protocolVersion":"0.3.0","url":"%[1]s/rpc","custom":1.5,
		"additionalInterfaces":[{"url":"%[1]s/rest","transport":"HTTP+JSON"},{"url":"127.0.0.1:443","transport":"GRPC"}]`, answersOK)
	base := "http://" + s.caller.API + "/call/pay/x@%5E2"
	s.do("GET", "/v1/agents?version=%5E2", "").has(t, 200, `"callUrl":"`+base+`/"`, `"nodeId":"`+r.ID())
	for _, path := range []string{"", "/", "/.well-known/agent-card.json", "/.well-known/agent.json"} {
		card := s.do("GET", "/call/pay/x@%5E2"+path, "")
		card.has(t, 200, `"url":"`+base+`/","preferredTransport":"JSONRPC","protocolVersion":"0.3.0"`, `"custom":1.5`,
			`{"url":"`+base+`","protocolBinding":"HTTP+JSON","protocolVersion":"0.3"}`, `{"url":"`+base+`","transport":"HTTP+JSON"}`)
		for _, left := range []string{"signatures", "GRPC", r.server.URL} {
			if strings.Contains(card.text, left) {
				t.Fatalf("the card has %s: %s", left, card.text)
			}
		}
	}
	s.do("GET", "/call/pay/x@3/", "").has(t, 404, "version")
	s.do("GET", "/call/pay/x@/", "").has(t, 400, "no version range")
	s.do("GET", "/call/pay/y/", "").has(t, 404, "knows no agent")
	s.drain(r)
	s.do("GET", "/call/pay/x/", "").has(t, 200, `"name":"x"`)
}

func TestAgentGetsTheCallersHeadersAndNothingOfTheNodes(t *testing.T) {
	s := newShop(t)
	s.add(bothBindings, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "a=b")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", string(body), " ", r.Header)
	})
	s.send("", "Authorization", "Bearer mine", "Traceparent", "00-trace").has(t, 200, "POST /rpc?key=1 {", "Bearer mine", "00-trace")
	got := s.do("GET", "/call/pay/x/tasks/a%2Fb?historyLength=1", "",
		"Authorization", "Bearer "+s.caller.Tokens.API, "X-Api-Key", s.caller.Tokens.Read, "Cookie", "session=1")
	got.has(t, 200, "GET /rest/tasks/a%2Fb?historyLength=1 ")
	for _, left := range []string{s.caller.Tokens.API, s.caller.Tokens.Read, "session", "gzip"} {
		if strings.Contains(got.text, left) {
			t.Errorf("the agent got %s", left)
		}
	}
	if h := got.Header; h.Get("Set-Cookie") != "" || h.Get("Access-Control-Allow-Origin") != "" || !strings.Contains(h.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("the answer may act on the node's origin: %v", h)
	}
}

func TestCallsThatMustNotPassAreRefusedAndReachNoAgent(t *testing.T) {
	s := newShop(t)
	r := s.add(bothBindings, answersOK)
	s.send("", "X-Forwarded-For", "192.0.2.1", "Authorization", "Bearer "+s.caller.Tokens.API).has(t, 403, "only from its own machine")
	s.send("", "Origin", "https://site.example").has(t, 403, "Origin")
	s.do("GET", "/call/pay/x/%2e%2e/admin", "").has(t, 400, "leads out of")
	s.do("POST", "/call/pay/x/", strings.Repeat(" ", 16<<20+1), "Expect", "100-continue").has(t, 413, `"id":null`, "16 MiB")
	if r.calls.Load() > 0 {
		t.Error("the agent was called")
	}
	s.publish(r.Node, `"url":"http://`+s.caller.API+`/v1/query"`)
	nodetest.Eventually(t, "the node's own port to be refused", func() bool { return strings.Contains(s.send("").text, "own ports") })
}

func TestRedirectIsNotFollowedOrPassedOn(t *testing.T) {
	s := newShop(t)
	r := s.add(bothBindings, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	s.send("").has(t, 200, `"id":"one"`, "follows no redirect")
	s.do("POST", "/call/pay/x/message:send", "{}").has(t, 502, "follows no redirect")
	if calls := r.calls.Load(); calls != 2 {
		t.Errorf("two calls made %d", calls)
	}
}

func TestErrorSaysWhyNoInstanceCanBeReachedInTheCallsOwnForm(t *testing.T) {
	s := newShop(t)
	r := s.add(bothBindings, answersOK)
	r.server.Close()
	s.send("").has(t, 200, `{"jsonrpc":"2.0","id":"one","error":{"code":-32603,"message":"no instance of pay/x can be reached`, "refused")
	s.do("POST", "/call/pay/x/", `{"id":2,"method":"message/stream"}`).has(t, 200, `data: {"jsonrpc":"2.0","id":2,"error"`)
	s.do("POST", "/call/pay/x/message:stream", "{}").has(t, 503, `{"error":{"code":503,"status":"UNAVAILABLE"`)
	s.drain(r)
	s.send("").has(t, 200, "it has 1 draining")
	s.do("GET", "/metrics", "").has(t, 200, `a2a_node_calls_total{agent="pay/x",outcome="unreachable"} 4`, `a2a_node_calls_in_flight{agent="pay/x"} 0`)
}

func TestCallGoesOnToAnotherInstanceOnlyIfNoneOfItWasSent(t *testing.T) {
	s := newShop(t)
	dead, good := s.add(bothBindings, answersOK), s.add(bothBindings, answersOK)
	breaking := s.add(bothBindings, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	dead.server.Close()
	const calls = 100
	failed := 0
	for range calls {
		if got := s.send("", "Idempotency-Key", "k"); got.from() != good.ID() {
			got.has(t, 200, "was not sent again")
			failed++
		}
	}
	if broken, answered := int(breaking.calls.Load()), int(good.calls.Load()); broken == 0 || broken != failed || broken+answered != calls {
		t.Errorf("of %d calls %d failed, %d broke and %d were answered", calls, failed, broken, answered)
	}
}

func TestInstanceThatKeepsFailingIsAvoidedUnlessItIsTheLast(t *testing.T) {
	for name, failing := range map[string]http.HandlerFunc{
		"by status": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"after an event": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: {}\n\n")
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
		"in JSON-RPC": answers(`{"id":"one","error":{"code":-32603,"message":"broken"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			bad, good := s.add(bothBindings, failing), s.add(bothBindings, answersOK)
			for range 200 {
				response := s.open("POST", "/call/pay/x/", "{}")
				_, _ = io.Copy(io.Discard, response.Body) // It may break off.
				response.Body.Close()
			}
			// It gets one more after 5, 15 and 35 s, should the test take so long.
			if calls := bad.calls.Load(); calls < 3 || calls > 6 {
				t.Errorf("it got %d calls of 200", calls)
			}
			s.drain(good)
			last := s.open("POST", "/call/pay/x/", "{}")
			if last.Body.Close(); (reply{Response: last}).from() != bad.ID() {
				t.Error("the last instance got no call")
			}
		})
	}
}

func TestCallGoesToAnInstanceThatSpeaksItsVersion(t *testing.T) {
	s := newShop(t)
	current, old := s.add(bothBindings, answersOK), s.add(`"version":"0.9.0","protocolVersion":"0.3.0","url":"%s"`, answersOK)
	for range 20 {
		if s.send("").from() != current.ID() || s.do("POST", "/call/pay/x", `{"method":"message/send"}`).from() != old.ID() {
			t.Fatal("a call went to the other version")
		}
	}
}

func TestAffinityChoosesAsALookupDoes(t *testing.T) {
	s := newShop(t)
	s.add(bothBindings, answersOK)
	s.add(bothBindings, answersOK)
	for n := range 20 {
		key := fmt.Sprint("user-", n)
		s.do("GET", "/v1/agents?affinity="+key, "").has(t, 200, `"nodeId":"`+s.send("", "A2a-Node-Affinity", key).from()+`"`)
	}
}

func TestTaskStaysOnItsInstanceThroughADrainAndItsContextUntilTheTaskEnds(t *testing.T) {
	s := newShop(t)
	owner := s.add(bothBindings, makesTasks)
	s.send("", "Task", "t", "Context", "c", "State", "TASK_STATE_INPUT_REQUIRED")
	s.send(`"contextId":"c"`, "Task", "short", "Context", "c", "State", "TASK_STATE_COMPLETED")
	other := s.add(bothBindings, makesTasks)
	s.drain(owner)
	for range 10 {
		for _, got := range []reply{
			s.send(`"taskId":"t"`), s.send(`"contextId":"c"`), s.do("POST", "/call/pay/x/", `{"method":"GetTask","params":{"id":"t"}}`),
			s.do("POST", "/call/pay/x/tasks/t%3Acancel", ""), s.do("GET", "/call/pay/x//tenant/tasks/t/pushNotificationConfigs", ""),
		} {
			if got.from() != owner.ID() {
				t.Fatalf("%s went elsewhere: %s", got.Request.URL, got.text)
			}
		}
		if s.send("").from() != other.ID() {
			t.Fatal("a new call went to the instance that drains")
		}
	}
	if _, err := owner.Drain(t.Context(), "pay/x", false, 100*time.Millisecond); err == nil || !strings.Contains(err.Error(), "still under way") {
		t.Errorf("a drain did not wait for the task: %v", err)
	}

	s.send(`"taskId":"t"`, "Task", "t", "Context", "c", "State", "TASK_STATE_COMPLETED")
	_, err := owner.Drain(t.Context(), "", false, time.Minute)
	check(t, err)
	if s.send(`"contextId":"c"`).from() != other.ID() || s.send(`"taskId":"t"`).from() != owner.ID() {
		t.Error("the context stayed, or the finished task moved")
	}
	owner.server.Close()
	nodetest.Eventually(t, "the task's instance to be missed", func() bool { return strings.Contains(s.send(`"taskId":"t"`).text, "the task is with pay/x") })
	owner.Stop()
	nodetest.Eventually(t, "another to get the task of one that has left", func() bool { return s.send(`"taskId":"t"`).from() == other.ID() })
}

func TestEventsPassOneByOneAndAStreamHoldsUpADrain(t *testing.T) {
	s := newShop(t)
	next := make(chan string)
	r := s.add(bothBindings, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event, more := "first", true; more; event, more = <-next {
			fmt.Fprintf(w, "data: %q\n", event)
			w.(http.Flusher).Flush()
		}
	})
	stream := s.open("POST", "/call/pay/x/message:stream", "{}")
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	if !lines.Scan() || lines.Text() != `data: "first"` {
		t.Errorf("the first event is %q", lines.Text())
	}
	if _, err := r.Drain(t.Context(), "", false, 100*time.Millisecond); err == nil {
		t.Error("a drain did not wait for the stream")
	}
	next <- "second"
	if !lines.Scan() || lines.Text() != `data: "second"` {
		t.Errorf("the second event is %q", lines.Text())
	}
	close(next)
	_, err := r.Drain(t.Context(), "", false, time.Minute)
	check(t, err)
}

func TestRequestWithNoBodyIsNotSentAgainOnAnotherConnection(t *testing.T) {
	s := newShop(t)
	r := s.add(bothBindings, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "tasks") {
			panic(http.ErrAbortHandler)
		}
		answersOK(w, r)
	})
	for _, method := range []string{"GET", "POST"} {
		s.send("")
		s.do(method, "/call/pay/x/tasks/t", "", "Idempotency-Key", "k").has(t, 502, "was not sent again")
	}
	if calls := r.calls.Load(); calls != 4 {
		t.Errorf("four calls made %d", calls)
	}
}

func TestCallGoesOnlyToItsTenantsEndpoint(t *testing.T) {
	s := newShop(t)
	tenants := func(names ...string) string {
		var faces []string
		for _, name := range names {
			for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
				faces = append(faces, `{"url":"%[1]s/of-`+name+`","protocolBinding":"`+binding+`","protocolVersion":"1.0","tenant":"`+name+`"}`)
			}
		}
		return `"supportedInterfaces":[` + strings.Join(faces, ",") + `]`
	}
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }
	s.add(tenants("one", "two"), echo)
	s.add(tenants("three"), echo)
	for range 10 {
		s.do("POST", "/call/pay/x/", `{"params":{"tenant":"two"}}`).has(t, 200, "/of-two")
		s.do("POST", "/call/pay/x/three/message:send", "{}").has(t, 200, "/of-three/three/message:send")
	}
	s.do("POST", "/call/pay/x/four/message:send", "{}").has(t, 503, `2 without HTTP+JSON for the tenant \"four\"`)
}

func TestStoppingNodeLetsACallEndAndALargeBodyHoldsNoQuotaOnceItIsAnswered(t *testing.T) {
	s := newShop(t)
	end := make(chan struct{})
	s.add(bothBindings, func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		if w.(http.Flusher).Flush(); size > 1000 {
			<-end
		}
		fmt.Fprint(w, size)
	})
	finish := sync.OnceFunc(func() { close(end) })
	defer finish()
	stream := s.open("POST", "/call/pay/x/", strings.Repeat(" ", 1<<20))
	defer stream.Body.Close()
	s.do("GET", "/metrics", "").has(t, 200, `a2a_node_api_limit_used{limit="call_bodies"} 0`)

	var stopping sync.WaitGroup
	stopping.Go(s.caller.Stop)
	nodetest.Eventually(t, "new calls to be refused", func() bool { return strings.Contains(s.send("").text, "shutting down") })
	finish()
	if text, err := io.ReadAll(stream.Body); err != nil || string(text) != "1048576" {
		t.Errorf("the call ended with %q, %v", text, err)
	}
	stopping.Wait()
}

func TestNeitherATenantNorATasksIDCanLeadTheCallerToAnotherAgent(t *testing.T) {
	s := newShop(t)
	s.add(`"supportedInterfaces":[{"url":"%[1]s","protocolBinding":"HTTP+JSON","protocolVersion":"1.0","tenant":"%%2e./y"},
		{"url":"%[1]s","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}]`, answers(`{"task":{"id":"../../y/tasks/t"}}`))
	if card := s.do("GET", "/call/pay/x/", ""); card.StatusCode != http.StatusOK || strings.Contains(card.text, "tenant") {
		t.Errorf("the card is %s", card.text)
	}
	response, err := http.Post("http://"+s.caller.API+"/call/pay/x/message:send", "application/json", nil)
	if err == nil {
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
	}
	if err == nil {
		t.Error("the answer was passed on")
	}
}
