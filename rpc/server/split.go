package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/internal/chanlisten"
	"github.com/a2a-node/a2a-node/rpc/grpcapi"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A splitter shares one port between gRPC and HTTP/1, by a connection's first
// bytes. Each server then owns its connections, and so keeps its own transport.
type splitter struct {
	listener   net.Listener
	http, grpc *chanlisten.Listener
	log        *slog.Logger
}

func newSplitter(listener net.Listener, log *slog.Logger) *splitter {
	return &splitter{listener: listener, http: chanlisten.New(listener.Addr()), grpc: chanlisten.New(listener.Addr()), log: log}
}

// run hands out connections until ctx ends or the listener is closed. Those
// that are still open limit.ShutdownGrace after that are closed.
func (s *splitter) run(ctx context.Context) error {
	var routing sync.WaitGroup
	defer routing.Wait()
	defer s.listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { s.listener.Close() })
	for {
		conn, err := s.accept(ctx)
		switch {
		case err == nil:
			routing.Go(func() { s.route(ctx, conn.(*limit.Conn)) })
		case ctx.Err() == nil:
			return fmt.Errorf("cannot serve the API on %s: %w", s.listener.Addr(), err)
		default:
			return nil
		}
	}
}

// accept outlasts failures that pass, such as a lack of file descriptors.
func (s *splitter) accept(ctx context.Context) (net.Conn, error) {
	for failing := false; ; failing = true {
		conn, err := s.listener.Accept()
		switch {
		case err == nil && failing:
			s.log.Info("the API accepts connections again")
			return conn, nil
		case err == nil, errors.Is(err, net.ErrClosed), ctx.Err() != nil:
			return conn, err
		case !failing:
			s.log.Warn("the API cannot accept connections", "error", err)
		}
		time.Sleep(acceptRetry)
	}
}

func (s *splitter) route(ctx context.Context, conn *limit.Conn) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	head, err := sniff(conn)
	stop()
	if err != nil {
		conn.Close()
		return
	}
	to := s.http
	if string(head) == grpcapi.Preface {
		to = s.grpc
	}
	// Even when told to stop at once, gRPC waits out a stalled handshake.
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(limit.ShutdownGrace, func() { conn.Close() }) })
	conn.AfterClose(func() { forget() })
	conn.Unread(head)
	to.Deliver(conn) // Each server closes its listener when ctx ends.
}

// sniff reads until it has the whole preface or a byte that departs from it.
func sniff(conn net.Conn) ([]byte, error) {
	if err := conn.SetReadDeadline(time.Now().Add(limit.GreetingTimeout)); err != nil {
		return nil, err
	}
	head := make([]byte, 0, len(grpcapi.Preface))
	for len(head) < len(grpcapi.Preface) && string(head) == grpcapi.Preface[:len(head)] {
		n, err := conn.Read(head[len(head):cap(head)])
		if err != nil {
			return nil, err
		}
		head = head[:len(head)+n]
	}
	return head, conn.SetReadDeadline(time.Time{})
}
