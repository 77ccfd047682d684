// Package apierror gives each error the status code with which the API reports it,
// over HTTP and over gRPC.
package apierror

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fault"
)

// A Class is one kind of failure, as each transport reports it.
type Class struct {
	HTTP int
	GRPC codes.Code
	Name string // the gRPC code as HTTP errors spell it
}

// The classes of failure.
var (
	Invalid         = Class{http.StatusBadRequest, codes.InvalidArgument, "INVALID_ARGUMENT"}
	Unauthenticated = Class{http.StatusUnauthorized, codes.Unauthenticated, "UNAUTHENTICATED"}
	Forbidden       = Class{http.StatusForbidden, codes.PermissionDenied, "PERMISSION_DENIED"}
	NotFound        = Class{http.StatusNotFound, codes.NotFound, "NOT_FOUND"}
	WrongMethod     = Class{http.StatusMethodNotAllowed, codes.Unimplemented, "UNIMPLEMENTED"}
	Conflict        = Class{http.StatusConflict, codes.FailedPrecondition, "FAILED_PRECONDITION"}
	TooLarge        = Class{http.StatusRequestEntityTooLarge, codes.ResourceExhausted, "RESOURCE_EXHAUSTED"}
	OverLimit       = Class{http.StatusTooManyRequests, codes.ResourceExhausted, "RESOURCE_EXHAUSTED"}
	Unimplemented   = Class{http.StatusNotImplemented, codes.Unimplemented, "UNIMPLEMENTED"}
	Internal        = Class{http.StatusInternalServerError, codes.Internal, "INTERNAL"}
	BadGateway      = Class{http.StatusBadGateway, codes.Internal, "INTERNAL"}
	Unavailable     = Class{http.StatusServiceUnavailable, codes.Unavailable, "UNAVAILABLE"}
	StorageFailed   = Class{http.StatusInsufficientStorage, codes.Internal, "INTERNAL"}
)

// An Error is a failure as the caller sees it.
type Error struct {
	Class   Class
	Message string
}

// New returns an [Error] of a class.
func New(c Class, format string, args ...any) error {
	return &Error{Class: c, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// GRPCStatus is how gRPC learns the code.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Class.GRPC, e.Message) }

// From gives any error its class.
func From(err error) *Error {
	if r, ok := errors.AsType[*Error](err); ok {
		return r
	}
	if errors.Is(err, context.Canceled) {
		// Either the caller has gone, and reads nothing, or this is true.
		return &Error{Class: Unavailable, Message: "the node is shutting down"}
	}
	return &Error{Class: classOf(err), Message: err.Error()}
}

func classOf(err error) Class {
	switch {
	case errors.Is(err, agentcard.ErrTooLarge):
		return TooLarge
	case errors.Is(err, fault.ErrInvalid):
		return Invalid
	case errors.Is(err, fault.ErrNotFound):
		return NotFound
	case errors.Is(err, fault.ErrConflict):
		return Conflict
	case errors.Is(err, fault.ErrLimit):
		return OverLimit
	case errors.Is(err, fault.ErrUnavailable), errors.Is(err, context.DeadlineExceeded):
		return Unavailable
	case errors.Is(err, fault.ErrStorage):
		return StorageFailed
	}
	return Internal
}
