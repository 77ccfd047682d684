// Package server puts a node's API together, and serves HTTP and gRPC on one port.
//
// Its invariant: both transports share one service, one access rule and one set of quotas.
package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/forward"
	"github.com/a2a-node/a2a-node/rpc/grpcapi"
	"github.com/a2a-node/a2a-node/rpc/httpapi"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// Config is what a Server is made from. Log may be left out, and so may
// Governor: the server then has no Governance service.
type Config struct {
	Store    *cardstore.Store
	Node     rpc.Node
	Governor rpc.Governor
	Surveyor rpc.Surveyor
	Tokens   auth.Tokens
	Page     http.Handler // serves / and /page/FILE; may be nil
	Log      *slog.Logger
	// Metrics, if set, serves /metrics.
	Metrics http.Handler
	// OwnPorts are those that the node listens on, where it forwards no call.
	OwnPorts []uint16
	// MCPCall lists the namespaces whose agents a model may call through /mcp.
	MCPCall []string
}

// A Server serves the API of one node.
type Server struct {
	http     *httpapi.Server
	grpc     *grpcapi.Server
	calls    *forward.Forwarder
	quotas   *limit.Quotas
	requests *requestlog.Log
	log      *slog.Logger
}

// New returns a server that does nothing until it is given a listener.
func New(config Config) *Server {
	log := config.Log
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	quotas, guard := limit.NewQuotas(), auth.NewGuard(config.Tokens)
	requests := requestlog.New(log, quotas)
	service := rpc.NewService(rpc.Config{
		Store: config.Store, Node: config.Node, Governor: config.Governor, Surveyor: config.Surveyor, Answers: quotas.Answers,
	})
	calls := forward.New(forward.Config{Service: service, Guard: guard, OwnPorts: config.OwnPorts, Log: log})
	return &Server{
		http: &httpapi.Server{
			Service: service, Forwarder: calls, Guard: guard, Quotas: quotas, Requests: requests, Log: log, Page: config.Page, Metrics: config.Metrics,
			MCPCall: config.MCPCall,
		},
		grpc:  &grpcapi.Server{Service: service, Guard: guard, Quotas: quotas, Requests: requests, APIToken: config.Tokens.API},
		calls: calls, quotas: quotas, requests: requests, log: log,
	}
}

// Serve serves HTTP and gRPC on the listener, and closes it. When ctx ends, it
// ends the watches, gives other calls a moment to finish and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.quotas.LogIfLowered(s.log)
	defer s.calls.CloseIdleConnections()
	group, ctx := errgroup.WithContext(ctx)
	port := newSplitter(s.quotas.Listener(listener), s.log)
	group.Go(func() error { return port.run(ctx) })
	group.Go(func() error { return s.http.Serve(ctx, port.http) })
	group.Go(func() error { return s.grpc.Serve(ctx, port.grpc) })
	return group.Wait()
}

// ServeProbes is like Serve, but serves only /healthz, /readyz and /metrics, to
// anyone. Its connections are counted apart, so that it outlasts a full API.
func (s *Server) ServeProbes(ctx context.Context, listener net.Listener) error {
	return s.http.ServeProbes(ctx, s.quotas.ProbeListener(listener))
}

// Collectors are the API's metrics, for the caller to register.
func (s *Server) Collectors() []prometheus.Collector {
	return append(s.calls.Collectors(), s.requests.Collectors()...)
}

// FinishCalls is [forward.Forwarder.Finish].
func (s *Server) FinishCalls() { s.calls.Finish() }

// IsBusy is [forward.Forwarder.IsBusy].
func (s *Server) IsBusy(node, agent string) bool { return s.calls.IsBusy(node, agent) }
