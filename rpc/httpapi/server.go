// Package httpapi serves a node's service over HTTP/1: the JSON API, cards, calls, MCP,
// ARD, the web page and probes.
//
// Its invariant: every request passes the access rule and the quotas before its
// handler, and is counted after it.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/forward"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// A Server serves a node's service over HTTP/1. Its listeners must come from [limit.Quotas].
type Server struct {
	Service   *rpc.Service
	Forwarder *forward.Forwarder
	Guard     *auth.Guard
	Quotas    *limit.Quotas
	Requests  *requestlog.Log
	Log       *slog.Logger
	Page      http.Handler // serves / and /page/FILE; may be nil
	Metrics   http.Handler // serves /metrics; may be nil
	MCPCall   []string     // the namespaces that send_message may call
}

// Serve serves the API until ctx ends, and then gives calls a moment to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return s.run(ctx, listener, s.routes())
}

// ServeProbes is like Serve, but serves only /healthz, /readyz and /metrics, to anyone.
func (s *Server) ServeProbes(ctx context.Context, listener net.Listener) error {
	return s.run(ctx, listener, s.probeRoutes())
}

func (s *Server) run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: limit.GreetingTimeout,
		MaxHeaderBytes:    maxHeaderSize,
		ReadTimeout:       limit.TransferTimeout,
		WriteTimeout:      limit.TransferTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withConnection,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		server.Close()
		return fmt.Errorf("cannot serve HTTP on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.ShutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serve is the only way to a handler, so none can miss the access rule, the
// limits or the request log.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, p protocol, to route) {
	start := time.Now()
	caller, err := s.admit(w, r, to.op.Right)
	if err == nil {
		err = s.handle(w, r, caller, to)
	}
	if entry, wanted := s.Requests.Count(r.Context(), to.op, p.transport, start, err); wanted {
		id := s.Requests.Write(r.Context(), entry, r.Header.Get("X-Request-Id"), r.Header.Get("Traceparent"))
		if err != nil {
			w.Header().Set("X-Request-Id", id)
		}
	}
	if err == nil {
		return
	}
	// Else net/http would wait for the rest of a slow body before it answers.
	if mayBeLarge(r) {
		w.Header().Set("Connection", "close")
	}
	refusal := apierror.From(err)
	if refusal.Class == apierror.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	p.writeError(w, refusal)
}

func mayBeLarge(r *http.Request) bool {
	return r.ContentLength < 0 || r.ContentLength > limit.MaxSmallSize
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request, need auth.Right) (caller rpc.Caller, err error) {
	conn := connectionOf(r)
	if conn.OverLimit != nil {
		w.Header().Set("Connection", "close")
		if need != auth.Probe {
			return caller, conn.OverLimit
		}
	}
	caller.Host = cmp.Or(r.Host, conn.address) // HTTP/1.0 need not name a host.
	caller.Right, err = s.Guard.AdmitHTTP(r.Header, caller.Host, conn.loopback, need)
	return caller, err
}

// handle runs a handler if it and its request fit in the quotas.
func (s *Server) handle(w http.ResponseWriter, r *http.Request, c rpc.Caller, to route) error {
	if to.op.IsReport {
		if err := s.Quotas.Reports.Take(1); err != nil {
			return err
		}
		defer s.Quotas.Reports.Release(1)
	}
	if mayBeLarge(r) {
		bodies := s.Quotas.Bodies
		if to.op == rpc.OpCall { // It may last for minutes, and must not hold up a publish.
			bodies = s.Quotas.CallBodies
		}
		body, err := holdBody(r, to.op, bodies)
		if err != nil {
			return err
		}
		defer body.release()
		r = r.WithContext(r.Context()) // A copy, since net/http looks at the body that it made.
		r.Body = body
	}
	if to.op.IsReport && !r.ProtoAtLeast(1, 1) {
		return handleUnframed(w, r, c, to.handle)
	}
	return to.handle(w, r, c)
}

// handleUnframed is for HTTP/1.0, which nginx speaks by default. There an answer
// of unknown length ends with its connection, so only a reset can tell the client
// that the handler aborted or the process died.
func handleUnframed(w http.ResponseWriter, r *http.Request, c rpc.Caller, handle handler) error {
	conn := connectionOf(r)
	conn.ResetOnClose(true)
	err := handle(w, r, c)
	conn.ResetOnClose(false) // not deferred, since an abort is a panic
	return err
}
