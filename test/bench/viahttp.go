package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
)

const httpName = "HTTP"

func (l *lab) accessPaths(ctx context.Context, s *stage) ([]accessPath, error) {
	token, err := os.ReadFile(s.tokenFile)
	if err != nil {
		return nil, err
	}
	inGo, err := l.viaGo(s, strings.TrimSpace(string(token)))
	if err != nil {
		return nil, err
	}
	commands, err := l.viaCommands(ctx, s)
	if err != nil {
		return nil, err
	}
	drivers, err := l.viaDrivers(ctx, s)
	return append([]accessPath{s.viaHTTP(strings.TrimSpace(string(token))), inGo, s.viaMCP(), s.viaARD(), commands}, drivers...), err
}

func quoted(text string) []byte {
	value, _ := json.Marshal(text) // It came from JSON, or is ASCII.
	return value
}

func getFrom(address string, path func(sample) string) action {
	return timed(func(ctx context.Context, a sample) ([]byte, error) {
		return exchange(ctx, http.MethodGet, "http://"+address+path(a), nil, nil)
	})
}

func postTo(address, path string, header http.Header, body func(sample) string) action {
	header.Set("Content-Type", "application/json")
	return timed(func(ctx context.Context, a sample) ([]byte, error) {
		return exchange(ctx, http.MethodPost, "http://"+address+path, []byte(body(a)), header)
	})
}

func (s *stage) viaHTTP(token string) accessPath {
	return accessPath{name: httpName, ceiling: fetchInGo, actions: map[string]action{
		"find":   getFrom(s.node.API, func(a sample) string { return "/v1/agents?limit=5&tag=" + url.QueryEscape(a.Tag) }),
		"search": getFrom(s.node.API, func(a sample) string { return "/v1/agents?limit=5&q=" + url.QueryEscape(a.Text) }),
		"get":    getFrom(s.node.API, func(a sample) string { return "/v1/agents/" + a.ID }),
		"why":    getFrom(s.node.API, func(a sample) string { return "/v1/agents/" + a.ID + "/why?tag=" + url.QueryEscape(a.Tag) }),
		"tags":   getFrom(s.node.API, func(sample) string { return "/v1/tags" }),
		"wait":   getFrom(s.node.API, func(sample) string { return "/v1/agents/" + echoAgent + "/rollout" }),
		"audit":  getFrom(s.node.API, func(a sample) string { return "/v1/agents/" + a.ID + "/history" }),
		"watch": timed(func(ctx context.Context, a sample) ([]byte, error) {
			events, err := open(ctx, http.MethodGet, "http://"+s.node.API+"/v1/watch?tag="+url.QueryEscape(a.Tag), nil, nil)
			if err != nil {
				return nil, err
			}
			defer events.Close()
			return readUntil(events, "event: synced")
		}),
		"call": postTo(s.node.API, "/call/"+echoAgent+"/", http.Header{}, func(sample) string { return callBody("SendMessage", "", echoText) }),
		"policy": postTo(s.node.API, "/v1/policy/preview", http.Header{}, func(a sample) string {
			return fmt.Sprintf(`{"rules":{"block":[{"agent":%s}]}}`, quoted(a.ID))
		}),
		"publish": postTo(s.node.API, "/v1/agents", http.Header{"Authorization": {"Bearer " + token}}, func(a sample) string { return a.Card }),
	}}
}

// readUntil returns the lines up to one that begins with last.
func readUntil(r io.Reader, last string) (text []byte, _ error) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if text = append(text, line...); err != nil || strings.HasPrefix(line, last) {
			return text, err
		}
	}
}

func (s *stage) viaMCP() accessPath {
	tool := func(name, arguments string, value func(sample) string) action {
		return postTo(s.node.API, "/mcp", http.Header{"Accept": {"application/json, text/event-stream"}}, func(a sample) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":`+arguments+`}}`, name, quoted(value(a)))
		})
	}
	return accessPath{name: "MCP", ceiling: fetchInGo, actions: map[string]action{
		"find":   tool("find_agents", `{"tags":[%s]}`, func(a sample) string { return a.Tag }),
		"search": tool("find_agents", `{"text":%s,"minConfidence":0}`, func(a sample) string { return a.Text }),
		"get":    tool("get_agent_card", `{"id":%s}`, func(a sample) string { return a.ID }),
		"tags":   tool("list_tags", `{"limit":100,"pageToken":%s}`, func(sample) string { return "" }),
		"call":   tool("send_message", `{"id":"`+echoAgent+`","text":%s}`, func(sample) string { return echoText }),
	}}
}

func (s *stage) viaARD() accessPath {
	return accessPath{name: "ARD", ceiling: fetchInGo, actions: map[string]action{
		"search":  postTo(s.node.API, "/search", http.Header{}, func(a sample) string { return fmt.Sprintf(`{"query":{"text":%s},"pageSize":5}`, quoted(a.Text)) }),
		"tags":    postTo(s.node.API, "/explore", http.Header{}, func(sample) string { return `{"resultType":{"facets":[{"field":"tags","limit":100}]}}` }),
		"catalog": getFrom(s.node.API, func(sample) string { return "/.well-known/ard.json" }),
	}}
}
