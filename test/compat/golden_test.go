package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

var record = flag.Bool("record", false, "write testdata/http from the release's answers")

// A golden compares HTTP answers with those that the release gave, which one file
// in testdata/http holds by name.
type golden struct {
	*fleet
	recording bool
	want      map[string]any
	got       map[string]any
	names     []string // pairs of a value of this run and its placeholder
}

// withGolden runs a scenario on both binaries. With -record, only the release writes the file.
func withGolden(t *testing.T, file string, scenario func(*testing.T, *golden)) {
	path := filepath.Join("testdata", "http", file+".json")
	onBothBinaries(t, func(t *testing.T, binary e2e.Binary) {
		g := &golden{fleet: emptyFleet(t, binary), got: make(map[string]any)}
		if g.recording = *record && binary == releaseBinary(t); !g.recording {
			g.want = parse[map[string]any](t, read(t, path))
		}
		scenario(t, g)
		if g.recording {
			g.write(path)
		} else if got, want := slices.Sorted(maps.Keys(g.got)), slices.Sorted(maps.Keys(g.want)); !slices.Equal(got, want) {
			t.Errorf("the test compared %q, and %s holds %q", got, path, want)
		}
	})
}

func (g *golden) write(path string) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	check(g.t, encoder.Encode(g.got))
	check(g.t, os.WriteFile(path, text.Bytes(), 0o644))
}

// name has a value of this run compared as a placeholder.
func (g *golden) name(value, placeholder string) {
	g.names = append(g.names, value, "<"+placeholder+">")
}

// start runs a node, and names its id and addresses.
func (g *golden) start(name, credential, region string, flags ...string) *e2e.Node {
	g.t.Helper()
	n := g.fleet.start(e2e.Spec{Name: name, Namespace: credential, Flags: append(flags, "--region", region)})
	awaitAnswer(g.t, n, "/v1/status", "{}")
	g.name(nodeID(g.t, n), "id of "+name)
	g.name(n.API, "API of "+name)
	g.name(n.Peer, "address of "+name)
	return n
}

// compare fails the test unless value has all that the release's had.
func (g *golden) compare(name string, value any) {
	g.t.Helper()
	g.got[name] = masked("", value, strings.NewReplacer(g.names...))
	if !g.recording {
		if err := contains(name, g.got[name], g.want[name]); err != nil {
			g.t.Error(err)
		}
	}
}

// A request is sent to a node's API.
type request struct {
	// line is the method and the path, as in "GET /v1/status".
	line, body string
	// token is the name of a file in the node's data folder.
	token  string
	header map[string]string
}

// get compares the answers to some GETs, each under its path.
func (g *golden) get(n *e2e.Node, paths ...string) {
	g.t.Helper()
	for _, path := range paths {
		g.exchange(n.Name+": GET "+path, n, request{line: "GET " + path})
	}
}

// exchange compares the answer to a request, and returns its body.
func (g *golden) exchange(name string, n *e2e.Node, r request) []byte {
	g.t.Helper()
	answer, body := g.ask(n, r)
	g.compare(name, answer)
	return body
}

// ask returns an answer in the form that the files hold, and its body.
func (g *golden) ask(n *e2e.Node, r request) (answer map[string]any, body []byte) {
	g.t.Helper()
	response := g.send(n, r)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(g.t, err)
	answer = describe(response)
	switch kind := response.Header.Get("Content-Type"); {
	case strings.Contains(kind, "jsonl"):
		answer["lines"] = parseLines(g.t, body)
	case strings.Contains(kind, "json") && len(body) > 0:
		answer["json"] = parse[any](g.t, body)
	}
	return answer, body
}

func describe(response *http.Response) map[string]any {
	answer := map[string]any{"code": float64(response.StatusCode)}
	for _, name := range []string{"Content-Type", "Cache-Control", "Allow", "WWW-Authenticate"} {
		if value := response.Header.Get(name); value != "" {
			answer[name] = value
		}
	}
	return answer
}

func (g *golden) send(n *e2e.Node, r request) *http.Response {
	g.t.Helper()
	method, path, _ := strings.Cut(r.line, " ")
	request, err := http.NewRequestWithContext(g.t.Context(), method, "http://"+n.API+path, strings.NewReader(r.body))
	check(g.t, err)
	for name, value := range r.header {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(r.header["Host"], request.Host)
	if r.token != "" {
		token := bytes.TrimSpace(read(g.t, filepath.Join(n.DataDir, r.token)))
		request.Header.Set("Authorization", "Bearer "+string(token))
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	check(g.t, err)
	return response
}

func (g *golden) publishing(query, card string) request {
	return request{line: "POST /v1/agents" + query, body: string(read(g.t, cardPath(card))), token: "api-token"}
}
