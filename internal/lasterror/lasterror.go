// Package lasterror holds the result of a repeated operation, so that a failure is
// logged once when it begins and once when it ends.
package lasterror

import "sync/atomic"

// A Change says how a result differs from the one before it.
type Change uint8

const (
	// Unchanged is a success after a success, or any error after an error.
	Unchanged Change = iota
	// Failed is an error after a success.
	Failed
	// Recovered is a success after an error.
	Recovered
)

// A Value is the last result. The zero value is a success. It is safe for concurrent use.
type Value struct{ err atomic.Pointer[error] }

// Set stores the latest result, which is nil for a success.
func (v *Value) Set(err error) Change {
	var next *error
	if err != nil {
		next = &err
	}
	previous := v.err.Swap(next)
	switch {
	case previous == nil && next != nil:
		return Failed
	case previous != nil && next == nil:
		return Recovered
	}
	return Unchanged
}

// Err returns the last result.
func (v *Value) Err() error {
	if err := v.err.Load(); err != nil {
		return *err
	}
	return nil
}
