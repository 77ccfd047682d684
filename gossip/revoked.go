package gossip

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A link on which either end is revoked carries that revocation and nothing more,
// and then closes. A revoked node passes its own revocation on too, since it may
// be the only way to the nodes behind it.

var errRevoked = errors.New("a credential at one end of it is revoked")

// revokedFrame is the frame that ends a connection, or nil if neither end is revoked.
func (g *Gossip) revokedFrame(c *conn) *peerv1.Frame {
	var revocations []*peerv1.SignedRecord
	for _, identity := range []*signing.Identity{c.peer, c.credential.Identity()} {
		if rec := g.store.RevocationOf(identity); rec != nil {
			revocations = append(revocations, rec.Signed)
		}
	}
	if revocations == nil {
		return nil
	}
	return &peerv1.Frame{Kind: &peerv1.Frame_Revoked{Revoked: &peerv1.Revoked{Revocations: revocations}}}
}

// enforceRevocations closes the connections that have a revoked end, and has the other
// links reconcile.
func (g *Gossip) enforceRevocations() {
	for _, l := range g.allLinks() {
		if !l.closeIfRevoked() {
			// A purged record may have superseded a valid one, which must now be fetched again.
			l.inbox.resync(0)
		}
	}
	g.port.evict(func(c *conn) bool { return c.protocol != linkProtocol && g.revokedFrame(c) != nil })
	g.wake()
}

func (l *link) closeIfRevoked() bool {
	frame := l.gossip.revokedFrame(l.conn)
	if frame != nil && l.revokedFrame.CompareAndSwap(nil, frame) {
		signal(l.outbox.ready)
		time.AfterFunc(revokedCloseDelay, func() { l.end(errRevoked) })
	}
	return frame != nil
}

// receiveRevoked takes in the revocations with which a peer ends a connection.
func (g *Gossip) receiveRevoked(c *conn, frame *peerv1.Revoked) error {
	if len(frame.GetRevocations()) > 2 {
		return violation("it named more revocations than a link has ends")
	}
	for _, signed := range frame.GetRevocations() {
		rec, err := g.store.Decode(signed)
		if err != nil || rec.GetRevocation() == nil {
			return violation("it passed off something else as a revocation")
		}
		if _, err := g.store.Admit([]*record.Unverified{rec}, nil, record.Origin{Peer: c.peer.String()}); err != nil {
			return err
		}
		if g.store.RevocationOf(c.peer) == nil && g.store.Has(rec.ID) {
			g.confirmedRevocation.Store(&rec.ID)
		}
	}
	return nil
}

// refuseRevoked answers a new connection in place of a hello, and waits for the
// peer to have read that.
func (g *Gossip) refuseRevoked(c *conn, s stream, frame *peerv1.Frame) error {
	defer time.AfterFunc(revokedCloseDelay, func() { _ = c.Close() }).Stop()
	for err := s.Send(frame); err == nil; {
		_, err = s.Recv()
	}
	return errRevoked
}

// AwaitRevocation waits until a peer that is not revoked shows that it holds this
// revocation, which is one that covers this node.
func (g *Gossip) AwaitRevocation(ctx context.Context, revocation record.ID) error {
	for ; ctx.Err() == nil; sleep.For(ctx, announceInterval) {
		if id := g.confirmedRevocation.Load(); id != nil && *id == revocation {
			return nil
		}
	}
	return errNoPeer
}

func hasRevocation(records []*record.Verified) bool {
	return slices.ContainsFunc(records, func(r *record.Verified) bool { return r.GetRevocation() != nil })
}
