package cli

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A busyNode answers one poll, and is too busy for the rest.
type busyNode struct {
	a2anodev1.UnimplementedRolloutsServer
	polls atomic.Int32
}

func (n *busyNode) GetRollout(context.Context, *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	if n.polls.Add(1) > 1 {
		return nil, status.Error(codes.ResourceExhausted, "too busy")
	}
	return &a2anodev1.Rollout{Nodes: 2, Lagging: []*a2anodev1.RolloutNode{{Name: "us-1", Region: "us"}}}, nil
}

func TestWaitNamesTheNodeThatLagsEvenIfItsLastLookFails(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	a2anodev1.RegisterRolloutsServer(server, new(busyNode))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte(strings.Repeat("t", 32)), 0o600); err != nil {
		t.Fatal(err)
	}

	var stdout strings.Builder
	cmd := newWaitCommand()
	cmd.SilenceUsage = true
	cmd.SetOut(&stdout)
	cmd.SetErr(io.Discard)
	cmd.SetArgs([]string{"payments/scorer", "--everywhere", "--json", "--timeout=2s", "--api", listener.Addr().String(), "--token-file", token})
	err = cmd.ExecuteContext(t.Context())
	if err == nil || !strings.Contains(err.Error(), "too busy") || !strings.Contains(err.Error(), "us-1 in us did not answer") {
		t.Errorf("got %v, want the failure and the node that lagged", err)
	}
	if !strings.Contains(stdout.String(), `"name":"us-1"`) {
		t.Errorf("--json printed %q, want the last answer", stdout.String())
	}
}
