// Package rpc serves a node's API: one service, with thin HTTP and gRPC faces
// on one port.
//
// Both faces pass the same access rule, call the same service and carry the
// same messages, so they cannot give different answers. A lookup reads only
// memory, and a card goes out as the very bytes that were signed.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Node is what the API needs of a node, beyond its cache. An error that wraps
// one of cardstore's classes gets that class's code, and its text is shown to
// the caller.
type Node interface {
	// Publish publishes all the cards or none. A zero ttl means no limit.
	Publish(cards []*agentcard.Card, ttl time.Duration) ([]cardstore.Match, error)
	// Withdraw withdraws an instance of the agent: this node's when node is
	// empty, else that of the dead node with that name or id.
	Withdraw(agent, node string) error
	// Status describes the node.
	Status() *a2anodev1.Status
	// Ready says why the node should get no traffic yet, or returns nil.
	Ready() error
	// Unsynced says why a lookup with no match proves nothing yet, or returns
	// nil. It is called on every lookup.
	Unsynced() error
}

// Config is what a Server is made from. Log may be left out, and so may
// Governor: the server then has no Governance service.
type Config struct {
	Store    *cardstore.Store
	Node     Node
	Governor Governor
	Surveyor Surveyor
	Tokens   Tokens
	Page     http.Handler // serves / and /page/FILE; may be nil
	Log      *slog.Logger
	// Metrics, if set, serves /metrics.
	Metrics http.Handler
}

// A Server serves the API of one node.
type Server struct {
	service    *service
	governance *governance
	guard      *guard
	prover     *tokenProver
	page       http.Handler
	room       *room
	journal    *journal
	metrics    http.Handler
	log        *slog.Logger
}

// NewServer returns a server that does nothing until it is given a listener.
func NewServer(config Config) *Server {
	log := config.Log
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	room := newRoom()
	return &Server{
		service: &service{
			store: config.Store, view: config.Store.View(cardstore.Caller{Memory: room.answers}),
			node: config.Node, rollouts: rollouts{surveyor: config.Surveyor},
		},
		governance: newGovernance(config),
		guard:      newGuard(config.Tokens),
		prover:     newTokenProver(config.Tokens.API),
		page:       config.Page,
		room:       room,
		journal:    newJournal(log, room),
		metrics:    config.Metrics,
		log:        log,
	}
}

// Serve serves HTTP and gRPC on the listener, and closes it. When ctx ends, it
// ends the watches, gives other calls a moment to finish and returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if s.room.files < ampleFiles {
		s.log.Info("the limit on open files lowers the API's limits", "open_files", uint64(s.room.files), "enough", ampleFiles,
			"connections", s.room.connections.size, "watches", s.room.watches.size)
	}
	group, ctx := errgroup.WithContext(ctx)
	port := newSplitter(newDoor(listener, s.room.connections, s.room.files), s.log)
	face := &httpFace{s}
	group.Go(func() error { return port.run(ctx) })
	group.Go(func() error { return s.serveHTTP(ctx, port.http, face.routes()) })
	group.Go(func() error { return serveGRPC(ctx, port.grpc, s.newGRPCServer(ctx)) })
	return group.Wait()
}

// ServeProbes is like Serve, but serves only /healthz, /readyz and /metrics, to
// anyone. Its connections are counted apart, so that it outlasts a full API.
func (s *Server) ServeProbes(ctx context.Context, listener net.Listener) error {
	face := &httpFace{s}
	return s.serveHTTP(ctx, newDoor(listener, newConnectionQuota(maxProbeConnections, s.room.files), s.room.files), face.probeRoutes())
}

func (s *Server) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: greetingTimeout,
		MaxHeaderBytes:    maxHeaderSize,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withConnection,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(httpListener{listener}) }()
	select {
	case err := <-failed:
		server.Close()
		return fmt.Errorf("cannot serve HTTP on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func serveGRPC(ctx context.Context, listener net.Listener, server *grpc.Server) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		server.Stop()
		return fmt.Errorf("cannot serve gRPC on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	server.GracefulStop() // the splitter bounds the wait
	if err := <-failed; !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}
