package core

import (
	"errors"
	"fmt"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A link on which either end is revoked carries that revocation and nothing more, and then closes. A
// revoked node passes its own revocation on too, since it may be the only way to the nodes behind it.
//
// A peer of a blocked namespace is told only that, and not the policy. A node never refuses a link for its own
// block, or it would not hear that the block has ended.
//
// Whoever refuses may be the one that is behind. So the other end answers with its record of the roots, and with
// its policy if that is a later one.

// ErrRevoked is why a connection with a revoked end is closed.
var ErrRevoked = errors.New("a credential at one end of it is revoked")

// maxLastRecords is a revocation for each end, the roots and the policy.
const maxLastRecords = 4

// enforceBars ends the links that may not go on. purged says whether records may have been dropped.
func (c *Core) enforceBars(purged bool) {
	if purged {
		c.refreshSelf()
		c.refreshGraph()
	}
	for _, l := range c.links {
		if !l.endIfBarred() && l.isOpen() && purged {
			// A purged record may have superseded a valid one, which must now be fetched again.
			l.reconcile(0)
		}
	}
}

func (l *link) endIfBarred() (isBarred bool) {
	replica, frame := l.core.Replica, new(peerv1.Revoked)
	var cause error
	if policy := replica.Record(record.PolicyKey()); record.Blocks(record.RulesIn(policy), l.peerIdentity.Namespace) {
		frame.BlockedBy, cause = new(policy.GetSequence()), fmt.Errorf("%w %s", record.ErrBlocked, l.peerIdentity.Namespace)
	}
	for _, identity := range []*signing.Identity{l.peerIdentity, l.ownIdentity} {
		switch rec := replica.RevocationOf(identity); {
		case rec == nil:
			continue
		case rec.Protocol() == 0:
			frame.Revocations = append(frame.Revocations, rec.Signed)
		case rec.GetRoot() == nil:
			frame.Proofs = append(frame.Proofs, rec.Proof())
		}
		cause = ErrRevoked
	}
	if cause != nil {
		l.endWithRevoked(frame, cause)
	}
	return cause != nil
}

func (l *link) endWithRevoked(frame *peerv1.Revoked, cause error) {
	if l.ending != nil || l.closed {
		return
	}
	if root := l.core.Replica.Record(record.RootKey()); root != nil {
		frame.Proofs = append(frame.Proofs, root.Proof())
	}
	l.frames = nil
	l.endWith(&peerv1.Frame{Kind: &peerv1.Frame_Revoked{Revoked: frame}}, cause)
}

// receiveRevoked takes in the records with which a peer ends a connection.
func (l *link) receiveRevoked(frame *peerv1.Revoked) {
	envelopes, blobs := slices.Clone(frame.GetRevocations()), make(record.Blobs)
	for _, proof := range frame.GetProofs() {
		envelopes = append(envelopes, proof.GetRecord())
		blobs.Add(proof.GetChain())
	}
	records, err := l.decode(envelopes)
	isOther := func(rec *record.Unverified) bool { return !rec.MayBar() }
	if err != nil || l.peerSentRevoked || len(frame.GetRevocations()) > 2 || len(envelopes) > maxLastRecords || slices.ContainsFunc(records, isOther) {
		l.close(violation("it passed off something else as the revocations of a link's two ends"))
		return
	}
	l.peerSentRevoked = true
	l.core.admit(Admit{Records: records, Blobs: blobs, Origin: record.Origin{Peer: l.peerIdentity.String()}}, func(result Admitted) {
		for _, rec := range records {
			if l.core.Replica.RevocationOf(l.peerIdentity) == nil && l.core.Replica.Has(rec.ID) {
				l.core.do(RevocationConfirmed{rec.ID})
			}
		}
		if record.IsHostile(result.Refusal) {
			l.close(result.Refusal)
		} else if !l.endIfBarred() {
			l.answerRefusal(frame)
		}
	})
}

// answerRefusal ends a link that only the peer has a reason to end.
func (l *link) answerRefusal(refusal *peerv1.Revoked) {
	answer, cause := new(peerv1.Revoked), ErrRevoked
	if refusal.BlockedBy != nil {
		cause = fmt.Errorf("it says that %w %s; this node returns by itself once that rule is lifted", record.ErrBlocked, l.ownIdentity.Namespace)
		// Under a later root the versions may have begun again, so any other may be the later.
		if policy := l.core.Replica.Record(record.PolicyKey()); policy != nil && (policy.GetSequence() > refusal.GetBlockedBy() || len(policy.Lineage) > 0) {
			answer.Proofs = append(answer.Proofs, policy.Proof())
		}
	}
	l.endWithRevoked(answer, cause)
}
