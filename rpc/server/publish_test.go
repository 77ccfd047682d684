package server_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func TestPublishedAgentCanBeReadAndWithdrawn(t *testing.T) {
	a := startAPI(t)
	published := a.publish([]byte(scorer))

	var got struct {
		Agent     agent
		Instances []struct{ Node, NodeID, Status, Digest string }
		Drift     *bool
	}
	a.get("/v1/agents/payments/fraud-scorer").decode(&got)
	if got.Agent.CardURL != published.CardURL || len(got.Instances) != 1 || got.Instances[0].Digest != published.Digest || got.Drift == nil {
		t.Errorf("got %+v after publishing %+v", got, published)
	}
	if got := a.get("/v1/agents/payments/fraud-scorer/original").ok(); got != scorer {
		t.Errorf("the original is %s", got)
	}

	a.write("DELETE /v1/agents/payments/fraud-scorer", "").ok()
	a.get("/v1/agents/payments/fraud-scorer").refused(http.StatusNotFound, "fraud-scorer")
}

func TestRefusedPublishStoresNothing(t *testing.T) {
	a := startAPI(t)
	a.write("POST /v1/agents", `[`+scorer+`,{"name":"No Endpoint"}]`).refused(400, "endpoint")
	a.write("POST /v1/agents", `{"name":`).refused(400, "")
	a.write("POST /v1/agents?ttl=30", scorer).refused(400, "30s")
	a.write("POST /v1/agents?ttl=-1s", scorer).refused(400, "positive")
	a.write("POST /v1/agents?tll=30s", scorer).refused(400, `unknown parameter "tll"`)
	a.write("POST /v1/agents", strings.Replace(scorer, "Scores one.", strings.Repeat("x", 1<<20), 1)).refused(413, "1 MiB")
	a.write("POST /v1/agents", scorer+strings.Repeat(" ", 16<<20)).refused(413, "16 MiB")
	if got := a.get("/v1/agents").page(); got.Total != 0 {
		t.Errorf("the node holds %q", got.names())
	}
}

func TestBodyOfUndeclaredLengthIsBoundedToo(t *testing.T) {
	a := startAPI(t)
	chunked := io.MultiReader(strings.NewReader("{}"), strings.NewReader(strings.Repeat(" ", 64<<10)))
	response, err := http.DefaultClient.Do(a.request("POST /v1/query", chunked))
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %s", response.Status)
	}
}

func TestAgentGoesDownWhenItsTTLPasses(t *testing.T) {
	a := startAPI(t)
	a.write("POST /v1/agents?ttl=1s", scorer).ok()
	if got := a.await("down").ID; got != "payments/fraud-scorer" {
		t.Errorf("%s went down", got)
	}
}

func TestAgentFromACardFlagCannotBeChangedThroughTheAPI(t *testing.T) {
	path := filepath.Join(t.TempDir(), "card.json")
	must(t, os.WriteFile(path, []byte(scorer), 0o600))
	a := apiOf(t, nodetest.NewFleet(t).Start("payments", func(c *node.Config) {
		c.Sources = []source.Spec{{Location: path}}
	}))
	a.write("POST /v1/agents", scorer).refused(http.StatusConflict, "fraud-scorer")
	a.write("DELETE /v1/agents/payments/fraud-scorer", "").refused(http.StatusConflict, "fraud-scorer")

	var status struct {
		Sources []struct {
			Agents  []string
			Healthy bool
		}
	}
	a.get("/v1/status").decode(&status)
	if got := fmt.Sprint(status.Sources); !strings.HasSuffix(got, "fraud-scorer] true}]") {
		t.Errorf("the sources are %s", got)
	}
}

func TestDeadNodesInstanceIsWithdrawnByItsName(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	dead := fleet.Start("payments", func(c *node.Config) { c.Name = "pod-1" })
	a := apiOf(t, fleet.Start("payments", joining(dead.Peer)))
	apiOf(t, dead).publish([]byte(scorer))
	a.await("up")
	dead.Crash()
	a.await("stale")

	a.write("DELETE /v1/agents/payments/fraud-scorer?node=", "").refused(400, `"node" is empty`)
	a.write("DELETE /v1/agents/payments/fraud-scorer?node=pod-1", "").ok()
	a.get("/v1/agents/payments/fraud-scorer").refused(http.StatusNotFound, "fraud-scorer")
}
