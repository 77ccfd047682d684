package requestlog

import (
	"errors"

	"github.com/a2a-node/a2a-node/rpc/apierror"
)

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
	if err == nil || errors.Is(err, ErrCallerLeft) {
		return succeeded
	}
	switch apierror.From(err).Class {
	case apierror.NotFound:
		return wasNotFound
	case apierror.Conflict:
		return wasConflict
	case apierror.Unavailable:
		return wasUnavailable
	case apierror.Unauthenticated, apierror.Forbidden:
		return wasDenied
	case apierror.TooLarge:
		return wasTooLarge
	case apierror.OverLimit:
		return wasOverLimit
	case apierror.Internal, apierror.StorageFailed:
		return failed
	}
	return wasInvalid
}

// ErrCallerLeft is how a stream normally ends.
var ErrCallerLeft = errors.New("the caller left")
