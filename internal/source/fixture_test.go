package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// fileDelay is how soon any change of a file must show.
const fileDelay = 500 * time.Millisecond

func card(name string) string { return cardAt(name, "1") }

func cardAt(name, version string) string {
	return fmt.Sprintf(`{"name":%q,"version":%q,"url":"https://agent.example/a2a"}`, name, version)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q:\n%v", part, err)
		}
	}
}

// A rig is a Set with a node that records its declarations.
type rig struct {
	*Set
	t     *testing.T
	agent *http.Server

	mu       sync.Mutex
	declared []Declaration
	taken    string // a name that the node refuses
	log      bytes.Buffer
}

func newRig(t *testing.T, specs ...Spec) *rig {
	r := &rig{t: t}
	r.Set = New(Config{Specs: specs, Declare: r.declare, Log: slog.New(slog.NewTextHandler(r, nil))})
	return r
}

func (r *rig) declare(d Declaration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, card := range d.Cards {
		if card.Name() == r.taken {
			return errors.New("the name is taken")
		}
	}
	r.declared = append(r.declared, d)
	return nil
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) refuse(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken = name
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) declarations() []Declaration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.declared)
}

// start loads and runs the set. It needs a synctest bubble.
func (r *rig) start() *rig {
	r.t.Helper()
	check(r.t, r.Load(r.t.Context()))
	done := make(chan error)
	go func() { done <- r.Run(r.t.Context()) }()
	r.t.Cleanup(func() { check(r.t, <-done) })
	return r
}

// advance moves the bubble's clock, and lets all that falls due finish.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// want checks every declaration since the last call, each as "up a@1 b@2".
func (r *rig) want(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, d := range r.declared {
		line := map[bool]string{true: "up", false: "down"}[d.Healthy && len(d.Untrusted) == 0]
		for _, card := range d.Cards {
			at, _ := locate(card.Original(), "version")
			line += " " + card.Name() + "@" + strings.Trim(string(card.Original()[at.start:at.end]), `"`)
		}
		got = append(got, line)
	}
	r.declared = nil
	if !slices.Equal(got, want) {
		r.t.Fatalf("declared %q, want %q\n%s", got, want, &r.log)
	}
}

func (r *rig) err() error { return r.States()[0].Err }

// A site serves fixed bodies by path.
type site struct {
	mu    sync.Mutex
	pages map[string]string
}

// Bodies that stand for a way to fail.
const (
	failing = "(503)"
	hanging = "(no answer)"
)

func (s *site) set(path, body string) *site {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pages == nil {
		s.pages = make(map[string]string)
	}
	s.pages[path] = body
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	body, ok := s.pages[req.URL.Path]
	s.mu.Unlock()
	switch {
	case !ok:
		http.NotFound(w, req)
	case body == failing:
		w.WriteHeader(http.StatusServiceUnavailable)
	case body == hanging:
		<-req.Context().Done()
	default:
		fmt.Fprint(w, body)
	}
}

// A pipeListener accepts connections in memory, so that a bubble's clock can move.
type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, errors.New("connection refused")
	}
}

func (l *pipeListener) Close() error {
	close(l.closed)
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// on has h answer for every host, until the test ends or r.agent is closed.
func (r *rig) on(h http.Handler) *rig {
	listener := &pipeListener{make(chan net.Conn), make(chan struct{})}
	r.agent = &http.Server{Handler: h}
	go func() { _ = r.agent.Serve(listener) }()
	r.t.Cleanup(func() { _ = r.agent.Close() })
	for _, s := range r.sources {
		s.spec.Fetch.Dial = listener.dial
	}
	return r
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}
