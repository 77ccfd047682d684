package cardstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// RevocationKey is the key of the revocation of a key or a namespace.
func RevocationKey(r *peerv1.Revocation) Key {
	// A key's id is longer than any namespace, so the two cannot meet.
	return Key{Kind: peerv1.Kind_KIND_REVOCATION, Name: r.GetKeyId() + r.GetNamespace()}
}

func checkRevocation(claim *Claim) error {
	if claim.GetSequence() != uint64(claim.GetRevocation().GetIssuedBefore()) {
		return errors.New("its sequence is not the time that it covers")
	}
	return CheckRevocation(claim.GetRevocation())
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
	case len(r.GetKeyId()) != 2*len(Hash{}) || !madeOf(r.GetKeyId(), digits+"abcdef"):
		return fmt.Errorf("%.80q is not a key's id, which is 64 hex digits", r.GetKeyId())
	}
	return nil
}

// covers reports whether a revocation applies to an identity.
func covers(r *peerv1.Revocation, identity *signing.Identity) bool {
	return slices.Contains(identity.KeyIDs, r.GetKeyId()) ||
		r.GetNamespace() == identity.Namespace && identity.IssuedAt.UnixNano() < r.GetIssuedBefore()
}

// RevocationOf returns the revocation that covers an identity, or nil.
func (s *Store) RevocationOf(identity *signing.Identity) *Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.revocationOf(identity)
}

func (s *Store) revocationOf(identity *signing.Identity) *Record {
	for _, name := range append([]string{identity.Namespace}, identity.KeyIDs...) {
		record := s.table.get(Key{Kind: peerv1.Kind_KIND_REVOCATION, Name: name})
		if record != nil && covers(record.GetRevocation(), identity) {
			return record
		}
	}
	return nil
}

// CheckIdentity returns an error if an identity is revoked, or not valid at now.
func (s *Store) CheckIdentity(identity *signing.Identity, now time.Time) error {
	if revocation := s.RevocationOf(identity); revocation != nil {
		return revoked(identity, revocation)
	}
	return identity.ValidAt(now)
}

func revoked(identity *signing.Identity, revocation *Record) error {
	return refuse(Revoked, "credential %s of namespace %s was revoked at %s\n  replace its file with a new one from `%s`",
		identity.KeyID, identity.Namespace, stamp(revocation.Time()), RenewalCommand(identity))
}

// RenewalCommand is the command that issues a credential in place of an identity's.
// It names a new file, since issue never overwrites one.
func RenewalCommand(identity *signing.Identity) string {
	command := "a2a-node issue " + identity.Namespace
	if identity.Voter {
		command += " --voter"
	}
	return command + " --out new.pem"
}

// revocable reports whether the record goes when its signer is revoked. A policy
// stays: the root signed its rules, and to drop it would unblock what they block.
func (r *Record) revocable() bool { return r.Signer != nil && r.Rules == nil }

func (s *Store) checkSigner(record *Record) error {
	if record.revocable() {
		if revocation := s.revocationOf(record.Signer); revocation != nil {
			return revoked(record.Signer, revocation)
		}
	}
	return nil
}

// purge drops what a revocation covers. The sequence numbers go too, so that what
// a thief signed cannot stand in the way of the rightful owner.
func (s *Store) purge(revocation *Record) {
	for _, record := range s.table.byID {
		if record.revocable() && covers(revocation.GetRevocation(), record.Signer) {
			if record.Card != nil {
				s.notePurge(record.Agent(), &purge{record.Signer, revocation})
			}
			s.drop(record)
		}
	}
}

// WouldRevoke lists the instances that a revocation would take away, by agent.
func (s *Store) WouldRevoke(revocation *peerv1.Revocation) []*Instance {
	return s.instancesWhere(func(i *Instance) bool { return covers(revocation, i.record.Signer) })
}

// WouldCutOff lists the ids of the nodes that a revocation would cut off, in order.
func (s *Store) WouldCutOff(revocation *peerv1.Revocation) (nodes []string) {
	for _, record := range s.Records(peerv1.Kind_KIND_NODE) {
		if covers(revocation, record.Signer) {
			nodes = append(nodes, record.Key.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func (s *Store) instancesWhere(keep func(*Instance) bool) (instances []*Instance) {
	s.mu.RLock()
	agents := slices.Clone(s.index.agents)
	s.mu.RUnlock()
	for _, a := range agents {
		if a == nil {
			continue
		}
		for _, instance := range a.instances {
			if keep(instance) {
				instances = append(instances, instance)
			}
		}
	}
	slices.SortStableFunc(instances, func(a, b *Instance) int { return strings.Compare(a.Agent, b.Agent) })
	return instances
}
