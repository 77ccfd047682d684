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

// revoked is the frame that ends a connection, or nil if neither end is revoked.
func (g *Gossip) revoked(c *conn) *peerv1.Frame {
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

// enforce acts on a new revocation.
func (g *Gossip) enforce() {
	for _, l := range g.allLinks() {
		if !l.severIfRevoked() {
			// What was dropped may have stood in the way of records that still hold.
			l.inbox.resync(0)
		}
	}
	g.port.evict(func(c *conn) bool { return c.protocol != linkProtocol && g.revoked(c) != nil })
	g.wake()
}

func (l *link) severIfRevoked() bool {
	frame := l.gossip.revoked(l.conn)
	if frame != nil && l.severed.CompareAndSwap(nil, frame) {
		signal(l.outbox.ready)
		time.AfterFunc(severTime, func() { l.end(errRevoked) })
	}
	return frame != nil
}

// hearRevoked takes in the revocations with which a peer ends a connection.
func (g *Gossip) hearRevoked(c *conn, frame *peerv1.Revoked) error {
	if len(frame.GetRevocations()) > 2 {
		return violation("it named more revocations than a link has ends")
	}
	for _, signed := range frame.GetRevocations() {
		claim, err := g.store.Decode(signed)
		if err != nil || claim.GetRevocation() == nil {
			return violation("it passed off something else as a revocation")
		}
		if _, err := g.store.Admit([]*record.Unverified{claim}, nil, record.Origin{Peer: c.peer.String()}); err != nil {
			return err
		}
		if g.store.RevocationOf(c.peer) == nil && g.store.Has(claim.ID) {
			g.witnessed.Store(&claim.ID)
		}
	}
	return nil
}

// refuseRevoked answers a new connection in place of a hello, and waits for the
// peer to have read that.
func (g *Gossip) refuseRevoked(c *conn, s stream, frame *peerv1.Frame) error {
	defer time.AfterFunc(severTime, func() { _ = c.Close() }).Stop()
	for err := s.Send(frame); err == nil; {
		_, err = s.Recv()
	}
	return errRevoked
}

// Witnessed waits until a peer that is not revoked shows that it holds this
// revocation, which is one that covers this node.
func (g *Gossip) Witnessed(ctx context.Context, revocation record.ID) error {
	for ; ctx.Err() == nil; sleep.For(ctx, announceInterval) {
		if id := g.witnessed.Load(); id != nil && *id == revocation {
			return nil
		}
	}
	return ErrNoPeer
}

func hasRevocation(records []*record.Verified) bool {
	return slices.ContainsFunc(records, func(r *record.Verified) bool { return r.GetRevocation() != nil })
}
