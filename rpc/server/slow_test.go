package server_test

import (
	"bufio"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/rpc/server"
)

const preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

// A pipeListener has connections with no buffer, whose deadlines follow fake time.
type pipeListener struct {
	conns chan net.Conn
	once  sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.conns) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }

// sendSlowly opens a connection to a new server, and sends it a byte at a time.
func sendSlowly(t *testing.T, n *nodetest.Node, text string) (conn net.Conn, stop func()) {
	listener := &pipeListener{conns: make(chan net.Conn)}
	_, stop = serveAgain(t, n, listener, (*server.Server).Serve)
	client, server := net.Pipe()
	t.Cleanup(func() { client.Close() })
	listener.conns <- server
	for i := range len(text) {
		_, err := client.Write([]byte{text[i]})
		must(t, err)
	}
	return client, stop
}

func TestClientThatStallsIsDropped(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	headers := " HTTP/1.1\r\nHost: localhost\r\n" + bearer(n.Tokens.Read) + "\r\n"
	for name, test := range map[string]struct {
		sent  string
		after time.Duration
	}{
		"before a byte":        {"", 10 * time.Second},
		"within the preface":   {"PRI * HTTP/2.0", 10 * time.Second},
		"within the headers":   {"POST /v1/query" + headers, 10 * time.Second},
		"within the body":      {"POST /v1/query" + headers + "Content-Length: 2\r\n\r\n{", 30 * time.Second},
		"between its requests": {"GET /healthz" + headers + "\r\n", 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				conn, _ := sendSlowly(t, n, test.sent)
				_, err := io.ReadAll(conn)
				if got := time.Since(start); err != nil || got < test.after || got > test.after+time.Second {
					t.Errorf("dropped after %v (%v), want %v", got, err, test.after)
				}
			})
		})
	}
}

func TestClientThatDoesNotReadItsAnswerIsDropped(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	synctest.Test(t, func(t *testing.T) {
		conn, _ := sendSlowly(t, n, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		time.Sleep(31 * time.Second)
		if got, _ := io.ReadAll(conn); len(got) > 0 {
			t.Errorf("the answer was still waiting: %s", got)
		}
	})
}

func TestPrefaceIsRecognisedInPieces(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	synctest.Test(t, func(t *testing.T) {
		const settingsFrame = 4
		conn, _ := sendSlowly(t, n, preface)
		header, err := bufio.NewReader(conn).Peek(9)
		if err != nil || header[3] != settingsFrame {
			t.Errorf("got %q, %v, want HTTP/2 settings", header, err)
		}
	})
}

func TestClientThatStallsDoesNotHoldUpAShutdown(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	for _, sent := range []string{"PRI", preface, "GET /"} {
		synctest.Test(t, func(t *testing.T) {
			_, stop := sendSlowly(t, n, sent)
			synctest.Wait()
			start := time.Now()
			stop()
			if got := time.Since(start); got > time.Second {
				t.Errorf("after %q, stopping took %v", sent, got)
			}
		})
	}
}

func TestRequestWithNoHostGetsCardURLsOnTheNodesAddress(t *testing.T) {
	a := startAPI(t, []byte(scorer))
	conn, err := net.Dial("tcp", a.address)
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET /v1/agents HTTP/1.0\r\n\r\n")
	must(t, err)
	if got, _ := io.ReadAll(conn); !strings.Contains(string(got), `"cardUrl":"http://`+a.address+"/") {
		t.Errorf("got %s", got)
	}
}
