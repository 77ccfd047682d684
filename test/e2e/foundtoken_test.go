package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// runUnnamed runs a command that names no token, with these variables.
func runUnnamed(t *testing.T, n *Node, env []string, args ...string) ([]byte, error) {
	cmd := n.binary.command(t.Context(), n.prefix, args...)
	cmd.Env = append(append(cmd.Env, "XDG_STATE_HOME="+t.TempDir()), env...)
	return output(cmd)
}

func dataDirVariable(n *Node) []string { return []string{"A2A_NODE_DATA_DIR=" + n.DataDir} }

// A callLog is what a listener that is not the node has been sent.
type callLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *callLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *callLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// serveOtherGRPC is some other program's gRPC server, which logs its calls.
func serveOtherGRPC(t *testing.T, address string) (string, *callLog) {
	listener, err := net.Listen("tcp", address)
	check(t, err)
	calls := new(callLog)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		headers, _ := metadata.FromIncomingContext(stream.Context())
		fmt.Fprintln(calls, method, slices.Sorted(maps.Keys(headers)))
		return status.Error(codes.Unimplemented, "no such method")
	}))
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	t.Cleanup(server.Stop)
	return listener.Addr().String(), calls
}

// forwardPort passes every connection on to a node, and logs what callers send.
func forwardPort(t *testing.T, n *Node) (string, *callLog) {
	listener, err := net.Listen("tcp", freePort)
	check(t, err)
	context.AfterFunc(t.Context(), func() { listener.Close() })
	sent := new(callLog)
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go func() {
				defer caller.Close()
				if node, err := net.Dial("tcp", n.API); err == nil {
					defer node.Close()
					go io.Copy(caller, node) //nolint:errcheck // It ends with either connection.
					_, _ = io.Copy(node, io.TeeReader(caller, sent))
				}
			}()
		}
	}()
	return listener.Addr().String(), sent
}

func TestFoundTokenReachesNoOtherListener(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	file := cardFile(t, card("Scorer", "1.0.0"))
	try := func(address string, calls *callLog) {
		t.Helper()
		for _, args := range [][]string{
			{"find"}, {"status"}, {"watch"}, {"peers"}, {"get", "payments/scorer"}, {"publish", file}, {"withdraw", "payments/scorer"},
		} {
			if _, err := runUnnamed(t, n, dataDirVariable(n), append(args, "--api", address)...); err == nil {
				t.Errorf("%s succeeded", args[0])
			}
		}
		got := calls.String()
		if !strings.Contains(got, "/Find") || strings.Contains(got, "authorization") || strings.Contains(got, "/Publish") || strings.Contains(got, "/Withdraw") {
			t.Errorf("want the reads, and neither a token nor a write; got:\n%s", got)
		}
	}
	try(serveOtherGRPC(t, freePort))
	n.Kill()
	try(serveOtherGRPC(t, n.API))
}

func TestFoundTokenIsNotRelayedToItsNode(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments"})
	file := cardFile(t, card("Scorer", "1.0.0"))
	relay, sent := forwardPort(t, n)

	_, err := runUnnamed(t, n, dataDirVariable(n), "publish", file, "--api", relay)
	if err == nil || !strings.Contains(err.Error(), "--token-file") || strings.Contains(sent.String(), "Scorer") {
		t.Fatalf("a publish through a relay gave %v", err)
	}
	awaitFound(t, n, "")

	_, err = runUnnamed(t, n, nil, "publish", file, "--api", relay, "--token-file", n.tokenFile())
	check(t, err)
	found, err := runUnnamed(t, n, dataDirVariable(n), "find", "--api", relay)
	check(t, err)
	check(t, mentions(string(found), "payments/scorer"))
}

func TestEachNodeOfAMachineGetsItsOwnFoundToken(t *testing.T) {
	t.Parallel()
	f, state := newFleet(t, "acme"), t.TempDir()
	first := start(t, f, Spec{Name: "first", Namespace: "payments"})
	second := start(t, f, Spec{Name: "second", Namespace: "support"})
	third := start(t, f, Spec{Name: "third", Namespace: "ledger"})
	check(t, os.Symlink(second.DataDir, filepath.Join(state, "a2a-node")))
	env, file := append(dataDirVariable(first), "XDG_STATE_HOME="+state), cardFile(t, card("Scorer", "1.0.0"))

	for n, agent := range map[*Node]string{first: "payments/scorer", second: "support/scorer"} {
		_, err := runUnnamed(t, n, env, "publish", file, "--api", n.API)
		check(t, err)
		_, err = runUnnamed(t, n, env, "withdraw", agent, "--api", strings.Replace(n.API, "127.0.0.1", "localhost", 1))
		check(t, err)
	}
	_, err := runUnnamed(t, third, env, "publish", file, "--api", third.API)
	check(t, mentions(fmt.Sprint(err), "has another token"))
}

func TestFoundTokenReachesANodeThatListensOnEveryAddress(t *testing.T) {
	t.Parallel()
	ns := newNetns(t)
	n := start(t, newFleet(t, "acme"), Spec{Name: "alone", Namespace: "payments", Netns: ns, Flags: []string{"--api", "0.0.0.0:7421"}})
	file := cardFile(t, card("Scorer", "1.0.0"))
	for _, flags := range [][]string{nil, {"--api", "0.0.0.0:7421"}, {"--api", "localhost"}, {"--api", "127.0.0.2"}} {
		_, err := runUnnamed(t, n, dataDirVariable(n), append([]string{"publish", file}, flags...)...)
		check(t, err)
	}
}
