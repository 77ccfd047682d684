package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func connect(t *testing.T, address, token string) *client.Client {
	t.Helper()
	c, err := client.New(client.Config{Address: address, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func TestAWatchSeesAPublishAndAWithdrawal(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	c := connect(t, n.API, n.Tokens.API)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	var seen []string
	for event, err := range c.Watch(ctx, nil) {
		if errors.Is(err, context.Canceled) {
			break
		}
		seen = append(seen, event.GetKind().String()+" "+event.GetAgent().GetId())
		switch event.GetKind() {
		case a2anodev1.WatchEvent_KIND_SYNCED:
			_, err = c.Publish(ctx, nodetest.Card("Scorer", "fraud"), 0)
		case a2anodev1.WatchEvent_KIND_PUT:
			err = c.Withdraw(ctx, "payments/scorer", "")
		case a2anodev1.WatchEvent_KIND_DELETE:
			cancel()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"KIND_SYNCED ", "KIND_PUT payments/scorer", "KIND_DELETE payments/scorer"}; !slices.Equal(seen, want) {
		t.Errorf("saw %q, want %q", seen, want)
	}
}

func TestMessagesMayOutgrowTheDefaultsOfGRPC(t *testing.T) {
	const count = 6 // of nearly 1 MiB each, where gRPC stops at 4 MiB
	n := nodetest.NewFleet(t).Start("payments")
	c := connect(t, n.API, n.Tokens.API)
	cards := make([]string, count)
	for i := range cards {
		cards[i] = fmt.Sprintf(`{"name":"a%d","url":"https://a.example/","description":%q}`, i, strings.Repeat("x", 900<<10))
	}
	if _, err := c.Publish(t.Context(), []byte("["+strings.Join(cards, ",")+"]"), 0); err != nil {
		t.Fatal(err)
	}
	if page, err := c.Find(t.Context(), &a2anodev1.FindRequest{}); err != nil || len(page.GetAgents()) != count {
		t.Errorf("found %d agents, %v; want %d", len(page.GetAgents()), err, count)
	}
	_, err := c.Publish(t.Context(), bytes.Repeat([]byte(" "), 2*client.MaxPublishSize), 0)
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("a request past the limit gives %v", err)
	}
}

func TestErrorsAreSentencesThatKeepTheirCode(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	c := connect(t, n.API, "")
	_, missing := c.Get(t.Context(), "payments/nobody")
	_, denied := c.Publish(t.Context(), nodetest.Card("Scorer"), 0)
	for want, err := range map[codes.Code]error{codes.NotFound: missing, codes.Unauthenticated: denied} {
		if status.Code(err) != want || strings.Contains(err.Error(), "rpc error") {
			t.Errorf("got %v (%v), want a sentence with the code %v", err, status.Code(err), want)
		}
	}
}

func TestAStoppedNodeIsNoNode(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	n.Stop()
	c := connect(t, n.API, "")
	_, err := c.Status(t.Context())
	if !errors.Is(err, client.ErrNoNode) || !strings.Contains(err.Error(), n.API) || !strings.Contains(err.Error(), "refused") {
		t.Errorf("a call gives %v", err)
	}
	err = nil
	for _, err = range c.Watch(t.Context(), nil) {
		break
	}
	if !errors.Is(err, client.ErrNoNode) {
		t.Errorf("a watch gives %v", err)
	}
}

func TestANodeThatHasNotSyncedIsStillANode(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	n := nodetest.NewFleet(t).Start("payments", func(c *node.Config) { c.Join = []string{silent.Addr().String()} })
	_, err = connect(t, n.API, "").Find(t.Context(), &a2anodev1.FindRequest{})
	if status.Code(err) != codes.Unavailable || errors.Is(err, client.ErrNoNode) {
		t.Errorf("got %v, want the node's own Unavailable", err)
	}
}
