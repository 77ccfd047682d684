package rpc

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
)

func (f *httpFace) addMCP(mux *http.ServeMux) {
	server := sync.OnceValue(func() *mcp.Server {
		return mcptools.NewServer(mcpFace{f.service}, f.service.node.Status().GetVersion())
	})
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, &mcp.StreamableHTTPOptions{
		Stateless:    true,
		JSONResponse: true,
		// The guard has checked the Host, and unlike the SDK lets a token excuse it.
		DisableLocalhostProtection: true,
	})
	serve := func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody(w, r, maxQuerySize, errQueryTooLarge)
		if err != nil {
			return err
		}
		r = r.WithContext(context.WithValue(r.Context(), hostKey{}, hostOf(r)))
		if mcptools.IsBatch(body) {
			return serveMCPBatch(w, r, server(), body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		disableProxyBuffering(w) // subscriptions/listen answers with events.
		transport.ServeHTTP(w, r)
		return nil
	}
	mux.Handle("/mcp", f.dispatch(methods{http.MethodPost: {mayRead, plain(serve)}}))
}

func serveMCPBatch(w http.ResponseWriter, r *http.Request, server *mcp.Server, body []byte) error {
	batch, refusal := mcptools.ReadBatch(body, r.Header.Get("Mcp-Protocol-Version"))
	if refusal != nil {
		writeJSON(w, http.StatusBadRequest, refusal)
		return nil
	}
	setContentType(w, "application/json")
	written, err := batch.Answer(r.Context(), server, w)
	switch {
	case err != nil && written:
		panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
	case err == nil && !written:
		w.Header().Del("Content-Type")
		w.WriteHeader(http.StatusAccepted)
	}
	return err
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
	response, err := f.service.get(ctx.Value(hostKey{}).(string), agent, nil)
	if err != nil {
		return nil, refusalOf(err)
	}
	return response, nil
}
