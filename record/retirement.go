package record

import (
	"bytes"
	"errors"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// NewRoot is the record of root, for the last root of its lineage to sign. It sorts root's lists.
func NewRoot(root *peerv1.Root, now time.Time) *peerv1.Record {
	slices.Sort(root.Adopted)
	slices.SortFunc(root.Kept, bytes.Compare)
	root.Kept = slices.CompactFunc(root.Kept, bytes.Equal)
	return &peerv1.Record{Sequence: rootSequence(root), SignedAt: now.UnixMilli(), Kind: &peerv1.Record_Root{Root: root}}
}

// rootSequence leaves the signer no choice, so a thief cannot outnumber the root that follows.
func rootSequence(root *peerv1.Root) uint64 {
	return uint64(len(root.GetLineage()))<<8 | uint64(root.GetRetired())
}

func checkRoot(r *Unverified) (Key, error) {
	if r.GetSequence() != rootSequence(r.GetRoot()) {
		return Key{}, errors.New("its sequence does not count its roots")
	}
	return RootKey(), checkRoots(r.GetRoot())
}

func checkRoots(root *peerv1.Root) (err error) {
	switch {
	case len(root.GetLineage()) == 0 || uint64(root.GetRetired()) > uint64(len(root.GetLineage())):
		err = errors.New("it names no later root that is in force")
	case !slices.IsSorted(root.GetAdopted()) || !slices.IsSortedFunc(root.GetKept(), bytes.Compare):
		err = errors.New("its lists are not sorted")
	}
	return err
}

// A Retirement is what the fleet's Root record makes void. The zero value, for a fleet with no such record,
// makes nothing void.
type Retirement struct{ *peerv1.Root }

// RetirementIn takes the record of [RootKey], or nil.
func RetirementIn(r *Verified) Retirement {
	if r == nil {
		return Retirement{}
	}
	return Retirement{r.GetRoot()}
}

// Retires reports whether a root is retired, or descends only from retired ones.
func (t Retirement) Retires(root signing.Lineage) bool {
	return !root.Extends(t.GetLineage()[:min(int(t.GetRetired()), len(t.GetLineage()))])
}

// Bars reports whether an identity has nothing but a retired root behind it. An intermediate is adopted by its
// certificate and not by its key, which a thief of the root could certify again with a wider scope.
func (t Retirement) Bars(identity *signing.Identity) bool {
	if identity.Imported != nil || !t.Retires(identity.Lineage) {
		return false
	}
	_, adopted := slices.BinarySearch(t.GetAdopted(), identity.Intermediate)
	return !adopted || identity.Intermediate == ""
}

// Check refuses what a retired root signed, unless that is kept, and a Root that does not go on from this one.
// So of two successors to one root, a node keeps the one that it met first.
func (t Retirement) Check(r *Verified) error {
	if root := r.GetRoot(); root != nil && (!r.Lineage.Extends(t.GetLineage()) || root.GetRetired() < t.GetRetired()) {
		return Refuse(Revoked, "that change of root does not go on from the fleet's, whose root is %.12s\n"+
			"  use the fleet's folder that holds that root", t.GetLineage()[len(t.GetLineage())-1])
	}
	signed := r.rootSigned()
	if signed == nil || r.Imported != nil || !t.Retires(r.Lineage) {
		return nil
	}
	// A thief could sign kept rules again with successors of their own, to rank them above the current root's.
	if _, kept := slices.BinarySearchFunc(t.GetKept(), signed.ID[:], bytes.Compare); kept && signing.Lineage(t.GetLineage()).Extends(r.Lineage) {
		return nil
	}
	return ErrRetiredRoot
}

// ErrRetiredRoot is the refusal of what a retired root has signed.
var ErrRetiredRoot = Refuse(Revoked, "it is signed by a root that has been retired\n  sign it again, with the fleet's folder as `a2a-node root rotate` left it")

// VerifyInForce checks that a root signed r, and that a retirement has not made that void.
func (v Verifier) VerifyInForce(r *Unverified, retirement Retirement) error {
	lineage, err := v.rootOf(r)
	if err != nil {
		return err
	}
	return retirement.Check(&Verified{Unverified: *r, Lineage: lineage})
}

// CompareRulesRoots is positive if a later root signed the rules a than b. Those win whatever their version, or
// a thief of a root could sign the last version that there is.
func CompareRulesRoots(a, b *Unverified) int {
	return signing.RotationsOf(a.Signed.GetSignature()) - signing.RotationsOf(b.Signed.GetSignature())
}
