// Package nodetest runs real nodes on loopback ports, for tests.
package nodetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// patience is generous, since a test that passes never waits it out.
const patience = 30 * time.Second

// A Fleet issues credentials and starts nodes under one root.
type Fleet struct {
	*ca.Authority
	tb      testing.TB
	started int
}

// NewFleet makes a fleet named acme.
func NewFleet(tb testing.TB) *Fleet {
	tb.Helper()
	authority, err := ca.NewAuthority("acme", time.Now())
	must(tb, err)
	return &Fleet{Authority: authority, tb: tb}
}

// Credential issues a credential and returns its path.
func (f *Fleet) Credential(request ca.Request) string {
	f.tb.Helper()
	credential, err := f.Issue(request, time.Now())
	must(f.tb, err)
	path := filepath.Join(f.tb.TempDir(), request.Namespace+".pem")
	must(f.tb, credential.WriteFile(path))
	return path
}

// A Node is a running node. It is stopped when the test ends.
type Node struct {
	*node.Node
	// API and Peer are HOST:PORT.
	API, Peer, DataDir string
	Tokens             auth.Tokens
	Config             node.Config

	stop func(cause error)
}

// Start runs a node of namespace, with its configuration as edits leave it.
func (f *Fleet) Start(namespace string, edits ...func(*node.Config)) *Node {
	f.tb.Helper()
	f.started++
	cfg := node.Config{
		Credential: f.Credential(ca.Request{Namespace: namespace}),
		Name:       fmt.Sprintf("node-%d", f.started), DataDir: f.tb.TempDir(), Version: "test",
	}
	for _, edit := range edits {
		edit(&cfg)
	}
	if cfg.Peer == nil {
		cfg.Peer = listen(f.tb)
	}
	if cfg.API == nil {
		cfg.API = listen(f.tb)
	}

	opened, err := node.Open(f.tb.Context(), cfg)
	must(f.tb, err)
	tokens, err := auth.LoadTokens(cfg.DataDir)
	must(f.tb, err)

	ctx, cancel := context.WithCancelCause(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := opened.Run(ctx); err != nil {
			f.tb.Errorf("node %s: %v", cfg.Name, err)
		}
	})
	n := &Node{
		Node: opened, API: cfg.API.Addr().String(), Peer: cfg.Peer.Addr().String(), DataDir: cfg.DataDir, Tokens: tokens, Config: cfg,
		stop: func(cause error) {
			cancel(cause)
			running.Wait()
		},
	}
	f.tb.Cleanup(n.Crash)
	return n
}

// Joining has a node join these others.
func Joining(others ...*Node) func(*node.Config) {
	return func(cfg *node.Config) {
		for _, other := range others {
			cfg.Join = append(cfg.Join, other.Peer)
		}
	}
}

// Restarting has a node take the place of one that has stopped, on new ports.
func Restarting(old *Node) func(*node.Config) {
	return func(cfg *node.Config) {
		*cfg = old.Config
		cfg.Peer, cfg.API, cfg.Metrics = nil, nil, nil
	}
}

// Stop stops the node as SIGTERM does.
func (n *Node) Stop() { n.stop(nil) }

// Crash stops the node without a word to its peers.
func (n *Node) Crash() { n.stop(node.ErrCrash) }

// Eventually waits until cond holds, and fails the test if it never does.
func Eventually(tb testing.TB, what string, cond func() bool) {
	tb.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); !cond(); <-poll.C {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for: %s", what)
		}
	}
}

// Card is a small 1.0 card with one skill that has these tags.
func Card(name string, tags ...string) []byte {
	title, _ := json.Marshal(name)
	list, _ := json.Marshal(append([]string{}, tags...))
	return fmt.Appendf(nil, `{"name":%s,"description":"A test agent.","version":"1.0.0",`+
		`"supportedInterfaces":[{"url":"https://agent.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],`+
		`"capabilities":{},"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],`+
		`"skills":[{"id":"work","name":"Work","description":"Does the work.","tags":%s}]}`, title, list)
}

func listen(tb testing.TB) net.Listener {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	return listener
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
