package mcptools

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves one host, a message or a batch to a line, until in or ctx
// ends. A read of stdin cannot be interrupted, so one may outlast it.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	host := &stdioHost{out: out}
	host.session = newSession(host.writeMessage)
	served, err := server.Connect(ctx, host.session, nil)
	if err != nil {
		return err
	}
	defer served.Close()
	defer host.session.Close() // first, which cancels the calls under way
	ended := make(chan error, 1)
	go func() { ended <- host.readLines(ctx, in) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A stdioHost is the program at the other end of stdin and stdout.
type stdioHost struct {
	session *session
	version string // of MCP, once it is agreed

	mu  sync.Mutex // keeps lines whole
	out io.Writer
}

func (h *stdioHost) readLines(ctx context.Context, in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		// The server may read a message after the scanner has reused its buffer.
		if err := h.handleLine(ctx, bytes.Clone(bytes.TrimSpace(lines.Bytes()))); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (h *stdioHost) handleLine(ctx context.Context, line []byte) error {
	if len(line) == 0 {
		return nil
	}
	if IsBatch(line) {
		return h.handleBatch(ctx, line)
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method == initializeMethod {
		return h.initialize(ctx, request)
	}
	return h.session.send(ctx, message)
}

// initialize waits for the version, which decides how the next line is read.
func (h *stdioHost) initialize(ctx context.Context, request *jsonrpc.Request) error {
	response, err := h.session.call(ctx, request)
	if err != nil {
		return err
	}
	var result struct {
		Version string `json:"protocolVersion"`
	}
	if json.Unmarshal(response.Result, &result) == nil { // else it is an error
		h.version = result.Version
	}
	return h.writeMessage(response)
}

func (h *stdioHost) handleBatch(ctx context.Context, line []byte) error {
	batch, refusal := ReadBatch(line, h.version)
	if refusal != nil {
		return h.write(append(refusal, '\n'))
	}
	var responses bytes.Buffer
	if written, err := batch.answerIn(ctx, h.session, &responses); err != nil || !written {
		return err
	}
	return h.write(responses.Bytes())
}

func (h *stdioHost) writeMessage(message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return h.write(append(data, '\n'))
}

func (h *stdioHost) write(line []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := h.out.Write(line)
	return err
}
