package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// An mcpExchange sends a message or a batch, and returns the answer, or "" for none.
type mcpExchange func(message string) string

func mcpOverHTTP(t *testing.T, n *Node, version string) mcpExchange {
	return func(message string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+n.API+"/mcp", strings.NewReader(message))
		check(t, err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		if version >= "2025-06-18" { // Earlier clients do not name theirs.
			request.Header.Set("MCP-Protocol-Version", version)
		}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		if (response.StatusCode == http.StatusAccepted) != (len(body) == 0) {
			t.Errorf("got %s with %q", response.Status, body)
		}
		return string(body)
	}
}

// mcpOverStdio follows each message with a ping, whose response shows when no other is coming.
func mcpOverStdio(t *testing.T, n *Node, _ string) mcpExchange {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	cmd := n.binary.command(ctx, nil, "mcp", "--api", n.API)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // It was killed.
	})
	lines := bufio.NewReader(stdout)
	return func(message string) (answer string) {
		_, err := fmt.Fprintf(stdin, "%s\r\n\n%s\n", message, mcpRequest(`"last"`, "ping", "{}"))
		check(t, err)
		for {
			line, err := lines.ReadString('\n')
			check(t, err)
			if strings.Contains(line, `"id":"last"`) {
				return answer
			}
			answer += line
		}
	}
}

func mcpRequest(id, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
}

// summarizeResponses writes each response as ID:ok or ID:CODE, in brackets if they are an array.
func summarizeResponses(answer string) string {
	var batch []json.RawMessage
	if json.Unmarshal([]byte(answer), &batch) == nil {
		summaries := make([]string, len(batch))
		for i, response := range batch {
			summaries[i] = summarizeResponses(string(response))
		}
		return fmt.Sprint(summaries)
	}
	var response struct {
		ID, Result json.RawMessage
		Error      struct{ Code int }
	}
	switch {
	case json.Unmarshal([]byte(answer), &response) != nil:
		return answer
	case response.Result != nil:
		return fmt.Sprintf("%s:ok", response.ID)
	}
	return fmt.Sprintf("%s:%d", response.ID, response.Error.Code)
}

func TestMCPTakesBatchesInTheVersionsThatHaveThem(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	publish(t, n, card("Scorer", "1.0.0"))
	const notification = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":99}}`
	find, ping := mcpRequest(`"f"`, "tools/call", `{"name":"find_agents"}`), mcpRequest("1", "ping", "{}")
	initialize := func(version string) string {
		return mcpRequest("0", "initialize", `{"protocolVersion":"`+version+`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	}
	batch := func(messages ...string) string { return "[" + strings.Join(messages, ", ") + "]" }

	for name, connect := range map[string]func(*testing.T, *Node, string) mcpExchange{"HTTP": mcpOverHTTP, "stdio": mcpOverStdio} {
		t.Run(name, func(t *testing.T) {
			agree := func(version string) mcpExchange {
				exchange := connect(t, n, version)
				check(t, mentions(exchange(initialize(version)), `"protocolVersion":"`+version+`"`))
				return exchange
			}
			exchange := agree("2025-03-26")
			for _, test := range [][2]string{
				{batch(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, ping, find), `[1:ok "f":ok]`},
				{batch(find), `["f":ok]`},
				{batch(notification, notification), ""},
				{batch(`7`, mcpRequest("2", "no/such", "{}"), initialize("2025-03-26"), ping), "[null:-32600 2:-32601 0:-32600 1:ok]"},
				{batch(), "null:-32600"},
				{"[" + ping, "null:-32700"},
				{batch(slices.Repeat([]string{find}, 100)...), fmt.Sprint(slices.Repeat([]string{`"f":ok`}, 100))},
				{batch(slices.Repeat([]string{ping}, 101)...), "null:-32600"},
			} {
				if got := summarizeResponses(exchange(test[0])); got != test[1] {
					t.Errorf("%.200s got %.200s, want %.200s", test[0], got, test[1])
				}
			}
			check(t, mentions(exchange(batch(find)), `"cardUrl":"http://`+n.API+"/agents/payments/scorer/"))
			for _, version := range []string{"2025-06-18", "2025-11-25"} {
				check(t, mentions(agree(version)(batch(ping)), "has no batches"))
			}
		})
	}
}
