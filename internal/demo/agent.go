package demo

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// An agent is a running A2A server. It knows nothing of the node beside it,
// which reads its card from the well-known path.
type agent struct {
	url  string
	card *a2a.AgentCard
}

// work is what an agent does with the text of a task.
type work func(ctx context.Context, request string) (string, error)

func newCard(name, version string, skill a2a.AgentSkill, endpoint string) *a2a.AgentCard {
	return &a2a.AgentCard{
		Name:                name,
		Description:         skill.Description,
		Version:             version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(endpoint, a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{"text/plain"},
		DefaultOutputModes:  []string{"text/plain"},
		Skills:              []a2a.AgentSkill{skill},
	}
}

func (d *demo) startAgent(name, version string, skill a2a.AgentSkill, do work) (*agent, error) {
	listener, err := d.listen()
	if err != nil {
		return nil, err
	}
	url := "http://" + listener.Addr().String()
	card := newCard(name, version, skill, url+"/a2a")
	mux := http.NewServeMux()
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
	mux.Handle("/a2a", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(do.execute))))

	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	done := make(chan error, 1)
	go func() { done <- server.Serve(listener) }()
	d.stops = append(d.stops, func() error {
		server.Close()
		if err := <-done; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return &agent{url, card}, nil
}

// execute runs the work as an A2A task, which ends with the answer or the error.
func (do work) execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		state := a2a.TaskStateCompleted
		answer, err := do(ctx, textOf(task.Message))
		if err != nil {
			state, answer = a2a.TaskStateFailed, err.Error()
		}
		message := a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart(answer))
		yield(a2a.NewStatusUpdateEvent(task, state, message), nil)
	}
}

// sendTask gives the card's agent a task, and returns its answer.
func sendTask(ctx context.Context, card *a2a.AgentCard, request string) (string, error) {
	c, err := a2aclient.NewFromCard(ctx, card)
	if err != nil {
		return "", err
	}
	defer c.Destroy() //nolint:errcheck // JSON-RPC holds nothing to release.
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
