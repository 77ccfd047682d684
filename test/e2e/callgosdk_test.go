package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
)

// goSDKAt gives the SDK an agent's callUrl and nothing else. For A2A 0.3, the SDK takes its own two options.
func goSDKAt(t *testing.T, n *Node, id string, p agenttest.Protocol) *a2aclient.Client {
	t.Helper()
	body, err := n.Get(t.Context(), "/v1/agents/"+id)
	check(t, err)
	var found struct{ Agent struct{ CallURL string } }
	check(t, json.Unmarshal(body, &found))
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), found.Agent.CallURL)
	check(t, err)
	if url := card.SupportedInterfaces[0].URL; !strings.HasPrefix(url, "http://"+n.API+"/call/") {
		t.Fatalf("the card leads to %s, and not to the node", url)
	}
	var options []a2aclient.FactoryOption
	if p.Version == "0.3" {
		options = append(options, a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{}), a2av0.WithRESTTransport(a2av0.RESTTransportConfig{}))
	}
	sdk, err := a2aclient.NewFromCard(t.Context(), card, options...)
	check(t, err)
	return sdk
}

func goSDKRequest(text string) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))}
}

func TestTheGoSDKCompletesAStreamedTaskGivenOnlyTheCallURL(t *testing.T) {
	t.Parallel()
	first, _, last := chain(t)
	for _, p := range agenttest.Protocols(true) {
		t.Run(p.Name(), func(t *testing.T) {
			agent, id := publishSDKAgent(t, first, p)
			eventually(t, func() error {
				found, err := last.Find(t.Context(), "status=up")
				if err == nil && !slices.ContainsFunc(found, func(a Agent) bool { return a.ID == id }) {
					err = fmt.Errorf("%s is not up", id)
				}
				return err
			})
			sdk := goSDKAt(t, last, id, p)
			var heard []string
			var task a2a.TaskID
			for event, err := range sdk.SendStreamingMessage(t.Context(), goSDKRequest("hold")) {
				check(t, err)
				switch event := event.(type) {
				case *a2a.Task:
					task = event.ID
				case *a2a.TaskArtifactUpdateEvent:
					heard = append(heard, event.Artifact.Parts[0].Text())
					agent.Release() // The second chunk comes only if the first was not buffered.
				case *a2a.TaskStatusUpdateEvent:
					heard = append(heard, event.Status.State.String())
				}
			}
			if want := []string{"TASK_STATE_WORKING", "first ", "second", "TASK_STATE_COMPLETED"}; !slices.Equal(heard, want) {
				t.Errorf("heard %q, want %q", heard, want)
			}
			stored, err := sdk.GetTask(t.Context(), &a2a.GetTaskRequest{ID: task})
			if check(t, err); stored.Status.State != a2a.TaskStateCompleted {
				t.Errorf("the task is %s", stored.Status.State)
			}
		})
	}
}

func TestTheGoSDKSeesWhyNoInstanceCanBeReached(t *testing.T) {
	t.Parallel()
	n := startCallingNode(t)
	for _, p := range agenttest.Protocols(true) {
		t.Run(p.Name(), func(t *testing.T) {
			agent, id := publishSDKAgent(t, n, p)
			sdk := goSDKAt(t, n, id, p)
			expect := func(reasons ...string) {
				t.Helper()
				_, plain := sdk.SendMessage(t.Context(), goSDKRequest("hi"))
				var streamed error
				for _, streamed = range sdk.SendStreamingMessage(t.Context(), goSDKRequest("hi")) {
					break
				}
				for _, reason := range reasons {
					if !strings.Contains(fmt.Sprint(plain), reason) || !strings.Contains(fmt.Sprint(streamed), reason) {
						t.Errorf("want %q in both\nplain:    %v\nstreamed: %v", reason, plain, streamed)
					}
				}
			}
			agent.Close()
			expect("no instance of "+id+" can be reached", `"alone"`, "connection refused")
			_, err := n.Run(t.Context(), "drain", id)
			check(t, err)
			expect("no instance of "+id+" can take the call", "drain")
		})
	}
}
