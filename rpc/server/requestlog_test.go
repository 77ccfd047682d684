package server_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/metadata"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

const (
	trace       = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent = "00-" + trace + "-00f067aa0ba902b7-01"
)

type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type logLine struct {
	Level, Msg, Operation, Face, Outcome string
	RequestID                            string   `json:"request_id"`
	TraceID                              string   `json:"trace_id"`
	Duration                             *float64 `json:"duration_ms"`
	Suppressed                           int
}

func (b *logBook) requests(t testing.TB) (lines []logLine) {
	for text := range strings.Lines(b.String()) {
		var line logLine
		must(t, json.Unmarshal([]byte(text), &line))
		if line.Msg == "request" {
			lines = append(lines, line)
		}
	}
	return lines
}

func startLogged(t testing.TB, level slog.Level) (api, *logBook) {
	book := new(logBook)
	return apiOf(t, nodetest.NewFleet(t).Start("payments", func(cfg *node.Config) {
		cfg.Log = slog.New(slog.NewJSONHandler(book, &slog.HandlerOptions{Level: level}))
	})), book
}

func TestWritesAndDenialsAreLoggedAlikeOnBothTransportsAndReadsAreNot(t *testing.T) {
	a, book := startLogged(t, slog.LevelInfo)
	a.get("/v1/agents").ok()
	a.get("/v1/agents?typo=1")
	ids := []string{"traceparent: " + traceparent, "X-Request-Id: deploy-1"}
	a.call("POST /v1/agents", scorer, append(ids, bearer(a.tokens.API))...).ok()
	a.call("POST /v1/agents", scorer, ids...)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", traceparent, "x-request-id", "deploy-1")
	_, err := a.discovery().Publish(withToken(ctx, a.tokens.API), cardsRequest(scorer))
	must(t, err)
	_, _ = a.discovery().Publish(ctx, cardsRequest(scorer))

	var got []string
	for _, line := range book.requests(t) {
		got = append(got, line.Level+" "+line.Face+" "+line.Outcome)
		if line.Operation != "Publish" || line.RequestID != "deploy-1" || line.TraceID != trace || line.Duration == nil {
			t.Errorf("got %+v", line)
		}
	}
	if want := "INFO http ok, WARN http denied, INFO grpc ok, WARN grpc denied"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestLogHoldsNothingThatACallerAsked(t *testing.T) {
	const secret = "hush"
	a, book := startLogged(t, slog.LevelDebug)
	for _, target := range []string{"/v1/agents?q=hush", "/v1/agents?hush=1", "/v1/watch?version=hush", "/v1/agents/hush/hush", "/hush"} {
		a.get(target, "X-Request-Id: hush\" x=", "traceparent: hush")
	}
	a.get("/v1/agents", "Origin: https://hush.example")
	a.call("hush /v1/agents", "")
	a.call("POST /v1/agents", scorer, bearer(secret))
	a.call("POST /v1/query", `{"hush":1}`, bearer(a.tokens.Read))
	a.call("POST /search", `{"query":{"text":"hush"}}`)
	a.call("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"hush"}`, "Content-Type: application/json", "Accept: application/json, text/event-stream")
	a.write("POST /v1/agents?ttl=hush", scorer).refused(http.StatusBadRequest, secret)
	_, err := a.discovery().Find(withToken(t.Context(), secret), &a2anodev1.FindRequest{Query: &a2anodev1.Query{Version: secret}})
	if err == nil || !strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want a refusal that quotes the query", err)
	}
	_ = a.dial().Invoke(t.Context(), "/hush/hush", new(a2anodev1.GetRequest), new(a2anodev1.GetResponse))

	nodetest.Eventually(t, "every call is logged", func() bool { return len(book.requests(t)) == 14 })
	for _, text := range []string{secret, a.tokens.API, a.tokens.Read, "PRIVATE KEY"} {
		if strings.Contains(book.String(), text) {
			t.Errorf("the log holds %q:\n%s", text, book)
		}
	}
}

func TestFloodOfRefusalsIsCountedInFewLines(t *testing.T) {
	a, book := startLogged(t, slog.LevelInfo)
	sent := 0
	nodetest.Eventually(t, "a line counts those left out", func() bool {
		a.call("POST /v1/agents", scorer)
		sent++
		return strings.Contains(book.String(), "suppressed")
	})
	told := 0
	for _, line := range book.requests(t) {
		told += 1 + line.Suppressed
	}
	if told != sent {
		t.Errorf("the log accounts for %d refusals of %d", told, sent)
	}
}
