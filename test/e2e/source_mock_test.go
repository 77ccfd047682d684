package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A mockRoute is how a mock agent answers one path, or any other for "*".
type mockRoute struct {
	// Answers come in turn. The last repeats, unless they cycle.
	Answers []mockAnswer
	Cycle   bool
	// Requires has the headers without which it answers 401.
	Requires map[string]string
}

type mockAnswer struct {
	Status  int
	Headers map[string]string
	Body    json.RawMessage
	Delay   float64 // in seconds
}

// A mockAgent serves routes, and counts its answers.
type mockAgent struct {
	*httptest.Server

	mu       sync.Mutex
	routes   map[string]mockRoute
	turns    map[string]int
	statuses map[int]int
	headers  []http.Header // of each request
}

func newMockAgent(t *testing.T, routes map[string]mockRoute) *mockAgent {
	m := new(mockAgent)
	m.serve(routes)
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// cardRoutes has the well-known path give these answers.
func cardRoutes(answers ...mockAnswer) map[string]mockRoute {
	return map[string]mockRoute{"/.well-known/agent-card.json": {Answers: answers}}
}

func (m *mockAgent) serve(routes map[string]mockRoute) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.routes, m.turns, m.statuses = routes, map[string]int{}, map[int]int{}
}

func (m *mockAgent) next(req *http.Request) (answer mockAnswer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.headers = append(m.headers, req.Header.Clone())
	defer func() { m.statuses[answer.Status]++ }()
	path := req.URL.Path
	if _, ok := m.routes[path]; !ok {
		path = "*"
	}
	route, ok := m.routes[path]
	if !ok {
		return mockAnswer{Status: http.StatusNotFound}
	}
	for name, value := range route.Requires {
		if req.Header.Get(name) != value {
			return mockAnswer{Status: http.StatusUnauthorized}
		}
	}
	answer = route.Answers[min(m.turns[path], len(route.Answers)-1)]
	if route.Cycle {
		answer = route.Answers[m.turns[path]%len(route.Answers)]
	}
	m.turns[path]++
	if tag := answer.Headers["ETag"]; tag != "" && tag == req.Header.Get("If-None-Match") {
		return mockAnswer{Status: http.StatusNotModified, Headers: answer.Headers}
	}
	answer.Status = cmp.Or(answer.Status, http.StatusOK)
	return answer
}

func (m *mockAgent) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	answer := m.next(req)
	select {
	case <-time.After(time.Duration(answer.Delay * float64(time.Second))):
	case <-req.Context().Done():
		return
	}
	w.Header().Set("Content-Type", "application/json")
	for name, value := range answer.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body)
}

// answered counts the answers with a status since the routes were set.
func (m *mockAgent) answered(status int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.statuses[status]
}

// saw reports whether any request had text in a header.
func (m *mockAgent) saw(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(fmt.Sprint(m.headers), text)
}

// awaitAnswers waits until the agent has answered with a status so many times.
func (m *mockAgent) awaitAnswers(t *testing.T, status, times int) {
	t.Helper()
	eventually(t, func() error {
		if got := m.answered(status); got < times {
			return fmt.Errorf("%d answers of %d, want %d", got, status, times)
		}
		return nil
	})
}

// followSources starts a node, in "payments", with a --card for each source.
func followSources(t *testing.T, sources ...string) *Node {
	t.Helper()
	spec := Spec{Name: "sidecar", Namespace: "payments"}
	for _, source := range sources {
		spec.Flags = append(spec.Flags, "--card", source)
	}
	return start(t, newFleet(t, "acme"), spec)
}

// runOffline runs a command that needs no node, and returns all that it prints.
func runOffline(t *testing.T, args ...string) (string, error) {
	t.Helper()
	binary, err := build()
	check(t, err)
	printed, err := binary.command(t.Context(), nil, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", args[0], err, printed)
	}
	return string(printed), err
}

// awaitSourceProblem waits until a source's error has text, and returns all of the status.
func awaitSourceProblem(t *testing.T, n *Node, text string) (shown string) {
	t.Helper()
	eventually(t, func() error {
		status, err := n.Status(t.Context())
		if err != nil {
			return err
		}
		shown = status.String()
		for _, source := range status.GetSources() {
			if strings.Contains(source.GetError(), text) {
				return nil
			}
		}
		return fmt.Errorf("no source's error has %q: %s", text, shown)
	})
	return shown
}

func awaitOneUp(t *testing.T, n *Node, query string) (agent Agent) {
	t.Helper()
	eventually(t, func() error {
		agents, err := n.Find(t.Context(), query)
		if err != nil || len(agents) != 1 || agents[0].Status != "up" {
			return fmt.Errorf("want one agent that is up: %w", are(agents, err, "one"))
		}
		agent = agents[0]
		return nil
	})
	return agent
}

func sourceFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
