package agentcall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/internal/sleep"
)

// ErrDenied is the class of errors from an agent that wants other credentials.
var ErrDenied = errors.New("it needs other credentials")

// A Message is text for an agent, in a task or a context or neither. With no text, nothing is
// sent, and the reply is the task's.
type Message struct{ Text, TaskID, ContextID string }

// A Listener follows a reply as it comes. Each of its functions may be nil, and an error of
// one ends the call.
type Listener struct {
	// Event gets all that the agent says, in the form of A2A 1.0.
	Event func(a2a.Event) error
	// Answer gets the answer's text in pieces, and Progress what the agent says while it works.
	Answer, Progress func(text string) error
}

// Send returns once the agent has answered, or its task has ended or waits for the caller.
// With an error, the reply has what came before it.
func (a *Agent) Send(ctx context.Context, message Message, listener Listener) (*Reply, error) {
	reply := &Reply{TaskID: message.TaskID, ContextID: message.ContextID, listener: listener, artifacts: make(map[a2a.ArtifactID]*strings.Builder)}
	if err := a.exchange(ctx, message, reply); err != nil {
		return reply, fmt.Errorf("the call of %s failed: %w", a.id, a.explain(ctx, err))
	}
	return reply, reply.finish()
}

func (a *Agent) exchange(ctx context.Context, message Message, reply *Reply) (err error) {
	defer func() {
		// The SDK reads another team's reply here, perhaps in a node, and the MCP server recovers no panic.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its reply is not valid A2A: %v", cause)
		}
	}()
	if message.Text == "" {
		err = a.getTask(ctx, reply)
	} else {
		err = a.stream(ctx, message, reply)
	}
	for delay := firstPoll; err == nil && !reply.isSettled(); delay = min(2*delay, maxPoll) {
		if !sleep.For(ctx, delay) {
			return ctx.Err()
		}
		err = a.getTask(ctx, reply)
	}
	return err
}

// stream gets a single event from an agent whose card does not offer streaming.
func (a *Agent) stream(ctx context.Context, message Message, reply *Reply) error {
	sent := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(message.Text))
	sent.TaskID, sent.ContextID = a2a.TaskID(message.TaskID), message.ContextID
	events := 0
	for event, err := range a.sdk.SendStreamingMessage(ctx, &a2a.SendMessageRequest{Message: sent}) {
		if err == nil {
			err = reply.add(event)
		}
		if err != nil {
			return err
		}
		// A stream may stay open while its task waits. One that continues a task may
		// begin with that task as it was, still waiting.
		_, isTask := event.(*a2a.Task)
		isEarlier := isTask && events == 0 && message.TaskID != ""
		if events++; reply.State.Terminal() || reply.IsWaiting() && !isEarlier {
			return nil
		}
	}
	if events == 0 {
		return errors.New("it answered with no event, as an agent may whose card wrongly offers streaming")
	}
	return nil
}

func (a *Agent) getTask(ctx context.Context, reply *Reply) error {
	if reply.TaskID == "" {
		return errors.New("its reply ended with no message, and names no task")
	}
	task, err := a.sdk.GetTask(ctx, &a2a.GetTaskRequest{ID: a2a.TaskID(reply.TaskID)})
	if err != nil {
		return err
	}
	if task.Status.State == a2a.TaskStateUnspecified {
		return errors.New("its task is in no state that A2A knows")
	}
	return reply.add(task)
}

// explain returns the cause without the layers of the SDK, which may also report half an
// event in place of the error that cut it.
func (a *Agent) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.transport.checkSize(); err != nil {
		return err
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if refused, ok := errors.AsType[*statusError](err); ok && (refused.status == http.StatusUnauthorized || refused.status == http.StatusForbidden) {
		return fmt.Errorf("%w (%w)", ErrDenied, err)
	}
	return err
}
