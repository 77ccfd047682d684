package ledger

import (
	"errors"
	"strings"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// errUncertain is the class of failure after which a write may yet take effect.
var errUncertain = fault.Errorf(fault.ErrUnavailable, "the outcome is unknown")

var errNoLeader = unavailable("the voters have no leader")

var errNoLedger = conflict("this fleet has no ledger, which policy and history need\n" +
	"  run a node with --voter, and then `a2a-node ledger init`")

func invalid(format string, args ...any) error {
	return fault.Errorf(fault.ErrInvalid, format, args...)
}

func conflict(format string, args ...any) error {
	return fault.Errorf(fault.ErrConflict, format, args...)
}

func unavailable(format string, args ...any) error {
	return fault.Errorf(fault.ErrUnavailable, format, args...)
}

func uncertain(format string, args ...any) error {
	return fault.Errorf(errUncertain, format, args...)
}

// isFinal reports whether asking again, or asking another voter, would not help.
func isFinal(err error) bool {
	return err == nil || errors.Is(err, fault.ErrInvalid) || errors.Is(err, fault.ErrConflict)
}

func outcomeOf(err error) *peerv1.Outcome {
	if err == nil {
		return &peerv1.Outcome{Code: peerv1.Outcome_CODE_DONE}
	}
	outcome := &peerv1.Outcome{Code: peerv1.Outcome_CODE_UNAVAILABLE, Message: strings.ToValidUTF8(err.Error(), "?")}
	switch {
	case errors.Is(err, fault.ErrInvalid):
		outcome.Code = peerv1.Outcome_CODE_INVALID
	case errors.Is(err, fault.ErrConflict):
		outcome.Code = peerv1.Outcome_CODE_CONFLICT
	case errors.Is(err, errUncertain):
		outcome.Code = peerv1.Outcome_CODE_UNKNOWN
	}
	return outcome
}

func errorOf(outcome *peerv1.Outcome) error {
	switch outcome.GetCode() {
	case peerv1.Outcome_CODE_DONE:
		return nil
	case peerv1.Outcome_CODE_INVALID:
		return invalid("%s", outcome.GetMessage())
	case peerv1.Outcome_CODE_CONFLICT:
		return conflict("%s", outcome.GetMessage())
	case peerv1.Outcome_CODE_UNAVAILABLE:
		return unavailable("%s", outcome.GetMessage())
	default:
		return uncertain("%s", outcome.GetMessage())
	}
}
