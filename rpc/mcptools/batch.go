package mcptools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastBatchVersion is the last version of MCP that has batches. It is also what
// a server assumes of a client that names none.
const lastBatchVersion = "2025-03-26"

const initializeMethod = "initialize"

// A Batch is the messages of a JSON-RPC batch, each yet to be checked.
//
// The SDK's own batches will not do: it runs all of one at once, fails the whole
// for one bad message, and over stdio never answers one that has a notification.
type Batch []jsontext.Value

// IsBatch reports whether data begins as a batch does.
func IsBatch(data []byte) bool { return jsontext.Value(data).Kind() == '[' }

// ReadBatch reads the batch of a client that speaks this version of MCP, or has
// named none. If it refuses the batch, it returns the response that says why.
func ReadBatch(data []byte, version string) (batch Batch, refusal []byte) {
	version = cmp.Or(version, lastBatchVersion)
	err := json.Unmarshal(data, &batch)
	switch {
	case err != nil:
		return nil, errorResponse(nil, jsonrpc.CodeParseError, "the batch is not valid JSON: %.200v", err)
	case version > lastBatchVersion || !slices.Contains(mcp.SupportedProtocolVersions(), version):
		return nil, errorResponse(nil, jsonrpc.CodeInvalidRequest, "MCP %.40q has no batches: send each message by itself", version)
	case len(batch) == 0 || len(batch) > maxBatch:
		return nil, errorResponse(nil, jsonrpc.CodeInvalidRequest, "the batch has %d messages: send 1 to %d", len(batch), maxBatch)
	}
	return batch, nil
}

// Answer runs the batch in a session of its own, and writes the array of its
// responses. If no message needs one, it writes nothing and returns false.
func (b Batch) Answer(ctx context.Context, server *mcp.Server, w io.Writer) (written bool, err error) {
	s := newSession(func(jsonrpc.Message) error { return nil }) // An array of responses has no place for a notification.
	served, err := server.Connect(ctx, s, &mcp.ServerSessionOptions{State: &mcp.ServerSessionState{
		InitializeParams: &mcp.InitializeParams{ProtocolVersion: lastBatchVersion},
	}})
	if err != nil {
		return false, err
	}
	defer served.Close()
	return b.answerIn(ctx, s, w)
}

// answerIn runs one message at a time, so that a batch holds no more than one call does.
func (b Batch) answerIn(ctx context.Context, s *session, w io.Writer) (written bool, err error) {
	separator := "["
	for _, message := range b {
		response, err := answerBatched(ctx, s, message)
		if err != nil {
			return written, err
		}
		if response == nil {
			continue
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, response); err != nil {
			return true, err
		}
		written, separator = true, ","
	}
	if written {
		_, err = io.WriteString(w, "]\n")
	}
	return written, err
}

// answerBatched returns nil for a message that needs no response.
func answerBatched(ctx context.Context, s *session, data []byte) ([]byte, error) {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return errorResponse(nil, jsonrpc.CodeInvalidRequest, "this is not a JSON-RPC message: %.200v", err), nil
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return nil, s.send(ctx, message)
	}
	if request.Method == initializeMethod {
		return errorResponse(request.ID.Raw(), jsonrpc.CodeInvalidRequest, "initialize may not be in a batch: send it by itself"), nil
	}
	response, err := s.call(ctx, request)
	if err != nil {
		return nil, err
	}
	return jsonrpc.EncodeMessage(response)
}

// errorResponse writes an unknown id as null, as JSON-RPC requires. The SDK leaves it out.
func errorResponse(id any, code int64, format string, args ...any) []byte {
	response, _ := json.Marshal(struct { // Strings and numbers cannot fail, once any bytes are allowed.
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}}, jsontext.AllowInvalidUTF8(true))
	return response
}
