package record

import (
	"errors"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// RevokeKey is the record, for the root to sign, that revokes a key by its id.
func RevokeKey(keyID string, now time.Time) *peerv1.Record {
	return revoke(&peerv1.Revocation{KeyId: keyID}, now)
}

// RevokeNamespace is the record, for the root to sign, that revokes every
// credential of a namespace issued before now.
func RevokeNamespace(namespace string, now time.Time) *peerv1.Record {
	return revoke(&peerv1.Revocation{Namespace: namespace, IssuedBefore: now.UnixNano()}, now)
}

// The sequence is the time covered, so the winner for a namespace covers the most.
func revoke(revocation *peerv1.Revocation, now time.Time) *peerv1.Record {
	return &peerv1.Record{
		Sequence: uint64(revocation.GetIssuedBefore()), SignedAt: now.UnixMilli(),
		Kind: &peerv1.Record_Revocation{Revocation: revocation},
	}
}

func checkRevocation(r *Unverified) (Key, error) {
	revocation := r.GetRevocation()
	if r.GetSequence() != uint64(revocation.GetIssuedBefore()) {
		return Key{}, errors.New("its sequence is not the time that it covers")
	}
	return RevocationKey(revocation), CheckRevocation(revocation)
}

// CheckRevocation checks the form of what a revocation names.
func CheckRevocation(r *peerv1.Revocation) error {
	switch {
	case r.GetIssuedBefore() < 0:
		// As a sequence it would beat every revocation that covers something.
		return errors.New("it covers a time before 1970")
	case r.GetKeyId() == "":
		return signing.CheckNamespace(r.GetNamespace())
	case r.GetNamespace() != "":
		return errors.New("it names both a key and a namespace")
	}
	return checkKeyID(r.GetKeyId())
}

// Covers reports whether a revocation applies to an identity. None applies to an imported one.
func Covers(r *peerv1.Revocation, identity *signing.Identity) bool {
	if identity.Imported != nil {
		return false
	}
	return slices.Contains(identity.KeyIDs, r.GetKeyId()) || r.GetKeyId() != "" && slices.Contains(identity.FormerIssuers, r.GetKeyId()) ||
		r.GetNamespace() == identity.Namespace && identity.IssuedAt.UnixNano() < r.GetIssuedBefore()
}

// Revokes reports whether the record is a revocation that covers an identity, or a retirement that bars it.
// A partner's apply to that partner alone.
func (r *Unverified) Revokes(identity *signing.Identity) bool {
	if r.Imported != nil {
		return r.SharesFleetWith(identity) && r.Imported.Original.Revokes(identity.Imported.Original)
	}
	return r.GetRevocation() != nil && Covers(r.GetRevocation(), identity) || Retirement{r.GetRoot()}.Bars(identity)
}

// MayRevoke reports whether the record is a revocation or a root.
func (r *Unverified) MayRevoke() bool { return r.GetRevocation() != nil || r.GetRoot() != nil }

// MayBar reports whether the record can shut a node out.
func (r *Unverified) MayBar() bool { return r.MayRevoke() || r.Rules != nil }

// RefuseRevoked is the refusal of what an identity signs after this revocation or retirement.
func (r *Verified) RefuseRevoked(identity *signing.Identity) error {
	if identity.Imported != nil {
		return Refuse(Revoked, "partner %s has revoked credential %s of namespace %s, or retired its root", identity.Imported.Partner, identity.KeyID, identity.Namespace)
	}
	if r.GetRoot() != nil {
		return Refuse(Revoked, "credential %s of namespace %s is under a root that has been retired\n  %s",
			identity.KeyID, identity.Namespace, replacementAdvice(identity))
	}
	return Refuse(Revoked, "credential %s of namespace %s was revoked at %s\n  %s",
		identity.KeyID, identity.Namespace, Stamp(r.Time()), replacementAdvice(identity))
}

func replacementAdvice(identity *signing.Identity) string {
	if identity.Enrolment != "" {
		return "enrol the node again, with `" + RenewalCommand(identity) + "` or as a new pod"
	}
	return "replace its file with a new one from `" + RenewalCommand(identity) + "`"
}

// RenewalCommand is the command that issues a credential in place of an identity's.
// It names a new file, since issue never overwrites one.
func RenewalCommand(identity *signing.Identity) string {
	if identity.Enrolment != "" {
		return "a2a-node invite " + identity.Namespace
	}
	command := "a2a-node issue " + identity.Namespace
	if identity.Voter {
		command += " --voter"
	}
	return command + " --out new.pem"
}
