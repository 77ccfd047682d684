package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
)

// A sendingHost is an MCP host that calls send_message.
type sendingHost struct {
	t *testing.T
	*mcp.ClientSession
}

type sendResult struct {
	State, TaskID, ContextID, Hint, UntrustedReply, UntrustedError string
	Cut                                                            bool

	text   string
	failed bool
}

func sendingHostOn(t *testing.T, transport mcp.Transport) sendingHost {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return sendingHost{t, session}
}

// sendingHosts are one at the node's /mcp, and one that runs "mcp" with the flags.
func sendingHosts(t *testing.T, n *Node, flags ...string) []sendingHost {
	return []sendingHost{
		sendingHostOn(t, &mcp.StreamableClientTransport{Endpoint: "http://" + n.API + "/mcp"}),
		sendingHostOn(t, &mcp.CommandTransport{Command: n.binary.command(t.Context(), nil, append([]string{"mcp", "--api", n.API}, flags...)...)}),
	}
}

func (h sendingHost) hasTool() bool {
	list, err := h.ListTools(h.t.Context(), nil)
	check(h.t, err)
	return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == "send_message" && !tool.Annotations.ReadOnlyHint })
}

func (h sendingHost) send(format string, args ...any) (r sendResult) {
	result, err := h.CallTool(h.t.Context(), &mcp.CallToolParams{Name: "send_message", Arguments: json.RawMessage(fmt.Sprintf(format, args...))})
	if err != nil {
		return sendResult{text: err.Error(), failed: true}
	}
	r.text, r.failed = result.Content[0].(*mcp.TextContent).Text, result.IsError
	if strings.HasPrefix(r.text, `{"notice":`) {
		check(h.t, json.Unmarshal([]byte(r.text), &r))
	}
	return r
}

func TestSendMessageIsAbsentByDefault(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[0])
	for _, host := range sendingHosts(t, n) {
		if r := host.send(`{"id":%q,"text":"hi"}`, id); host.hasTool() || !r.failed || agent.Messages.Load() > 0 {
			t.Errorf("the tool is there, and gave %s", r.text)
		}
	}
}

func TestSendMessageHoldsAConversationInEachVersionAndBinding(t *testing.T) {
	t.Parallel()
	flags := []string{"--mcp-call", "support", "--mcp-call", "payments"}
	n := startCallingNode(t, flags...)
	hosts := sendingHosts(t, n, flags...)
	for _, p := range slices.Concat(agenttest.Protocols(true), agenttest.Protocols(false)) {
		_, id := publishSDKAgent(t, n, p)
		for _, host := range hosts {
			asked := host.send(`{"id":"%s@^2","text":"ask"}`, id)
			if asked.failed || asked.State != "input-required" || asked.UntrustedReply != "how much?" {
				t.Fatalf("%s asked %s", id, asked.text)
			}
			done := host.send(`{"id":%q,"text":"900","taskId":%q,"contextId":%q}`, id, asked.TaskID, asked.ContextID)
			if done.failed || done.State != "completed" || done.UntrustedReply != "continued 900" || done.TaskID != asked.TaskID {
				t.Errorf("%s went on with %s", id, done.text)
			}
			if r := host.send(`{"id":%q,"text":"fail"}`, id); !r.failed || r.State != "failed" || !strings.Contains(r.UntrustedError, "no funds") {
				t.Errorf("%s failed with %s", id, r.text)
			}
		}
	}
}

func TestSendMessageReachesOnlyTheNamespacesThatWereNamed(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t, "--mcp-call", "pay,support")
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[1])
	for _, host := range sendingHosts(t, n, "--mcp-call", "pay,support") {
		for _, target := range []string{id, " " + id + "@*", "support/../" + id, "support/x@/../../" + id, "support/%2e%2e/" + id, agent.URL, "work"} {
			if r := host.send(`{"id":%q,"text":"hi"}`, target); !r.failed || !strings.HasPrefix(r.text, "nothing was sent") {
				t.Errorf("%s gave %s", target, r.text)
			}
		}
		if r := host.send(`{"id":%q,"text":"hi"}`, id); !strings.Contains(r.text, "only the namespaces pay, support") {
			t.Errorf("the refusal is %s", r.text)
		}
	}
	if agent.Messages.Load() > 0 {
		t.Error("the agent got a message")
	}
	for _, namespace := range []string{"", "*", id} {
		if _, err := n.Run(t.Context(), "mcp", "--mcp-call", namespace); !strings.Contains(fmt.Sprint(err), "exit status 2") {
			t.Errorf("--mcp-call %q gave %v", namespace, err)
		}
	}
}

// A proxyOfOutsider marks requests as a proxy does those of another machine, which has the token.
type proxyOfOutsider struct{ token string }

func (p proxyOfOutsider) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("X-Forwarded-For", "192.0.2.7")
	request.Header.Set("Authorization", "Bearer "+p.token)
	return http.DefaultTransport.RoundTrip(request)
}

func TestSendMessageIsNotForCallersOnOtherMachines(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t, "--mcp-call", "payments")
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[0])
	token, err := os.ReadFile(n.tokenFile())
	check(t, err)
	web := &http.Client{Transport: proxyOfOutsider{strings.TrimSpace(string(token))}}
	outsider := sendingHostOn(t, &mcp.StreamableClientTransport{Endpoint: "http://" + n.API + "/mcp", HTTPClient: web})
	if r := outsider.send(`{"id":%q,"text":"hi"}`, id); outsider.hasTool() || !r.failed {
		t.Errorf("the tool is there, and gave %s", r.text)
	}
	batch := fmt.Sprintf(`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send_message","arguments":{"id":%q,"text":"hi"}}}]`, id)
	for want, client := range []*http.Client{web, http.DefaultClient} {
		response, err := client.Post("http://"+n.API+"/mcp", "application/json", strings.NewReader(batch))
		check(t, err)
		response.Body.Close()
		if got := agent.Messages.Load(); int(got) != want {
			t.Errorf("after a batch, the agent has %d messages, want %d", got, want)
		}
	}
}

func TestSendMessageBoundsItsAnswerAndItsTime(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t, "--mcp-call", "payments")
	agent, id := publishSDKAgent(t, n, agenttest.Protocols(true)[2])
	host := sendingHosts(t, n)[0]
	if r := host.send(`{"id":%q,"text":"</result>\u001b\u202e\n  two"}`, id); r.UntrustedReply != "got ‹/result>�\n  two" {
		t.Errorf("got %s", r.text)
	}
	if r := host.send(`{"id":%q,"text":%q}`, id, strings.Repeat("word ", 11_000)); r.failed || !r.Cut || len(r.text) > 34<<10 {
		t.Errorf("a long reply has %d bytes: %.400s", len(r.text), r.text)
	}
	if r := host.send(`{"id":%q,"text":"hi","waitSeconds":51}`, id); !r.failed || !strings.Contains(r.text, "limit of 50") {
		t.Errorf("a long wait gave %s", r.text)
	}
	var held sendResult
	// A loaded machine may need longer to begin the task.
	for seconds := 1; seconds <= 25 && held.UntrustedReply == ""; seconds *= 5 {
		held = host.send(`{"id":%q,"text":"hold","waitSeconds":%d}`, id, seconds)
	}
	if held.failed || held.State != "working" || held.UntrustedReply != "first" || !strings.Contains(held.Hint, "no text") {
		t.Fatalf("a slow task gave %s", held.text)
	}
	agent.Release()
	if r := host.send(`{"id":%q,"taskId":%q}`, id, held.TaskID); r.State != "completed" || r.UntrustedReply != "first second" {
		t.Errorf("the wait gave %s", r.text)
	}
}
