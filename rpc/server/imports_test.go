package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

const importedID = "logistics.globex/planner"

// An importer is a node whose peer is handed a real agent of another fleet, as a gateway would hand it.
type importer struct {
	api
	ours, theirs  *nodetest.Fleet
	gateway, node *nodetest.Node
	agent         *agenttest.Agent
	sequence      uint64
}

func startImporter(t *testing.T) *importer {
	protocol := agenttest.Protocol{Version: "1.0", Binding: "JSONRPC"}
	i := &importer{ours: nodetest.NewFleet(t), theirs: nodetest.NewFleet(t), agent: agenttest.Start(t, protocol)}
	publisher := i.theirs.Start("logistics")
	apiOf(t, publisher).publish(protocol.Card("Planner", i.agent.URL))
	i.gateway = i.ours.Start("edge")
	partner := i.allow(t, "127.0.0.0/8")

	draft, err := record.AddPartner("them", i.ours.Fleet(), record.Terms{Exports: []string{"logistics/*"}}, 0, time.Now())
	must(t, err)
	exports, err := record.SignAsRoot(i.theirs, draft)
	must(t, err)
	instance, blobs := publisher.Store().Record(record.InstanceKey(publisher.ID(), "planner")), make(record.Blobs)
	blobs.Add(instance.Signer.Chain())
	blobs.Add(publisher.Store().Blob(instance.BodyHash()))
	for _, signed := range []*peerv1.SignedRecord{exports.Signed, instance.Signed} {
		imported, err := partner.Import(signed)
		must(t, err)
		_, err = i.gateway.Store().Admit([]*record.Unverified{imported}, blobs, record.Origin{})
		must(t, err)
	}

	i.node = i.ours.Start("desk", nodetest.Joining(i.gateway))
	i.api = apiOf(t, i.node)
	nodetest.Eventually(t, "the node to have the import", func() bool {
		return i.node.Ready() == nil && i.node.Unsynced() == nil && i.node.Store().Counts().ImportedAgents == 1
	})
	return i
}

func (i *importer) allow(t *testing.T, ranges ...string) *record.Partner {
	draft, err := record.AddPartner("globex", i.theirs.Fleet(), record.Terms{Allow: ranges}, i.sequence, time.Now())
	must(t, err)
	added, err := record.SignAsRoot(i.ours, draft)
	must(t, err)
	_, err = i.gateway.Store().Admit([]*record.Unverified{added}, nil, record.Origin{})
	must(t, err)
	i.sequence = added.GetSequence()
	nodetest.Eventually(t, "the node to hear of it", func() bool { return i.node == nil || i.node.Store().Has(added.ID) })
	return i.gateway.Store().Partner("globex")
}

func TestEveryAPIServesAnImportOnlyToWhoeverAsksForIt(t *testing.T) {
	t.Parallel()
	i := startImporter(t)
	for target, want := range map[string]bool{
		"/v1/agents": false, "/v1/agents?q=planner": false, "/v1/agents?fleet=acme": false, "/v1/agents?namespace=logistics": false,
		"/.well-known/ard.json": false, "/v1/agents/logistics/planner/why": false,
		"/v1/agents?fleet=globex": true, "/v1/agents?fleet=acme&fleet=globex&q=planner": true, "/v1/agents?namespace=logistics.globex": true,
		"/v1/agents/" + importedID: true, "/v1/agents/" + importedID + "/why": true, "/call/" + importedID + "/": true,
	} {
		if body := i.get(target).ok(); strings.Contains(body, "globex/planner") != want {
			t.Errorf("%s names the import: want %t, got %s", target, want, body)
		}
	}
	i.get("/v1/agents?fleet=initech").refused(http.StatusBadRequest, "no fleet named initech")
	i.get("/v1/tags?fleet=initech").refused(http.StatusBadRequest, "no fleet named initech")
	i.get("/v1/watch?fleet=initech").refused(http.StatusBadRequest, "no fleet named initech")
	i.get("/agents/" + importedID + "/.well-known/agent-card.json").ok()

	got, err := i.discovery().Get(t.Context(), &a2anodev1.GetRequest{Id: importedID})
	must(t, err)
	signer := got.GetInstances()[0].GetSigner()
	if !strings.Contains(signer.GetSpiffeId(), "/ns/logistics/") || !strings.Contains(i.get("/agents/logistics.globex/jwks.json").ok(), signer.GetKeyId()) ||
		strings.Contains(i.get("/.well-known/jwks.json").ok(), signer.GetKeyId()) {
		t.Errorf("only its namespace's keys must have its signer, %v", signer)
	}
	if m := connectModel(t, i.api); m.use("find_agents", `{}`).Total != 0 || m.use("find_agents", `{"fleets":["globex"]}`).Total != 1 {
		t.Error("a model must find it only by its fleet")
	}
	c, err := client.New(client.Config{Address: i.address})
	must(t, err)
	defer c.Close()
	remote, err := c.Connect(t.Context(), &a2anodev1.Query{Fleets: []string{"globex"}, Namespaces: []string{"logistics"}, Text: "planner", MinConfidence: new(0.0)})
	must(t, err)
	must(t, remote.Destroy())
	if status := i.get("/v1/status").ok(); !strings.Contains(status, `"fleets":["globex"]`) || !strings.Contains(status, `"agents":0`) {
		t.Errorf("the status must name the partner, and count no agent: %s", status)
	}
}

func TestCallReachesAnImportOnlyAtAnAllowedAddress(t *testing.T) {
	t.Parallel()
	i := startImporter(t)
	call := func() string {
		const message = `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"1","role":"ROLE_USER","parts":[{"text":"hello"}]}}}`
		return i.call("POST /call/"+importedID+"/", message, "Content-Type: application/json", "A2A-Version: 1.0").ok()
	}
	if answer := call(); !strings.Contains(answer, "hello") || i.agent.Messages.Load() != 1 {
		t.Fatalf("got %s", answer)
	}
	i.allow(t, "127.9.0.0/16")
	if answer := call(); !strings.Contains(answer, "partner add globex --allow") || i.agent.Messages.Load() != 1 {
		t.Fatalf("got %s", answer)
	}
}
