package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/rpc"
)

// A describedAPI holds a node's answers to the OpenAPI document that it serves.
type describedAPI struct {
	t       *testing.T
	node    *Node
	paths   map[string]map[string]describedRoute
	schemas *jsonschema.Compiler
	// answered has each route, as "GET /v1/peers", of which an answer was checked.
	answered map[string]bool
}

type describedRoute struct {
	Parameters []struct{ Name, In string }
	Responses  map[string]struct{ Content map[string]json.RawMessage }
}

func describeAPI(t *testing.T, n *Node) *describedAPI {
	text, err := n.Get(t.Context(), "/openapi.json")
	check(t, err)
	var document struct {
		Paths map[string]map[string]describedRoute
	}
	check(t, json.Unmarshal(text, &document))
	tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(t, err)
	forbidUndescribedMembers(tree)
	schemas := jsonschema.NewCompiler()
	schemas.AssertFormat()
	check(t, schemas.AddResource("openapi.json", tree))
	return &describedAPI{t, n, document.Paths, schemas, make(map[string]bool)}
}

// forbidUndescribedMembers is for the test alone: clients must let answers grow.
func forbidUndescribedMembers(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			forbidUndescribedMembers(item)
		}
	case map[string]any:
		for _, member := range tree {
			forbidUndescribedMembers(member)
		}
		if (tree["type"] == "object" || tree["properties"] != nil) && tree["additionalProperties"] == nil {
			tree["additionalProperties"] = false
		}
	}
}

// target fills in a path's parameters, for the agent payments/scorer.
func (a *describedAPI) target(path string) string {
	return strings.NewReplacer("{namespace}", "payments", "{name}", "scorer", "{file}", "main.js", "{path}", ".well-known/agent.json").Replace(path)
}

func (a *describedAPI) send(method, target, body string) *http.Response {
	a.t.Helper()
	token, err := os.ReadFile(a.node.tokenFile())
	check(a.t, err)
	request, err := http.NewRequestWithContext(a.t.Context(), method, "http://"+a.node.API+target, strings.NewReader(body))
	check(a.t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	check(a.t, err)
	return response
}

// expect makes a request such as "GET /v1/agents/{namespace}/{name}?q=a", and checks its body and its answer.
func (a *describedAPI) expect(status int, line, body string) []byte {
	a.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	path, _, _ := strings.Cut(target, "?")
	return a.expectAt(status, method, path, a.target(target), body)
}

func (a *describedAPI) expectAt(status int, method, path, target, body string) []byte {
	a.t.Helper()
	response := a.send(method, target, body)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(a.t, err)
	if response.StatusCode != status {
		a.t.Fatalf("%s %s: got %s %.300s, want %d", method, target, response.Status, answer, status)
	}
	if body != "" {
		a.validate([]byte(body), path, strings.ToLower(method), "requestBody", "content", "application/json")
	}
	switch at := a.schemaOf(method, path, response); at[len(at)-1] {
	case "application/json":
		a.validate(answer, at...)
	case "application/jsonl":
		for line := range bytes.Lines(answer) {
			a.validate(line, at...)
		}
	}
	return answer
}

// schemaOf returns where, under "paths", the document describes an answer.
func (a *describedAPI) schemaOf(method, path string, response *http.Response) []string {
	a.t.Helper()
	a.answered[method+" "+path] = true
	responses, status := a.paths[path][strings.ToLower(method)].Responses, "default"
	if response.StatusCode == http.StatusOK {
		status = "200"
	}
	mediaType, _, err := mime.ParseMediaType(response.Header.Get("Content-Type"))
	check(a.t, err)
	for _, described := range []string{mediaType, "*/*"} {
		if responses[status].Content[described] != nil {
			return []string{path, strings.ToLower(method), "responses", status, "content", described}
		}
	}
	a.t.Fatalf("the document lacks the answer %s in %s to %s %s", response.Status, mediaType, method, path)
	return nil
}

func (a *describedAPI) validate(text []byte, at ...string) {
	a.t.Helper()
	pointer := "openapi.json#/paths/"
	for _, step := range at {
		pointer += url.PathEscape(strings.ReplaceAll(step, "/", "~1")) + "/"
	}
	schema, err := a.schemas.Compile(pointer + "schema")
	check(a.t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(a.t, err)
	if err := schema.Validate(value); err != nil {
		a.t.Errorf("%s: %v\nin %.500s", at, err, text)
	}
}

// watch opens a watch, and returns a function that checks events up to one of a name.
func (a *describedAPI) watch() (awaitEvent func(name string)) {
	response := a.send(http.MethodGet, "/v1/watch", "")
	a.t.Cleanup(func() { response.Body.Close() })
	at, lines := a.schemaOf(http.MethodGet, "/v1/watch", response), bufio.NewScanner(response.Body)
	return func(name string) {
		a.t.Helper()
		for lines.Scan() {
			if event, ok := strings.CutPrefix(lines.Text(), "event: "); ok && lines.Scan() {
				a.validate(fmt.Appendf(nil, `{"event":%q,"data":%s}`, event, strings.TrimPrefix(lines.Text(), "data: ")), at...)
				if event == name {
					return
				}
			}
		}
		a.t.Fatalf("the watch ended before the event %s: %v", name, lines.Err())
	}
}

func TestOpenAPIHasEveryRouteWithTheParametersThatTheNodeTakes(t *testing.T) {
	t.Parallel()
	a := describeAPI(t, start(t, newFleet(t, "acme"), Spec{Name: "node", Namespace: "payments"}))
	for op := range rpc.Operations() {
		for _, pattern := range op.Paths {
			path := strings.NewReplacer("{$}", "", "...", "").Replace(pattern)
			if _, ok := a.paths[path][strings.ToLower(op.Method)]; !ok && (op.Method != "" || a.paths[path] == nil) {
				t.Errorf("the document lacks %s %s: run scripts/generate", op.Method, path)
			}
		}
	}

	takes := regexp.MustCompile(`this request takes ([\w, ]+)`)
	for path, routes := range a.paths {
		if !strings.HasPrefix(path, "/v1/") {
			continue
		}
		for method, route := range routes {
			method = strings.ToUpper(method)
			var described []string
			for _, p := range route.Parameters {
				if p.In == "query" {
					described = append(described, p.Name)
					// A parameter that no parser reads would get 500.
					a.expect(400, method+" "+path+"?"+p.Name+"=up&unheardOf=1", "")
				}
			}
			if len(described) == 0 {
				described = []string{"none"}
			}
			answer := a.expect(400, method+" "+path+"?unheardOf=1", "")
			if taken := takes.FindSubmatch(answer); taken == nil || string(taken[1]) != strings.Join(described, ", ") {
				t.Errorf("the document gives %s %s the parameters %q, and the node says %s", method, path, described, answer)
			}
		}
	}
}

func TestEveryRouteAnswersAsOpenAPIDescribes(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	voters := foundLedger(t, f)
	a := describeAPI(t, start(t, f, Spec{Name: "node", Namespace: "payments", Join: voters, Flags: []string{"--card", cardFile(t, card("Filed", "1.0.0"))}}))
	awaitFound(t, a.node, "", "payments/filed 1.0.0 up")
	awaitEvent := a.watch()
	awaitEvent("synced")
	a.expect(200, "POST /v1/agents?ttl=1h&weight=5", string(card("Scorer", "1.0.0")))
	a.awaitHistory(1)
	a.expect(200, "POST /v1/agents", "["+string(card("Scorer", "1.1.0"))+"]")
	a.awaitHistory(2)

	a.checkGovernance(f)
	a.checkReads()
	a.expect(200, "POST /v1/drain?agent=payments/scorer", "")
	a.expect(200, "GET /v1/agents/{namespace}/{name}/rollout?everywhere=true&version=2", "")
	a.expect(200, "POST /v1/prune", "")
	a.expect(200, "DELETE /v1/agents/{namespace}/{name}", "")
	awaitEvent("delete")
	a.expect(404, "GET /v1/agents/{namespace}/{name}", "")
	if answer := a.expect(200, "GET /v1/agents?q=scorer", ""); !bytes.Contains(answer, []byte(`"departed"`)) {
		t.Errorf("no agent has departed in %s", answer)
	}
	change := filepath.Join(t.TempDir(), "partner.json")
	_, err := f.offline(t, "partner", "add", "globex", "--root", newFleet(t, "globex").Folder(), "--export", "payments/*", "--out", change)
	check(t, err)
	partner, err := os.ReadFile(change)
	check(t, err)
	a.expect(200, "POST /v1/partners", string(partner))
	a.expect(200, "GET /v1/partners", "")
	govern(t, f, a.node, "root", "rotate")
	rotation, err := os.ReadFile(filepath.Join(f.Folder(), "roots", "2-with-0-retired.json"))
	check(t, err)
	a.expect(200, "POST /v1/root", string(rotation))
	check(t, a.node.Stop())
	awaitEvent("error")

	for path, routes := range a.paths {
		for method := range routes {
			isForwarded := strings.HasPrefix(path, "/call/") && method != "get" // The agent words those answers.
			if route := strings.ToUpper(method) + " " + path; !a.answered[route] && !isForwarded {
				t.Errorf("no answer of %s was checked", route)
			}
		}
	}
}

func (a *describedAPI) awaitHistory(events int) {
	eventually(a.t, func() error {
		answer, err := a.node.Get(a.t.Context(), "/v1/agents/payments/scorer/history")
		if err == nil && !bytes.Contains(answer, fmt.Appendf(nil, `"total":%d`, events)) {
			err = fmt.Errorf("the history is %s", answer)
		}
		return err
	})
}

func (a *describedAPI) checkReads() {
	var page struct{ Agents []Agent }
	check(a.t, json.Unmarshal(a.expect(200, "GET /v1/agents?q=scorer", ""), &page))
	hash := filepath.Base(page.Agents[0].CardURL)
	for _, path := range slices.Sorted(maps.Keys(a.paths)) {
		if _, ok := a.paths[path]["get"]; ok && path != "/v1/watch" {
			a.expectAt(200, http.MethodGet, path, strings.Replace(a.target(path), "{hash}", hash, 1), "")
		}
	}
	a.expect(200, "GET /v1/agents/{namespace}/{name}?tag=fraud", "")
	a.expect(200, "POST /v1/query", `{"query":{"skills":{"tags":["fraud"]}},"limit":1}`)
	a.expect(200, "POST /search", `{"query":{"text":"scorer"}}`)
	a.expect(200, "POST /explore", `{"resultType":{"facets":[{"field":"tags"}]}}`)
	a.expect(200, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
}

func (a *describedAPI) checkGovernance(f *Fleet) {
	a.expect(200, "POST /v1/policy/preview", `{"rules":{"block":[{"agent":"payments/filed"}]}}`)
	govern(a.t, f, a.node, "policy", "apply", cardFile(a.t, []byte("block: [{agent: payments/filed}]\n")))

	// A charter or a policy may be sent again.
	charter, rules := a.awaitCharterAndRules()
	a.expect(200, "POST /v1/ledger", `{"charter":`+protojson.Format(charter)+`}`)
	a.expect(200, "POST /v1/policy", `{"rules":`+protojson.Format(rules)+`}`)

	a.expect(200, "POST /v1/revocations/preview", `{"namespace":"payments"}`)
	file := filepath.Join(a.t.TempDir(), "revocation.json")
	issueAnother(a.t, f, "retired")
	_, err := f.binary.Run(a.t.Context(), "revoke", "--namespace", "retired", "--fleet", f.Folder(), "--out", file)
	check(a.t, err)
	revocation, err := os.ReadFile(file)
	check(a.t, err)
	a.expect(200, "POST /v1/revocations", string(revocation))
}

// awaitCharterAndRules reads from the history what the root has signed.
func (a *describedAPI) awaitCharterAndRules() (charter, rules *peerv1.SignedRecord) {
	eventually(a.t, func() error {
		history, err := a.node.Get(a.t.Context(), "/v1/history")
		for line := range bytes.Lines(history) {
			entry, record := new(peerv1.Entry), new(peerv1.Record)
			check(a.t, protojson.Unmarshal(line, entry))
			check(a.t, proto.Unmarshal(entry.GetRecord().GetRecord(), record))
			if record.GetCharter() != nil {
				charter = entry.GetRecord()
			}
			if rules = record.GetPolicy().GetRules(); rules != nil {
				return nil
			}
		}
		return errors.Join(err, errors.New("the history has no policy"))
	})
	return charter, rules
}
