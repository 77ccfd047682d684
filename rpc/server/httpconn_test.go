package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/rpc/server"
)

// A read of a pipe returns what one write sent.
func TestSmallPageOfAnySizeIsSentInOneWrite(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	listener := &pipeListener{conns: make(chan net.Conn)}
	serveAgain(t, n, listener, (*server.Server).Serve)
	client, server := net.Pipe()
	defer client.Close()
	listener.conns <- server

	write := make([]byte, 128<<10)
	for _, size := range []int{0, 2900, 3000, 3100, 3200, 3300, 3400, 20_000, 60_000} {
		apiOf(t, n).publish(fmt.Appendf(nil, `{"name":"a","url":"https://a.example/","description":%q}`, strings.Repeat("x", size)))
		_, err := io.WriteString(client, "GET /v1/agents HTTP/1.1\r\nHost: localhost\r\n"+bearer(n.Tokens.Read)+"\r\n\r\n")
		must(t, err)
		length, err := client.Read(write)
		must(t, err)
		response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(string(write[:length]))), nil)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		must(t, err)
		if got := (answer{t, response.StatusCode, response.Header, string(body)}).page().names(); got != "a" {
			t.Errorf("with %d bytes of text, got %q", size, got)
		}
	}
}
