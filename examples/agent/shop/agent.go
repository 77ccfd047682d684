// Package shop is two A2A agents built on the official SDK: a refund desk, and
// the fraud scorer that it finds through the node beside it.
//
// Neither signs or publishes anything. Each serves its card at the well-known
// path, where its node reads it.
package shop

import (
	"context"
	"fmt"
	"iter"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// An Agent has one skill, which turns text into text.
type Agent struct {
	Name, Version string
	Skill         a2a.AgentSkill
	Work          func(ctx context.Context, request string) (string, error)
}

// Card describes the agent as served at baseURL.
func (a Agent) Card(baseURL string) *a2a.AgentCard {
	return &a2a.AgentCard{
		Name:                a.Name,
		Description:         a.Skill.Description,
		Version:             a.Version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(baseURL+"/a2a", a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{"text/plain"},
		DefaultOutputModes:  []string{"text/plain"},
		Skills:              []a2a.AgentSkill{a.Skill},
	}
}

// Handler serves the agent's card and its tasks.
func (a Agent) Handler(baseURL string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(a.Card(baseURL)))
	mux.Handle("/a2a", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(a.execute))))
	return mux
}

// execute runs the work as an A2A task, which ends with the answer or the error.
func (a Agent) execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		state := a2a.TaskStateCompleted
		answer, err := a.Work(ctx, textOf(task.Message))
		if err != nil {
			state, answer = a2a.TaskStateFailed, err.Error()
		}
		message := a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart(answer))
		yield(a2a.NewStatusUpdateEvent(task, state, message), nil)
	}
}

// Ask gives the card's agent a task, and returns its answer.
func Ask(ctx context.Context, card *a2a.AgentCard, request string) (string, error) {
	c, err := a2aclient.NewFromCard(ctx, card)
	if err != nil {
		return "", err
	}
	defer c.Destroy() //nolint:errcheck // JSON-RPC holds nothing to release.
	return ask(ctx, c, request)
}

func ask(ctx context.Context, c *a2aclient.Client, request string) (string, error) {
	card := c.Card()
	result, err := c.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(request))})
	if err != nil {
		return "", fmt.Errorf("cannot send %s a task: %w", card.Name, err)
	}
	task, ok := result.(*a2a.Task)
	if !ok {
		return "", fmt.Errorf("%s answered with a %T, and not a task", card.Name, result)
	}
	if task.Status.State != a2a.TaskStateCompleted {
		return "", fmt.Errorf("%s did not complete its task: %s", card.Name, textOf(task.Status.Message))
	}
	return textOf(task.Status.Message), nil
}

func textOf(message *a2a.Message) string {
	if message == nil || len(message.Parts) == 0 {
		return ""
	}
	return message.Parts[0].Text()
}
