package rpc

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
)

func (f *httpFace) addMCP(mux *http.ServeMux) {
	transport := sync.OnceValue(f.newMCPTransport)
	serve := func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody(w, r, maxQuerySize, errQueryTooLarge)
		if err != nil {
			return err
		}
		// The SDK would run all of a batch at once, and hold every answer.
		if jsontext.Value(body).Kind() == '[' {
			return refuse(invalid, "the body is a batch, which MCP no longer has: send each message in a request of its own")
		}
		r = r.WithContext(context.WithValue(r.Context(), hostKey{}, hostOf(r)))
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		transport().ServeHTTP(w, r)
		return nil
	}
	mux.Handle("/mcp", f.dispatch(methods{http.MethodPost: {mayRead, plain(serve)}}))
}

func (f *httpFace) newMCPTransport() http.Handler {
	server := mcptools.NewServer(mcpFace{f.service}, f.service.node.Status().GetVersion())
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:    true,
		JSONResponse: true,
		// The guard has checked the Host, and unlike the SDK lets a token excuse it.
		DisableLocalhostProtection: true,
	})
}

// hostKey carries the caller's Host through the SDK, to build card URLs on.
type hostKey struct{}

// An mcpFace turns the tools' lookups into calls of the service.
type mcpFace struct{ service *service }

func (f mcpFace) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	response, err := f.service.find(ctx.Value(hostKey{}).(string), request)
	if err != nil {
		return nil, refusalOf(err)
	}
	return response, nil
}

func (f mcpFace) Get(ctx context.Context, agent string) (*a2anodev1.GetResponse, error) {
	response, err := f.service.get(ctx.Value(hostKey{}).(string), agent)
	if err != nil {
		return nil, refusalOf(err)
	}
	return response, nil
}
