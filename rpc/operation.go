package rpc

import (
	"errors"
	"net/http"
	"strings"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A face is a way into the service.
type face uint8

const (
	overHTTP face = iota
	overGRPC
	overMCP
	overARD
	faceCount
)

func (f face) String() string { return [...]string{"http", "grpc", "mcp", "ard"}[f] }

// An operation is what a call asks for. Its name is that of the gRPC method, on
// every face, or else the route's pattern. It holds nothing that a caller wrote.
type operation struct {
	name string
	face face
}

const unknownOperation = "unknown"

func httpOperation(r *http.Request) operation {
	byMethod := func(read, method, write string) operation {
		if r.Method == method {
			return operation{name: write}
		}
		return operation{name: read}
	}
	switch r.Pattern {
	case "/v1/agents":
		return byMethod("Find", http.MethodPost, "Publish")
	case "/v1/agents/{namespace}/{name}":
		return byMethod("Get", http.MethodDelete, "Withdraw")
	case "/v1/policy":
		return byMethod("GetPolicy", http.MethodPost, "ApplyPolicy")
	case "/v1/ledger":
		return byMethod("GetLedger", http.MethodPost, "EnactCharter")
	case "/v1/query":
		return operation{name: "Find"}
	case "/v1/watch":
		return operation{name: "Watch"}
	case "/v1/revocations":
		return operation{name: "Revoke"}
	case "/v1/history", "/v1/agents/{namespace}/{name}/history":
		return operation{name: "History"}
	case "/mcp":
		return operation{"Find", overMCP}
	case "/search":
		return operation{"Find", overARD}
	case "/.well-known/ard.json", "/.well-known/ai-catalog.json":
		return operation{r.Pattern, overARD}
	case "/":
		return operation{name: unknownOperation}
	}
	return operation{name: r.Pattern}
}

// grpcOperation takes a method that the server has.
func grpcOperation(method string) operation {
	if strings.HasPrefix(method, "/grpc.") {
		return operation{method, overGRPC}
	}
	return operation{method[strings.LastIndexByte(method, '/')+1:], overGRPC}
}

func (o operation) isLookup() bool { return o.name == "Find" }

func (o operation) isWrite() bool {
	switch o.name {
	case "Publish", "Withdraw", "Revoke", "ApplyPolicy", "EnactCharter":
		return true
	}
	return false
}

// isReport tells the HTTP answers whose size is not known before they are sent.
func (o operation) isReport() bool {
	return o.face == overMCP || o.face == overARD || o.name == "History"
}

func isWatch(method string) bool { return method == a2anodev1.Discovery_Watch_FullMethodName }

// An outcome is how a call ended.
type outcome uint8

const (
	succeeded outcome = iota
	wasInvalid
	wasNotFound
	wasConflict
	wasUnavailable
	wasDenied
	wasTooLarge
	wasOverLimit
	failed
	outcomeCount
)

func (o outcome) String() string {
	return [...]string{"ok", "invalid", "not_found", "conflict", "unavailable", "denied", "too_large", "over_limit", "error"}[o]
}

// isAlarming tells what an operator should hear of from a caller's own mistake.
func (o outcome) isAlarming() bool { return o >= wasDenied }

func outcomeOf(err error) outcome {
	if err == nil || errors.Is(err, errCallerLeft) {
		return succeeded
	}
	switch refusalOf(err).class {
	case notFound:
		return wasNotFound
	case conflict:
		return wasConflict
	case unavailable:
		return wasUnavailable
	case unauthenticated, forbidden:
		return wasDenied
	case tooLarge:
		return wasTooLarge
	case overLimit:
		return wasOverLimit
	case internal, storageFailed:
		return failed
	}
	return wasInvalid
}

// errCallerLeft is how a stream normally ends.
var errCallerLeft = errors.New("the caller left")
