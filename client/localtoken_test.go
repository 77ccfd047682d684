package client

import (
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestAProvenTokenDoesNotFollowTheClientToANewConnection(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	c, err := New(Config{Address: n.API})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	proven, err := localTokens{"another", n.Tokens.API}.challenge(t.Context(), c.conn)
	if err != nil {
		t.Fatal(err)
	}

	n.Stop()
	c.conn.WaitForStateChange(t.Context(), connectivity.Ready)
	listener, err := net.Listen("tcp", n.API)
	if err != nil {
		t.Fatal(err)
	}
	successor := grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		t.Error("the write reached the next listener on the node's port")
		return nil
	}))
	go successor.Serve(listener) //nolint:errcheck // It ends with the test.
	defer successor.Stop()

	_, err = c.discovery.Withdraw(t.Context(), new(a2anodev1.WithdrawRequest), grpc.PerRPCCredentials(proven), grpc.WaitForReady(true))
	if status.Code(err) != codes.Unavailable {
		t.Errorf("got %v, want Unavailable", err)
	}
}
