package client_test

import (
	"errors"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// unrelatedNeed shares one word with the cards of cardOf.
const unrelatedNeed = "work out how far apart to plant tomatoes"

// changing returns a client of a node whose lookups have been changed.
func changing(t *testing.T, node *client.Client, change func(*a2anodev1.Agent)) *client.Client {
	return clientOf(t, liar{node: node, change: change})
}

func clientOf(t *testing.T, node a2anodev1.DiscoveryServer) *client.Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	a2anodev1.RegisterDiscoveryServer(server, node)
	go server.Serve(listener) //nolint:errcheck // It ends with Stop.
	t.Cleanup(server.Stop)
	return connect(t, listener.Addr().String(), "")
}

func TestConnectSaysThatNoAgentFitsUnlessTheFloorIsLowered(t *testing.T) {
	url := serveWitness(t)
	c := publishing(t, nodetest.NewFleet(t).Start("payments"), cardOf("scorer", url, "", "JSONRPC"), cardOf("tracer", url, "", "JSONRPC"))
	wantHeard(t, hear(t, c, &a2anodev1.Query{Text: "fraud scorer"}), "payments/scorer JSONRPC")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Text: unrelatedNeed}), "no agent fits: the nearest, payments/scorer, has a confidence of 0.")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Text: unrelatedNeed, MinConfidence: new(0.0)}), "payments/scorer JSONRPC")
	wantHeard(t, hear(t, c, &a2anodev1.Query{Text: "fraud in tomatoes", MinConfidence: new(0.99)}), "MinConfidence is 0.99")

	for text, unfit := range map[string]bool{unrelatedNeed: true, "tomatoes": false} {
		if _, err := c.Connect(t.Context(), &a2anodev1.Query{Text: text}); !errors.Is(err, client.ErrNoAgent) || errors.Is(err, client.ErrNoFit) != unfit {
			t.Errorf("%q gave %v", text, err)
		}
	}
	if _, err := c.Connect(t.Context(), &a2anodev1.Query{Text: "fraud", MinConfidence: new(25.0)}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("a floor of 25 gave %v", err)
	}

	old := changing(t, c, func(a *a2anodev1.Agent) { a.Confidence = nil })
	wantHeard(t, hear(t, old, &a2anodev1.Query{Text: "fraud scorer"}), "payments/scorer JSONRPC")
}

func TestAStandInComesCloseInScoreAndInConfidence(t *testing.T) {
	url := serveWitness(t)
	node := publishing(t, nodetest.NewFleet(t).Start("payments"), cardOf("first", url, "", "GRPC"), cardOf("second", url, "", "JSONRPC"))
	type relevance struct{ score, confidence float64 }
	for _, test := range []struct {
		first, second relevance
		want          string
	}{
		{relevance{0.7, 0.86}, relevance{0.65, 0.8}, "payments/second JSONRPC"},
		{relevance{0.7, 0.86}, relevance{0.5, 0.5}, "much less well"},
		{relevance{12, 1}, relevance{6, 0.98}, "much less well"},
		{relevance{0.42, 0.28}, relevance{0.39, 0.22}, "much less well"},
	} {
		c := changing(t, node, func(a *a2anodev1.Agent) {
			r := map[string]relevance{"payments/first": test.first, "payments/second": test.second}[a.GetId()]
			a.Score, a.Confidence = r.score, &r.confidence
		})
		wantHeard(t, hear(t, c, &a2anodev1.Query{Text: "fraud"}), test.want)
	}
}
