package ledger

import (
	"bytes"
	"fmt"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// historyKinds lists the kinds of record that the history holds.
func historyKinds() []peerv1.Kind {
	return []peerv1.Kind{
		peerv1.Kind_KIND_CHARTER, peerv1.Kind_KIND_ROOT, peerv1.Kind_KIND_POLICY, peerv1.Kind_KIND_REVOCATION, peerv1.Kind_KIND_PARTNER,
		peerv1.Kind_KIND_ENROLMENT, peerv1.Kind_KIND_INSTANCE, peerv1.Kind_KIND_SEALED,
	}
}

// isNews reports whether rec belongs in a history whose last record of the same key is
// last, which may be nil.
func isNews(rec, last *record.Unverified) bool {
	switch {
	case last == nil:
		return true
	case rec.GetInstance() != nil:
		// Time counts too, since a revocation lets the numbering start again.
		later := rec.GetSequence() > last.GetSequence() || rec.GetSignedAt() > last.GetSignedAt()
		return later && !restates(rec, last)
	case rec.Rules != nil && record.CompareRulesRoots(rec.Rules, last.Rules) != 0:
		return record.CompareRulesRoots(rec.Rules, last.Rules) > 0
	case rec.GetPartner() != nil && record.CompareRulesRoots(rec, last) != 0:
		return record.CompareRulesRoots(rec, last) > 0
	case rec.GetSequence() != last.GetSequence():
		return rec.GetSequence() > last.GetSequence()
	case rec.GetRevocation() != nil, rec.Rules != nil && rec.Rules.ID == last.Rules.ID:
		return false
	default:
		// Two sides of a partition have each signed a record with this sequence. Follow the
		// merge rule.
		return rec.ID.Compare(last.ID) > 0
	}
}

// restates reports whether an instance is only a renewal or a change of health.
func restates(rec, last *record.Unverified) bool {
	is, was := rec.GetInstance(), last.GetInstance()
	if !rec.Published() || !last.Published() {
		return is.GetState() == was.GetState() && is.GetRevision() == was.GetRevision()
	}
	// A voter cannot see a private card's digest, and does not take the revision's word that the card is the same.
	if rec.Seal != nil && (rec.Seal.Ref != last.Seal.Ref || !bytes.Equal(rec.Seal.Hidden, last.Seal.Hidden)) {
		return false
	}
	return is.GetRevision() == was.GetRevision() && bytes.Equal(is.GetDigest(), was.GetDigest())
}

// follows reports whether rules succeed the policy last, which may be nil. The first rules of a later root
// succeed any, since a retirement may have taken the last away from the nodes.
func follows(rules, last *record.Unverified) bool {
	var id []byte
	if last != nil {
		if later := record.CompareRulesRoots(rules, last.Rules); later != 0 {
			return later > 0
		}
		id = last.Rules.ID[:]
	}
	return rules.GetSequence() == versionOf(last)+1 && bytes.Equal(rules.GetRules().GetPredecessor(), id)
}

func versionOf(policy *record.Unverified) uint64 {
	if policy == nil {
		return 0
	}
	return policy.GetSequence()
}

func lostTo(policy *record.Unverified) error {
	return conflict("the policy was not applied: it does not follow the fleet's, which is at version %d\n"+
		"  read that with `a2a-node policy show`, and apply again", versionOf(policy))
}

// latestKey is a record's key in the file.
func latestKey(key record.Key) []byte {
	return fmt.Appendf(latestPrefix(key.Kind), "%s\x00%s", key.Node, key.Name)
}

func isHistoric(rec *record.Unverified) bool { return slices.Contains(historyKinds(), rec.Key.Kind) }
