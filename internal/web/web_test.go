package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/record"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/ledger/history"
)

func get(t *testing.T, n *nodetest.Node, path, token string) (code int, header http.Header, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+n.API+path, nil)
	must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, response.Header, string(data)
}

func TestFilesAreServedUnderAStrictPolicy(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	for path, kind := range map[string]string{"/": "text/html", "/page/main.js": "text/javascript", "/page/base.css": "text/css", "/page/icon.svg": "image/svg+xml"} {
		code, header, _ := get(t, n, path, "")
		policy := header.Get("Content-Security-Policy")
		if code != http.StatusOK || !strings.HasPrefix(header.Get("Content-Type"), kind) || !strings.HasPrefix(policy, "default-src 'none'") ||
			!strings.Contains(policy, "require-trusted-types-for 'script'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: got %d %v", path, code, header)
		}
	}
	for _, path := range []string{"/page/", "/page/none.js", "/page/..%2fweb.go", "/index.html"} {
		if code, _, _ := get(t, n, path, ""); code != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", path, code)
		}
	}
}

func TestThePageAsksForAllItsScriptsAtOnce(t *testing.T) {
	_, _, page := get(t, nodetest.NewFleet(t).Start("payments"), "/", "")
	scripts, err := filepath.Glob("page/*.js")
	must(t, err)
	for _, script := range scripts {
		if !strings.Contains(page, `="`+filepath.ToSlash(script)+`"`) {
			t.Errorf("index.html does not preload %s", script)
		}
	}
	if named := strings.Count(page, `.js"`); named != len(scripts) {
		t.Errorf("index.html names %d scripts, and there are %d", named, len(scripts))
	}
}

// A farListener makes callers on loopback look as if they were on another machine.
type farListener struct{ net.Listener }

func (l farListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return farConn{conn}, nil
}

type farConn struct{ net.Conn }

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestFromAfarOnlyThePagesFilesNeedNoToken(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	n := nodetest.NewFleet(t).Start("payments", func(cfg *node.Config) { cfg.API = farListener{listener} })
	for path, want := range map[string]int{"/": http.StatusOK, "/page/main.js": http.StatusOK, "/v1/status": http.StatusUnauthorized, "/v1/namespaces": http.StatusUnauthorized} {
		if code, _, body := get(t, n, path, ""); code != want {
			t.Errorf("%s with no token: got %d %s", path, code, body)
		}
		if code, _, _ := get(t, n, path, n.Tokens.Read); code != http.StatusOK {
			t.Errorf("%s with the read token: got %d", path, code)
		}
	}
}

func TestAgentsHistoryGivesItsLatestEventsNewestFirst(t *testing.T) {
	const path, versions = "/v1/agents/payments/fraud-scorer/history", 22
	fleet := nodetest.NewFleet(t)
	n := fleet.StartVoter("payments")
	if code, _, body := get(t, n, path, ""); code != http.StatusConflict {
		t.Errorf("with no ledger: got %d %s, want 409", code, body)
	}
	fleet.Found(n)
	if _, _, body := get(t, n, path, ""); body != `{"events":[],"total":0}`+"\n" {
		t.Errorf("with no entry: got %s", body)
	}
	var latest struct {
		Events []history.Event
		Total  int
	}
	for i := 1; i <= versions; i++ {
		cards, err := agentcard.ReadAll(fmt.Appendf(nil, `{"name":"Fraud Scorer","version":"%d.0.0","url":"https://fraud.acme.example/a2a"}`, i))
		must(t, err)
		_, err = n.Publish(cards, 0, record.Weight{})
		must(t, err)
		nodetest.Eventually(t, "the version is recorded", func() bool {
			_, _, body := get(t, n, path, "")
			must(t, json.Unmarshal([]byte(body), &latest))
			return latest.Total == i
		})
	}
	if e := latest.Events; len(e) != 20 || e[0].Instance.Version != "22.0.0" || e[19].Instance.Version != "3.0.0" || len(e[19].Instance.Changes) != 1 {
		t.Errorf("got %+v, want versions 22 down to 3, each with its change", e)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
