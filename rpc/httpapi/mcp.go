package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/rpc/mcptools"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

func (s *Server) addMCP(mux *http.ServeMux) {
	local, remote := s.mcpServer(s.MCPCall), s.mcpServer(nil)
	// A message goes on over loopback, so only those may send one whom /call would admit.
	server := func(r *http.Request) *mcp.Server {
		if auth.IsFromThisMachine(r.Header, connectionOf(r).loopback) {
			return local()
		}
		return remote()
	}
	transport := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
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
		r = r.WithContext(context.WithValue(r.Context(), mcpRequestKey{}, mcpRequest{c, w, r}))
		if mcptools.IsBatch(body) {
			return serveMCPBatch(w, r, server(r), body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		disableProxyBuffering(w) // subscriptions/listen answers with events.
		transport.ServeHTTP(w, r)
		return nil
	}
	s.register(mux, protocol{requestlog.MCP, writeRefusal}, []route{{rpc.OpMCP, plain(serve)}})
}

// mcpServer makes a server at its first use.
func (s *Server) mcpServer(callable []string) func() *mcp.Server {
	return sync.OnceValue(func() *mcp.Server {
		calls := mcptools.Calls{Namespaces: callable, Begin: beginMCPCall}
		return mcptools.NewServer(mcpLookups{s.Service}, calls, s.Service.Status(rpc.Caller{}).GetVersion())
	})
}

// beginMCPCall has a message go to the address that its request came in on, whatever the Host says.
func beginMCPCall(ctx context.Context) (node string, host context.Context) {
	r := mcpRequestOf(ctx)
	// The answer's write fails if this does.
	_ = http.NewResponseController(r.writer).SetWriteDeadline(time.Now().Add(mcptools.MaxSendTime + limit.TransferTimeout))
	return connectionOf(r.request).address, r.request.Context()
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

// An mcpRequest is what the tools need of an HTTP request. A context carries it through the SDK.
type mcpRequest struct {
	caller  rpc.Caller
	writer  http.ResponseWriter
	request *http.Request
}

type mcpRequestKey struct{}

func mcpRequestOf(ctx context.Context) mcpRequest { return ctx.Value(mcpRequestKey{}).(mcpRequest) }

// mcpLookups turns the tools' lookups into calls of the service.
type mcpLookups struct{ service *rpc.Service }

func (l mcpLookups) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	response, err := l.service.Find(mcpRequestOf(ctx).caller, request)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}

func (l mcpLookups) Tags(ctx context.Context, request *a2anodev1.ListTagsRequest) (*a2anodev1.ListTagsResponse, error) {
	query, err := rpc.StoreLookup(request)
	if err != nil {
		return nil, apierror.From(err)
	}
	response, err := l.service.ListTags(mcpRequestOf(ctx).caller, query)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}

func (l mcpLookups) Get(ctx context.Context, agent string) (*a2anodev1.GetResponse, error) {
	response, err := l.service.Get(mcpRequestOf(ctx).caller, agent, nil)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}
