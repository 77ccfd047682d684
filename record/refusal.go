package record

import (
	"fmt"

	"github.com/a2a-node/a2a-node/internal/fault"
)

// A Reason says why a record was refused.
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
	// Unproven is a card that does not fit a record whose sender had not seen it.
	Unproven Reason = "unproven"
	// NotImported is an import from no partner that this node has, or of an agent that is not exported to it.
	NotImported Reason = "not_imported"
)

// Reasons lists them all.
func Reasons() []Reason {
	return []Reason{Malformed, Oversized, Forged, Trespass, Expired, Early, Revoked, OverQuota, UnknownKind, Unproven, NotImported}
}

// Hostile reports whether no honest node could have sent such a record. The
// other reasons depend on a clock, a setting, a version or a revocation, on
// which honest nodes may differ.
func (r Reason) Hostile() bool {
	return r == Malformed || r == Oversized || r == Forged || r == Trespass
}

// A Refusal is why one record was not taken.
type Refusal struct {
	Reason Reason
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

// Is places a full quota in [fault.ErrLimit] and every other refusal in [fault.ErrInvalid].
func (r *Refusal) Is(class error) bool {
	if r.Reason == OverQuota {
		return class == fault.ErrLimit
	}
	return class == fault.ErrInvalid
}

// Refuse formats a [Refusal].
func Refuse(reason Reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
