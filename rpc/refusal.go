package rpc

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

// A class is one kind of failure, as each face reports it.
type class struct {
	http int
	grpc codes.Code
	name string // the gRPC code as HTTP errors spell it
}

var (
	invalid         = class{http.StatusBadRequest, codes.InvalidArgument, "INVALID_ARGUMENT"}
	unauthenticated = class{http.StatusUnauthorized, codes.Unauthenticated, "UNAUTHENTICATED"}
	forbidden       = class{http.StatusForbidden, codes.PermissionDenied, "PERMISSION_DENIED"}
	notFound        = class{http.StatusNotFound, codes.NotFound, "NOT_FOUND"}
	wrongMethod     = class{http.StatusMethodNotAllowed, codes.Unimplemented, "UNIMPLEMENTED"}
	conflict        = class{http.StatusConflict, codes.FailedPrecondition, "FAILED_PRECONDITION"}
	tooLarge        = class{http.StatusRequestEntityTooLarge, codes.ResourceExhausted, "RESOURCE_EXHAUSTED"}
	overLimit       = class{http.StatusTooManyRequests, codes.ResourceExhausted, "RESOURCE_EXHAUSTED"}
	internal        = class{http.StatusInternalServerError, codes.Internal, "INTERNAL"}
	unavailable     = class{http.StatusServiceUnavailable, codes.Unavailable, "UNAVAILABLE"}
	storageFailed   = class{http.StatusInsufficientStorage, codes.Internal, "INTERNAL"}
)

// A refusal is an error as the caller sees it.
type refusal struct {
	class   class
	message string
}

func refuse(c class, format string, args ...any) error {
	return &refusal{class: c, message: fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string { return r.message }

// GRPCStatus is how gRPC learns the code.
func (r *refusal) GRPCStatus() *status.Status { return status.New(r.class.grpc, r.message) }

// refusalOf gives any error its class.
func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if errors.Is(err, context.Canceled) {
		// Either the caller has gone, and reads nothing, or this is true.
		return &refusal{class: unavailable, message: "the node is shutting down"}
	}
	return &refusal{class: classOf(err), message: err.Error()}
}

func classOf(err error) class {
	switch {
	case errors.Is(err, agentcard.ErrTooLarge):
		return tooLarge
	case errors.Is(err, fault.ErrInvalid):
		return invalid
	case errors.Is(err, fault.ErrNotFound):
		return notFound
	case errors.Is(err, fault.ErrConflict):
		return conflict
	case errors.Is(err, fault.ErrLimit):
		return overLimit
	case errors.Is(err, fault.ErrUnavailable), errors.Is(err, context.DeadlineExceeded):
		return unavailable
	case errors.Is(err, fault.ErrStorage):
		return storageFailed
	}
	return internal
}

var (
	errQueryTooLarge   = refuse(tooLarge, "the query is larger than the limit of %d KiB: use fewer filters", maxQuerySize>>10)
	errSignedTooLarge  = refuse(tooLarge, "the request is larger than the limit of %d KiB, which no policy, charter or revocation reaches", maxSignedSize>>10)
	errPublishTooLarge = refuse(tooLarge, "the request is larger than the limit of %d MiB: publish the cards in several requests", maxPublishSize>>20)
)
