package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

func (s *Server) addMCP(mux *http.ServeMux) {
	server := sync.OnceValue(func() *mcp.Server {
		return mcptools.NewServer(mcpLookups{s.Service}, s.Service.Status(rpc.Caller{}).GetVersion())
	})
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, &mcp.StreamableHTTPOptions{
		Stateless:    true,
		JSONResponse: true,
		// The guard has checked the Host, and unlike the SDK lets a token excuse it.
		DisableLocalhostProtection: true,
	})
	serve := func(w http.ResponseWriter, r *http.Request, c rpc.Caller) error {
		body, err := readBody(w, r, rpc.OpMCP)
		if err != nil {
			return err
		}
		r = r.WithContext(context.WithValue(r.Context(), callerKey{}, c))
		if mcptools.IsBatch(body) {
			return serveMCPBatch(w, r, server(), body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		disableProxyBuffering(w) // subscriptions/listen answers with events.
		transport.ServeHTTP(w, r)
		return nil
	}
	s.register(mux, protocol{requestlog.MCP, writeRefusal}, []route{{rpc.OpMCP, plain(serve)}})
}

func serveMCPBatch(w http.ResponseWriter, r *http.Request, server *mcp.Server, body []byte) error {
	batch, rejection := mcptools.ReadBatch(body, r.Header.Get("Mcp-Protocol-Version"))
	if rejection != nil {
		writeJSON(w, http.StatusBadRequest, rejection)
		return nil
	}
	setContentType(w, jsonType)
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

// callerKey carries the caller through the SDK.
type callerKey struct{}

// mcpLookups turns the tools' lookups into calls of the service.
type mcpLookups struct{ service *rpc.Service }

func (l mcpLookups) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	response, err := l.service.Find(ctx.Value(callerKey{}).(rpc.Caller), request)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}

func (l mcpLookups) Get(ctx context.Context, agent string) (*a2anodev1.GetResponse, error) {
	response, err := l.service.Get(ctx.Value(callerKey{}).(rpc.Caller), agent, nil)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}
