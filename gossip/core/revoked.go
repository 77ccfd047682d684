package core

import (
	"errors"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A link on which either end is revoked carries that revocation and nothing more, and then closes. A
// revoked node passes its own revocation on too, since it may be the only way to the nodes behind it.

// ErrRevoked is why a connection with a revoked end is closed.
var ErrRevoked = errors.New("a credential at one end of it is revoked")

func (c *Core) enforceRevocations() {
	c.refreshSelf()
	c.refreshGraph()
	for _, l := range c.links {
		if !l.endIfRevoked() && l.isOpen() {
			// A purged record may have superseded a valid one, which must now be fetched again.
			l.reconcile(0)
		}
	}
}

func (l *link) endIfRevoked() (isRevoked bool) {
	var revocations []*peerv1.SignedRecord
	for _, identity := range []*signing.Identity{l.peerIdentity, l.ownIdentity} {
		if rec := l.core.Replica.RevocationOf(identity); rec != nil {
			revocations = append(revocations, rec.Signed)
		}
	}
	if revocations != nil && l.ending == nil && !l.closed {
		l.frames = nil
		l.endWith(&peerv1.Frame{Kind: &peerv1.Frame_Revoked{Revoked: &peerv1.Revoked{Revocations: revocations}}}, ErrRevoked)
	}
	return revocations != nil
}

// receiveRevoked takes in the revocations with which a peer ends a connection.
func (l *link) receiveRevoked(frame *peerv1.Revoked) {
	records, err := l.decode(frame.GetRevocations())
	isOther := func(rec *record.Unverified) bool { return rec.GetRevocation() == nil }
	if err != nil || l.peerSentRevoked || len(frame.GetRevocations()) > 2 || slices.ContainsFunc(records, isOther) {
		l.close(violation("it passed off something else as the revocations of a link's two ends"))
		return
	}
	l.peerSentRevoked = true
	l.core.admit(Admit{Records: records, Origin: record.Origin{Peer: l.peerIdentity.String()}}, func(result Admitted) {
		for _, rec := range records {
			if l.core.Replica.RevocationOf(l.peerIdentity) == nil && l.core.Replica.Has(rec.ID) {
				l.core.do(RevocationConfirmed{rec.ID})
			}
		}
		if record.IsHostile(result.Refusal) {
			l.close(result.Refusal)
		}
	})
}
