package replica

import (
	"errors"
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// checkpointSettling is how long a checkpoint can be replaced. After that not even its
// voter can, so a history cannot be rewritten along with its heads.
const checkpointSettling = 48 * time.Hour

// ErrSuperseded ends a record's way in, and is no fault of the record.
var ErrSuperseded = errors.New("a later record is held")

// Supersedes reports whether a record would replace the one that is held of its key.
func (t *Table) Supersedes(r *record.Unverified, now time.Time) bool {
	if r.GetInstance() == nil {
		return r.Supersedes(t.Resident(r.Key), t.Resident(record.CharterKey()), now)
	}
	held, ok := t.InstanceByKey(r.Key)
	return !ok || r.Version().Supersedes(held.Version(), now)
}

// CheckAdmissible makes the checks that depend on the clock and on what is held, and
// need no cryptography.
func (t *Table) CheckAdmissible(r *record.Unverified, now time.Time) error {
	switch held := t.Resident(r.Key); {
	case !r.FleetWide() && r.Expired(now):
		return record.Refuse(record.Expired, "a record of node %s expired at %s", r.Key.Node, record.Stamp(r.Expiry()))
	case !r.FleetWide() && r.Time().After(now.Add(record.MaxSkew)):
		return record.Refuse(record.Early, "a record of node %s is dated %s, and this node's clock reads %s",
			r.Key.Node, record.Stamp(r.Time()), record.Stamp(now))
	case !t.Supersedes(r, now), held != nil && held.GetCheckpoint() != nil && now.Sub(held.Time()) > checkpointSettling:
		return ErrSuperseded
	}
	return t.checkAllowance(r)
}

// CheckSigner refuses a record whose signer is revoked or retired.
func (t *Table) CheckSigner(r *record.Verified) error {
	if r.Imported != nil {
		return t.checkImport(r)
	}
	if r.FleetWide() {
		return t.Retirement().Check(r)
	}
	if revocation := t.RevocationOf(r.Signer); revocation != nil {
		return revocation.RefuseRevoked(r.Signer)
	}
	if r.Enrolled != nil && t.Retirement().Bars(r.Enrolled) {
		return record.ErrRetiredRoot
	}
	return nil
}

// AwaitsCard reports whether this very record is held, and its card is wanted.
func (t *Table) AwaitsCard(id record.ID) bool {
	i, ok := t.InstanceByID(id)
	return ok && i.CardID() != 0 && i.Holding() == Wanted
}
