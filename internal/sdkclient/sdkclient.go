// Package sdkclient sets the A2A SDK up to speak A2A 0.3 and 1.0, over JSON-RPC and HTTP+JSON.
package sdkclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
)

const eventStream = "text/event-stream"

// NewFactory returns a factory whose four transports all call through web.
func NewFactory(web *http.Client) *a2aclient.Factory {
	framing := *web
	framing.Transport = eventFramer{web.Transport}
	return a2aclient.NewFactory(
		a2aclient.WithJSONRPCTransport(web),
		a2aclient.WithRESTTransport(web),
		withOldTransport(a2a.TransportProtocolJSONRPC, a2av0.NewJSONRPCTransportFactory(a2av0.JSONRPCTransportConfig{Client: &framing})),
		withOldTransport(a2a.TransportProtocolHTTPJSON, a2av0.NewRESTTransportFactory(a2av0.RESTTransportConfig{Client: &framing})),
	)
}

// withOldTransport adds a transport of A2A 0.3. The SDK uses that for every 0.x, which is right
// for 0.2, but 0.1 has other methods.
func withOldTransport(binding a2a.TransportProtocol, factory a2aclient.TransportFactory) a2aclient.FactoryOption {
	return a2aclient.WithCompatTransport(a2av0.Version, binding, a2aclient.TransportFactoryFn(
		func(ctx context.Context, card *a2a.AgentCard, endpoint *a2a.AgentInterface) (a2aclient.Transport, error) {
			if endpoint.ProtocolVersion == "0.1" {
				return nil, errors.New("the A2A SDK has no transport for A2A 0.1")
			}
			return factory.Create(ctx, card, endpoint)
		}))
}

// An eventFramer turns plain JSON that answers a request for a stream into a stream of one event.
// That is how agents refuse such a request, and the transports of 0.3 would see no event and no error.
type eventFramer struct{ next http.RoundTripper }

func (f eventFramer) RoundTrip(request *http.Request) (*http.Response, error) {
	next := f.next
	if next == nil {
		next = http.DefaultTransport
	}
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || request.Header.Get("Accept") != eventStream {
		return response, err
	}
	if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType == "application/json" {
		response.Body, response.ContentLength = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(strings.NewReader("data: "), oneLine{response.Body}), response.Body}, -1
	}
	return response, nil
}

// oneLine replaces the line breaks of JSON, which can only be between its tokens.
type oneLine struct{ json io.Reader }

func (r oneLine) Read(p []byte) (int, error) {
	n, err := r.json.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\n"), []byte(" ")))
	return n, err
}
