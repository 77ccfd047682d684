package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"
)

// http2Preface opens every HTTP/2 connection (RFC 9113, section 3.4).
const http2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

// A splitter shares one port between gRPC and HTTP/1, by a connection's first
// bytes. Each server then owns its connections, and so keeps its own transport.
type splitter struct {
	listener   net.Listener
	http, grpc *branch
	log        *slog.Logger
}

func newSplitter(listener net.Listener, log *slog.Logger) *splitter {
	return &splitter{listener: listener, http: newBranch(listener.Addr()), grpc: newBranch(listener.Addr()), log: log}
}

// run hands out connections until ctx ends or the listener is closed. Those
// that are still open shutdownGrace after that are closed.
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
			routing.Go(func() { s.route(ctx, conn) })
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

func (s *splitter) route(ctx context.Context, conn net.Conn) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	head, err := sniff(conn)
	stop()
	if err != nil {
		conn.Close()
		return
	}
	to := s.http
	if string(head) == http2Preface {
		to = s.grpc
	}
	// Even when told to stop at once, gRPC waits out a stalled handshake.
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, func() { conn.Close() }) })
	select {
	case to.conns <- &sniffedConn{Conn: conn, head: head, forget: forget}:
	case <-ctx.Done():
		conn.Close()
	}
}

// sniff reads until it has the whole preface or a byte that departs from it.
func sniff(conn net.Conn) ([]byte, error) {
	if err := conn.SetReadDeadline(time.Now().Add(greetingTimeout)); err != nil {
		return nil, err
	}
	head := make([]byte, 0, len(http2Preface))
	for len(head) < len(http2Preface) && string(head) == http2Preface[:len(head)] {
		n, err := conn.Read(head[len(head):cap(head)])
		if err != nil {
			return nil, err
		}
		head = head[:len(head)+n]
	}
	return head, conn.SetReadDeadline(time.Time{})
}

// A sniffedConn gives back the bytes that sniff took.
type sniffedConn struct {
	net.Conn
	head   []byte
	forget func() bool // calls off the closing at shutdown
}

func (c *sniffedConn) Read(p []byte) (int, error) {
	if len(c.head) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.head)
	c.head = c.head[n:]
	return n, nil
}

func (c *sniffedConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

func (c *sniffedConn) CloseWrite() error { return guestOf(c).CloseWrite() }

// A branch is the listener of one of the two servers.
type branch struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newBranch(addr net.Addr) *branch {
	return &branch{addr: addr, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (b *branch) Accept() (net.Conn, error) {
	select {
	case conn := <-b.conns:
		return conn, nil
	case <-b.closed:
		return nil, net.ErrClosed
	}
}

func (b *branch) Close() error {
	b.once.Do(func() { close(b.closed) })
	return nil
}

func (b *branch) Addr() net.Addr { return b.addr }
