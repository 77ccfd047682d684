package cardstore

import (
	"errors"
	"fmt"
	"maps"
)

// A Reason says why the gate refused a record.
type Reason string

// The reasons for a refusal.
const (
	Malformed   Reason = "malformed"
	Oversized   Reason = "oversized"
	Forged      Reason = "forged"
	Trespass    Reason = "namespace"
	Expired     Reason = "expired"
	Early       Reason = "early"
	Revoked     Reason = "revoked"
	OverQuota   Reason = "quota"
	UnknownKind Reason = "unknown_kind"
)

// Hostile reports whether no honest node could have sent such a record. The
// other reasons depend on a clock, a setting, a version or a revocation, on which honest nodes
// may differ.
func (r Reason) Hostile() bool {
	return r == Malformed || r == Oversized || r == Forged || r == Trespass
}

// A Refusal is the gate's verdict against one record.
type Refusal struct {
	Reason Reason
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

// Is places a full quota in [ErrLimit] and every other refusal in [ErrInvalid].
func (r *Refusal) Is(class error) bool {
	if r.Reason == OverQuota {
		return class == ErrLimit
	}
	return class == ErrInvalid
}

func refuse(reason Reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// IsHostile reports whether err is a refusal that counts against the sender.
func IsHostile(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Reason.Hostile()
}

// These end a record's way in without being a fault of the record.
var (
	errSuperseded = errors.New("a later record is held")
	errIncomplete = errors.New("a blob is missing")
)

// note counts and remembers err if it is a refusal. claim is nil for a record
// that could not be read.
func (s *Store) note(claim *Claim, err error, arrival Arrival) {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		return
	}
	s.refusalsMu.Lock()
	defer s.refusalsMu.Unlock()
	s.refusals[refusal.Reason]++
	if claim != nil {
		s.remember(claim, refusal, arrival)
	}
}

// Refusals counts the records refused since the start.
func (s *Store) Refusals() map[Reason]int {
	s.refusalsMu.Lock()
	defer s.refusalsMu.Unlock()
	return maps.Clone(s.refusals)
}
