package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// nginxConfig moves nginx's files and socket into one folder. Of what bears on
// proxying, it sets only proxy_pass.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server { listen unix:%s; location / { proxy_pass http://%s; } }
}`

// behindNginx returns a function that makes requests of the node through a default nginx.
func behindNginx(t *testing.T, n *Node) func(method, target, body string, headers ...string) *http.Response {
	t.Helper()
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skipf("this test needs nginx: %v", err)
	}
	dir, err := os.MkdirTemp("", "nginx") // The path of t.TempDir can be too long for a socket.
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, socket, n.API), 0o600))
	nginx := Command(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	check(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() }) // The end of the test kills it.

	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	eventually(t, func() error {
		conn, err := dial(t.Context(), "", "")
		if err == nil {
			conn.Close()
		}
		return err
	})
	client := &http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: patience * 3 / 4}
	return func(method, target, body string, headers ...string) *http.Response {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://localhost"+target, strings.NewReader(body))
		check(t, err)
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			request.Header.Set(name, value)
		}
		response, err := client.Do(request)
		check(t, err)
		return response
	}
}

func TestWatchDeliversThroughADefaultNginx(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	watch := behindNginx(t, n)(http.MethodGet, "/v1/watch", "")
	defer watch.Body.Close()
	lines := bufio.NewScanner(watch.Body)
	expect := func(prefix string) {
		t.Helper()
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), prefix) {
				return
			}
		}
		t.Fatalf("the watch ended before %q: %v", prefix, lines.Err())
	}
	expect("event: synced")
	publish(t, n, card("Scorer", "1.0.0"))
	expect(`data: {"id":"payments/scorer"`)
	if !testing.Short() {
		expect(": heartbeat") // within the client's timeout, which is shorter than nginx's 60 s
	}
	check(t, n.Stop())
	expect("event: error")
}

func TestMCPStreamDeliversThroughADefaultNginx(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	const listen = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},
		"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	stream := behindNginx(t, n)(http.MethodPost, "/mcp", listen, "Content-Type: application/json",
		"Accept: application/json, text/event-stream", "MCP-Protocol-Version: 2026-07-28", "Mcp-Method: subscriptions/listen")
	defer stream.Body.Close()
	events, err := io.ReadAll(stream.Body)
	check(t, err)
	check(t, mentions(string(events), "notifications/subscriptions/acknowledged"))
}

// nginx asks in HTTP/1.0, where the end of the connection is the end of the answer.
func TestAnswerThatBreaksOffIsAnErrorInHTTP10(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	for i := range 12 {
		publish(t, n, bulky(fmt.Sprint("Agent ", i), "1.0.0", 900<<10))
	}
	ask := func() net.Conn {
		conn, err := net.Dial("tcp", n.API)
		check(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, "GET /.well-known/ard.json HTTP/1.0\r\n\r\n")
		check(t, err)
		_, err = conn.Read(make([]byte, 1))
		check(t, err)
		return conn
	}
	if whole, err := io.ReadAll(ask()); err != nil || !strings.HasSuffix(string(whole), "]}") {
		t.Fatalf("the whole catalog ended after %d bytes, with %v", len(whole), err)
	}
	interrupted := ask()
	n.Kill()
	if part, err := io.ReadAll(interrupted); err == nil {
		t.Errorf("the catalog ended after %d bytes, with no error", len(part))
	}
}
