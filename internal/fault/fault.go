// Package fault gives errors their class, by which the API chooses a status code.
//
// An error's own text is the message for the user, and does not repeat its class.
package fault

import (
	"errors"
	"fmt"
)

// The classes, for [errors.Is].
var (
	ErrInvalid     = errors.New("invalid")
	ErrNotFound    = errors.New("not found")
	ErrConflict    = errors.New("conflict")
	ErrLimit       = errors.New("limit reached")
	ErrUnavailable = errors.New("unavailable")
	ErrStorage     = errors.New("storage failed")
	ErrLocked      = errors.New("data folder in use")
	// ErrPartial is an ErrUnavailable that holds even for what is found: a first
	// sync has brought only part of the fleet.
	ErrPartial = fmt.Errorf("%w: partly synced", ErrUnavailable)
)

// Errorf formats an error that belongs to class.
func Errorf(class error, format string, args ...any) error {
	return &classed{error: fmt.Errorf(format, args...), class: class}
}

type classed struct {
	error
	class error
}

func (e *classed) Unwrap() []error { return []error{e.error, e.class} }
