package mcptools

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A session passes messages to a server in this process, and can wait for the
// response to one. To the SDK it is a transport and its connection.
type session struct {
	requests chan jsonrpc.Message
	// emit takes what the server sends, but for responses that call waits for.
	emit      func(jsonrpc.Message) error
	closed    chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	awaited map[jsonrpc.ID]chan *jsonrpc.Response
}

func newSession(emit func(jsonrpc.Message) error) *session {
	return &session{
		requests: make(chan jsonrpc.Message), emit: emit, closed: make(chan struct{}),
		awaited: make(map[jsonrpc.ID]chan *jsonrpc.Response),
	}
}

// send returns once the server has taken the message.
func (s *session) send(ctx context.Context, message jsonrpc.Message) error {
	select {
	case s.requests <- message:
		return nil
	case <-s.closed:
		return mcp.ErrConnectionClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// call sends a request that has an id, and returns its response.
func (s *session) call(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	answered := make(chan *jsonrpc.Response, 1)
	s.mu.Lock()
	s.awaited[request.ID] = answered
	s.mu.Unlock()
	if err := s.send(ctx, request); err != nil {
		return nil, err
	}
	select {
	case response := <-answered:
		return response, nil
	case <-s.closed:
		return nil, mcp.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *session) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (s *session) SessionID() string { return "" }

func (s *session) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.requests:
		return message, nil
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *session) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		s.mu.Lock()
		answered := s.awaited[response.ID]
		delete(s.awaited, response.ID)
		s.mu.Unlock()
		if answered != nil {
			answered <- response
			return nil
		}
	}
	return s.emit(message)
}

func (s *session) Close() error {
	s.closeOnce.Do(func() { close(s.closed) })
	return nil
}
