package agentcall_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/agentcall"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func publish(t *testing.T, n *nodetest.Node, card []byte) {
	t.Helper()
	c, err := client.New(client.Config{Address: n.API, Token: n.Tokens.API})
	must(t, err)
	defer c.Close()
	_, err = c.Publish(t.Context(), card, 0)
	must(t, err)
}

// hear calls payments/scorer, and returns what a listener heard, the whole answer, and any failure.
func hear(t *testing.T, n *nodetest.Node, message agentcall.Message) string {
	t.Helper()
	agent, err := agentcall.NewCaller().Open(t.Context(), agentcall.Name{ID: "payments/scorer"}, agentcall.Config{Node: n.API, MaxBytes: 1 << 20})
	if err != nil {
		return err.Error()
	}
	var heard strings.Builder
	reply, err := agent.Send(t.Context(), message, agentcall.Listener{Answer: func(text string) error {
		heard.WriteString(text)
		return nil
	}})
	if err == nil {
		err = reply.Failure()
	}
	return fmt.Sprintf("%s|%s|%v", &heard, reply.Text(), err)
}

// These write results as A2A 0.3 has them.

func text(text string) string { return fmt.Sprintf(`{"kind":"text","text":%q}`, text) }

func message(role string, parts ...string) string {
	return fmt.Sprintf(`{"kind":"message","messageId":"m","role":%q,"parts":[%s]}`, role, strings.Join(parts, ","))
}

func status(state, said string) string {
	return fmt.Sprintf(`"status":{"state":%q,"message":%s}`, state, message("agent", text(said)))
}

func task(members ...string) string {
	return `{"kind":"task","id":"t","contextId":"c",` + strings.Join(members, ",") + "}"
}

func update(state, said string) string {
	return `{"kind":"status-update","taskId":"t","contextId":"c",` + status(state, said) + "}"
}

func artifact(id, part string) string { return fmt.Sprintf(`{"artifactId":%q,"parts":[%s]}`, id, part) }

func chunk(id string, isMore bool, part string) string {
	return fmt.Sprintf(`{"kind":"artifact-update","taskId":"t","contextId":"c","append":%t,"artifact":%s}`, isMore, artifact(id, part))
}

func TestEachWayThatAgentsAnswerGivesTheAnswerOnce(t *testing.T) {
	n, done := nodetest.NewFleet(t).Start("payments"), update("completed", "")
	for name, c := range map[string]struct {
		events             []string
		plain, stored      string // the answer in place of a stream, and that to tasks/get
		inTask, keepsAlive bool
		want               string
	}{
		"a message":           {events: []string{message("agent", text("a"), text("b"))}, want: "a\nb|a\nb|<nil>"},
		"the last status":     {events: []string{update("working", "wait"), update("completed", "a")}, want: "a|a|<nil>"},
		"only while it works": {events: []string{update("working", "a"), done}, want: "a|a|<nil>"},
		"only in its history": {events: []string{task(status("completed", ""), `"history":[`+message("agent", text("old"))+","+message("user", text("hi"))+","+message("agent", text("a"))+"]")}, want: "a|a|<nil>"},
		"chunks, then the whole task": {
			events: []string{chunk("x", false, text("a")), chunk("x", true, text("a")), task(status("completed", "aa"), `"artifacts":[`+artifact("x", text("aa"))+"]")},
			want:   "aa|aa|<nil>",
		},
		"an artifact that grows whole": {events: []string{chunk("x", false, text("a")), chunk("x", false, text("ab")), done}, want: "ab|ab|<nil>"},
		"an artifact that is replaced": {events: []string{chunk("x", false, text("draft")), chunk("x", false, text("b")), done}, want: "draft\nb|b|<nil>"},
		"two artifacts in turns":       {events: []string{chunk("x", false, text("a")), chunk("y", false, text("1")), chunk("x", true, text("b")), done}, want: "a\n1\nb|ab\n1|<nil>"},
		"artifacts with no id":         {events: []string{chunk("", false, text("a")), chunk("", false, text("b")), done}, want: "a\nb|a\nb|<nil>"},
		"data and files": {
			events: []string{message("agent", `{"kind":"data","data":{"a":"<"}}`, `{"kind":"file","file":{"name":"r.pdf","bytes":"AAAA"}}`, `{"kind":"file","file":{"uri":"https://x.example/r"}}`)},
			want:   "|{\"a\":\"<\"}\n[file r.pdf: 3 bytes]\n[file: https://x.example/r]|<nil>",
		},
		"a stream that ends early": {
			events: []string{chunk("x", false, text("a"))}, stored: task(status("completed", ""), `"artifacts":[`+artifact("x", text("a")+","+text("b"))+"]"),
			want: "ab|ab|<nil>",
		},
		"a stream that stays open":   {events: []string{update("input-required", "a?")}, keepsAlive: true, want: "a?|a?|<nil>"},
		"the task as it was, first":  {events: []string{task(status("input-required", "a?")), update("completed", "b")}, inTask: true, want: "b|b|<nil>"},
		"a task that was canceled":   {events: []string{update("canceled", "")}, want: "||the task was canceled: the agent gives no reason"},
		"a result that is no stream": {plain: "{\r\n\"result\":\n" + message("agent", text("a")) + "}\n", want: "a|a|<nil>"},
		"an error that is no stream": {plain: `{"error":{"code":-32004,"message":"no streams here"}}`, want: "failed: no streams here"},
		"no event":                   {want: "no event"},
		"only the caller's message":  {events: []string{message("user", text("hi"))}, want: "names no task"},
		"an unknown state":           {events: []string{update("unknown", "")}, stored: task(status("unknown", "")), want: "no state that A2A knows"},
		"nulls":                      {events: []string{task(status("completed", "a"), `"artifacts":[null],"history":[null]`)}, want: "a|a|<nil>"},
		"a null artifact":            {events: []string{`{"kind":"artifact-update","taskId":"t","artifact":null}`, done}, want: "||<nil>"},
		"a null part":                {events: []string{message("agent", "null")}, want: "unknown part kind"},
		"a null result":              {events: []string{"null"}, want: "unknown event kind"},
		"too much":                   {events: []string{chunk("x", false, text("a")), chunk("x", true, text(strings.Repeat("b", 2<<20)))}, want: "a|a|the call of payments/scorer failed: the reply is over the limit of 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				w.Header().Set("Content-Type", "application/json")
				switch {
				case strings.Contains(string(body), "tasks/get"):
					fmt.Fprintf(w, `{"result":%s}`, c.stored)
				case c.plain != "":
					fmt.Fprint(w, c.plain)
				default:
					w.Header().Set("Content-Type", "text/event-stream")
					for _, event := range c.events {
						fmt.Fprintf(w, "data: {\"result\":%s}\n\n", event)
					}
				}
				if w.(http.Flusher).Flush(); c.keepsAlive {
					<-r.Context().Done()
				}
			}))
			defer agent.Close()
			publish(t, n, agenttest.Protocol{Version: "0.3", Binding: "JSONRPC", Streams: true}.Card("scorer", agent.URL))
			sent := agentcall.Message{Text: "hi"}
			if c.inTask {
				sent.TaskID = "t"
			}
			if got := hear(t, n, sent); !strings.Contains(got, c.want) || strings.Count(c.want, "|") == 2 && c.want[0] != '|' && got != c.want {
				t.Errorf("got %.300q, want %q", got, c.want)
			}
		})
	}
}

func TestNeitherATenantNorATasksIDLeadsToAnotherAgent(t *testing.T) {
	n, p := nodetest.NewFleet(t).Start("payments"), agenttest.Protocol{Version: "1.0", Binding: "HTTP+JSON"}
	other := agenttest.Start(t, p)
	publish(t, n, p.Card("ledger", other.URL))
	card := string(p.Card("scorer", agenttest.Start(t, p).URL))
	for tenant, message := range map[string]agentcall.Message{"../ledger": {Text: "hi"}, "": {TaskID: "../../ledger/tasks/t"}} {
		want := "leads out of its URL"
		if tenant != "" {
			want = "no supported interfaces" // The node leaves it out of the card.
		}
		publish(t, n, []byte(strings.Replace(card, `"url"`, fmt.Sprintf(`"tenant":%q,"url"`, tenant), 1)))
		if got := hear(t, n, message); !strings.Contains(got, want) || other.Messages.Load() > 0 {
			t.Errorf("the tenant %q and %+v gave %q", tenant, message, got)
		}
	}
}

func FuzzANamesURLStaysInItsNamespace(f *testing.F) {
	for _, seed := range []string{"payments/Fraud Scorer", "a/b@>=1 <2", "a/../b/c", "a/b@/../../c/d", "a/b@?#%2f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := agentcall.ParseName(text)
		if err != nil {
			return
		}
		u, err := url.Parse(rpc.CallURL("localhost", name.ID, name.Versions))
		must(t, err)
		if got := path.Dir(path.Clean(u.EscapedPath())); got != "/call/"+name.Namespace() {
			t.Errorf("%q leads to %s", text, u)
		}
	})
}

func TestMessageIsNotRepeatedWhenAKeptConnectionFails(t *testing.T) {
	var messages, connections atomic.Int32
	node := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			messages.Add(1)
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(w, `{"supportedInterfaces":[{"url":"http://%s%s","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`, r.Host, r.URL.Path)
	}))
	node.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	node.Start()
	defer node.Close()
	// With this header, net/http takes a POST to be safe to repeat.
	config := agentcall.Config{Node: node.Listener.Addr().String(), Header: http.Header{"Idempotency-Key": {"1"}}, MaxBytes: 1 << 20}
	agent, err := agentcall.NewCaller().Open(t.Context(), agentcall.Name{ID: "payments/scorer"}, config)
	must(t, err)
	_, err = agent.Send(t.Context(), agentcall.Message{Text: "pay"}, agentcall.Listener{})
	if err == nil || messages.Load() != 1 || connections.Load() != 1 {
		t.Errorf("Send = %v, after %d messages on %d connections; want an error after one on the card's", err, messages.Load(), connections.Load())
	}
}
