package client_test

import (
	"fmt"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestConnectSpeaksBothVersionsOverBothBindingsByDefault(t *testing.T) {
	n := nodetest.NewFleet(t).Start("payments")
	for _, p := range agenttest.Protocols(true) {
		card := `{"securitySchemes":{"t":{"type":"http","scheme":"bearer"}},"security":[{"t":[]}],` + string(p.Card("scorer", agenttest.Start(t, p).URL)[1:])
		remote, err := publishing(t, n, card).Connect(t.Context(), nil, client.WithBearer("payments", "T"))
		if err != nil {
			t.Fatalf("%s: %v", p.Name(), err)
		}
		heard, request := "", &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("header Authorization"))}
		for event, err := range remote.SendStreamingMessage(t.Context(), request) {
			if err != nil {
				t.Fatalf("%s: %v", p.Name(), err)
			}
			if chunk, ok := event.(*a2a.TaskArtifactUpdateEvent); ok {
				heard += chunk.Artifact.Parts[0].Text()
			}
		}
		wantHeard(t, heard, "Authorization: [Bearer T]")
	}
}

func TestConnectPrefersVersionOneAndPassesOverVersionZeroOne(t *testing.T) {
	n, url := nodetest.NewFleet(t).Start("payments"), serveWitness(t)
	both := fmt.Sprintf(`{"name":"scorer","supportedInterfaces":[{"url":"%s/old","protocolBinding":"JSONRPC","protocolVersion":"0.3"},`+
		`{"url":"%[1]s/REST","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}]}`, url)
	wantHeard(t, hear(t, publishing(t, n, both), nil), "payments/scorer REST")
	oldest := agenttest.Protocol{Version: "0.1", Binding: "JSONRPC"}.Card("scorer", url)
	wantHeard(t, hear(t, publishing(t, n, string(oldest)), nil), "no transport for A2A 0.1")
}

func TestConnectChoosesAsALookupDoesAndNeverAnExcludedInstance(t *testing.T) {
	fleet, url := nodetest.NewFleet(t), serveWitness(t)
	unusable := fleet.Start("payments")
	c := publishing(t, unusable, cardOf("scorer", url, "", "GRPC"))
	var usable []string
	for _, binding := range []string{"JSONRPC", "REST"} {
		n := fleet.Start("payments", nodetest.Joining(unusable))
		publishing(t, n, cardOf("scorer", url, "", binding))
		usable = append(usable, n.ID())
	}
	nodetest.Eventually(t, "three instances that are up", func() bool {
		page, _ := c.Find(t.Context(), &a2anodev1.FindRequest{Query: &a2anodev1.Query{Statuses: []string{"up"}}})
		return len(page.GetAgents()) == 1 && page.GetAgents()[0].GetInstances() == 3
	})
	connected := func(query *a2anodev1.Query) string {
		remote, err := c.Connect(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		return remote.Agent.GetNodeId()
	}
	chosen := map[string]bool{}
	for i := range 64 {
		query := &a2anodev1.Query{Affinity: fmt.Sprint("user-", i)}
		page, err := c.Find(t.Context(), &a2anodev1.FindRequest{Query: query})
		if err != nil {
			t.Fatal(err)
		}
		found := page.GetAgents()[0].GetNodeId()
		if got := connected(query); got != found && found != unusable.ID() {
			t.Errorf("%s: a lookup chose %s, and Connect %s", query.GetAffinity(), found, got)
		}
		chosen[found], query.Exclude = true, usable[:1]
		wantHeard(t, connected(query), usable[1])
	}
	if len(chosen) != 3 {
		t.Errorf("lookups chose only %v", chosen)
	}
}
