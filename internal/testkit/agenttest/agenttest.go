// Package agenttest runs agents built on the A2A SDK, in each version and binding, for tests.
package agenttest

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// A Protocol is the only way in which an agent can be called.
type Protocol struct {
	Version, Binding string
	Streams          bool
}

// Protocols lists both versions over both bindings.
func Protocols(streams bool) []Protocol {
	return []Protocol{{"1.0", "JSONRPC", streams}, {"1.0", "HTTP+JSON", streams}, {"0.3", "JSONRPC", streams}, {"0.3", "HTTP+JSON", streams}}
}

// Name is an agent's name that no other protocol has.
func (p Protocol) Name() string {
	return strings.ToLower(strings.NewReplacer(".", "", "+", "").Replace(fmt.Sprintf("%s-%s-%t", p.Binding, p.Version, p.Streams)))
}

// Card is that of an agent at url, in the form of its own version.
func (p Protocol) Card(name, url string) []byte {
	endpoint := fmt.Sprintf(`"supportedInterfaces":[{"url":%q,"protocolBinding":%q,"protocolVersion":%q}]`, url, p.Binding, p.Version)
	if p.Version != "1.0" {
		endpoint = fmt.Sprintf(`"url":%q,"preferredTransport":%q,"protocolVersion":"%s.0"`, url, p.Binding, p.Version)
	}
	return fmt.Appendf(nil, `{"name":%q,"version":"2.1.0",%s,"capabilities":{"streaming":%t},"skills":[{"id":"work"}]}`, name, endpoint, p.Streams)
}

// An Agent makes a task of each message, and goes by the message's first word:
//
//	fail, reject  The task ends so, for the reason "no funds".
//	ask           It asks "how much?", and waits.
//	hold          It sends the chunk "first ", and "second" after Release.
//	header NAME   It answers with the value of that header.
//	context       It answers with the context's id.
//
// To anything else it answers "got TEXT" in two chunks, or "continued TEXT" in a task that waited.
type Agent struct {
	*httptest.Server
	// Messages counts those that it got.
	Messages atomic.Int32
	Release  func()

	released chan struct{}
}

// Start runs an agent until the test ends.
func Start(tb testing.TB, p Protocol) *Agent {
	a := &Agent{released: make(chan struct{})}
	a.Release = sync.OnceFunc(func() { close(a.released) })
	serve := map[Protocol]func(a2asrv.RequestHandler, ...a2asrv.TransportOption) http.Handler{
		{"1.0", "JSONRPC", p.Streams}: a2asrv.NewJSONRPCHandler, {"1.0", "HTTP+JSON", p.Streams}: a2asrv.NewRESTHandler,
		{"0.3", "JSONRPC", p.Streams}: a2av0.NewJSONRPCHandler, {"0.3", "HTTP+JSON", p.Streams}: a2av0.NewRESTHandler,
	}[p]
	checks, err := a2asrv.NewAgentCardEnforcer(&a2a.AgentCard{Capabilities: a2a.AgentCapabilities{Streaming: p.Streams}})
	if err != nil {
		tb.Fatal(err)
	}
	a.Server = httptest.NewServer(serve(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(a.execute), a2asrv.WithCallInterceptors(checks))))
	tb.Cleanup(func() {
		a.Release()
		a.Close()
	})
	return a
}

func (a *Agent) execute(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	a.Messages.Add(1)
	text := task.Message.Parts[0].Text()
	status := func(state a2a.TaskState, text string) a2a.Event {
		return a2a.NewStatusUpdateEvent(task, state, a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart(text)))
	}
	return func(yield func(a2a.Event, error) bool) {
		if task.StoredTask == nil && !yield(a2a.NewSubmittedTask(task, task.Message), nil) || !yield(status(a2a.TaskStateWorking, "thinking"), nil) {
			return
		}
		if state, ends := map[string]a2a.TaskState{"fail": a2a.TaskStateFailed, "reject": a2a.TaskStateRejected}[text]; ends {
			yield(status(state, "no funds"), nil)
			return
		}
		if text == "ask" {
			yield(status(a2a.TaskStateInputRequired, "how much?"), nil)
			return
		}
		first, second := chunksFor(task, text)
		chunk := a2a.NewArtifactEvent(task, a2a.NewTextPart(first))
		if !yield(chunk, nil) {
			return
		}
		if text == "hold" {
			<-a.released
		}
		_ = yield(a2a.NewArtifactUpdateEvent(task, chunk.Artifact.ID, a2a.NewTextPart(second)), nil) &&
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
	}
}

func chunksFor(task *a2asrv.ExecutorContext, text string) (first, second string) {
	switch word, name, _ := strings.Cut(text, " "); {
	case word == "hold":
		return "first ", "second"
	case word == "header":
		values, _ := task.ServiceParams.Get(name)
		return name + ": ", fmt.Sprint(values)
	case word == "context":
		return "in ", task.ContextID
	case task.StoredTask != nil:
		return "continued ", text
	}
	return "got ", text
}
