package enrol

import (
	"errors"
	"fmt"
	"strings"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// The reasons for a refusal.
const (
	unavailable = peerv1.EnrolRefusal_ENROL_REFUSAL_UNAVAILABLE
	invalid     = peerv1.EnrolRefusal_ENROL_REFUSAL_INVALID
	expired     = peerv1.EnrolRefusal_ENROL_REFUSAL_EXPIRED
	used        = peerv1.EnrolRefusal_ENROL_REFUSAL_USED
	barred      = peerv1.EnrolRefusal_ENROL_REFUSAL_BARRED
	forbidden   = peerv1.EnrolRefusal_ENROL_REFUSAL_FORBIDDEN
	foreign     = peerv1.EnrolRefusal_ENROL_REFUSAL_FOREIGN
)

// A refusal is an error that asking again will not mend.
type refusal struct {
	error
	reason peerv1.EnrolRefusal
}

func (r *refusal) Unwrap() error { return r.error }

// refuseBarred leaves out the advice of an error from [Cache.CheckBarred], which is for a credential's file.
// A block is only forbidden: it can end, and no new key escapes it.
func refuseBarred(err error) error {
	if errors.Is(err, record.ErrBlocked) {
		return &refusal{err, forbidden}
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return refuse(barred, "%s", cause)
}

func refuse(reason peerv1.EnrolRefusal, format string, args ...any) error {
	return &refusal{fmt.Errorf(format, args...), reason}
}

// reasonOf takes any error that is not a refusal to be a passing one.
func reasonOf(err error) peerv1.EnrolRefusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.reason
	}
	return unavailable
}

// isFinal reports whether an error is a refusal that any other issuer would repeat.
func isFinal(err error) bool { return reasonOf(err) != unavailable && reasonOf(err) != foreign }
