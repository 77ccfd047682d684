package gossip

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

var errSelf = errors.New("that address leads to this node itself")

// accept runs a link that a peer dialled.
func (g *Gossip) accept(ctx context.Context, c *conn) {
	defer c.Close()
	l, err := g.exchangeHellos(c, false)
	if err != nil {
		g.log.Debug("refused a link", "from", c.RemoteAddr(), "error", err)
		return
	}
	_ = g.runLink(ctx, l) // runLink has logged why the link ended.
}

// connect dials address and runs a link to it. It calls opened once, when the
// link is live or has failed.
func (g *Gossip) connect(ctx context.Context, address string, isAudit bool, opened func(*peerv1.Hello, error)) {
	raw, err := g.port.dialTCP(ctx, address)
	if err != nil {
		opened(nil, err)
		return
	}
	g.openLink(ctx, raw, address, isAudit, opened)
}

// openLink is the rest of connect, once address has answered.
func (g *Gossip) openLink(ctx context.Context, raw net.Conn, address string, isAudit bool, opened func(*peerv1.Hello, error)) {
	c, err := g.port.handshake(ctx, raw, tls.Client, []string{linkProtocol})
	if err != nil {
		opened(nil, err)
		return
	}
	defer c.Close()
	l, err := g.exchangeHellos(c, isAudit)
	if err != nil {
		opened(nil, err)
		return
	}
	l.dialled = address
	l.onLive = func() { opened(l.peer, nil) }
	if err := g.runLink(ctx, l); !l.live.Load() {
		opened(l.peer, err)
	}
}

// exchangeHellos checks the peer's Hello, and returns a link that is not running yet.
func (g *Gossip) exchangeHellos(c *conn, isAudit bool) (*link, error) {
	timeout := time.AfterFunc(handshakeTimeout, func() { _ = c.Close() })
	defer timeout.Stop()

	s := newStream(c)
	if frame := g.revokedFrame(c); frame != nil {
		return nil, g.refuseRevoked(c, s, frame)
	}
	node := g.self.Node()
	ours := &peerv1.Hello{
		Id: node.GetId(), Start: node.GetStart(), Name: node.GetName(), Region: node.GetRegion(), Address: node.GetAddress(),
		Kinds: record.Kinds(), DialBack: !g.reachable.Load(), Visit: isAudit, Unsynced: g.Unsynced() != nil, TakesHeaders: true,
	}
	// If this fails, reading says why: a peer's refusal of our certificate arrives that way.
	_ = s.Send(&peerv1.Frame{Kind: &peerv1.Frame_Hello{Hello: ours}})
	frame, err := s.Recv()
	if err != nil {
		return nil, err
	}
	if revoked := frame.GetRevoked(); revoked != nil {
		return nil, errors.Join(errRevoked, g.receiveRevoked(c, revoked))
	}
	theirs := frame.GetHello()
	if err := g.checkHello(c, theirs); err != nil {
		return nil, err
	}
	return newLink(g, c, s, ours, theirs), nil
}

func (g *Gossip) checkHello(c *conn, hello *peerv1.Hello) error {
	node := &peerv1.Node{Id: hello.GetId(), Name: hello.GetName(), Region: hello.GetRegion(), Address: hello.GetAddress()}
	switch err := record.CheckNode(node); {
	case err != nil:
		return fmt.Errorf("its hello is malformed: %w", err)
	case record.NamespaceOf(hello.GetId()) != c.peer.Namespace:
		return fmt.Errorf("it claims the id %s with a credential of namespace %s", hello.GetId(), c.peer.Namespace)
	case hello.GetStart() == g.bootID:
		return errSelf
	case g.isBanned(c.peer.KeyID):
		return errors.New("its credential sent a hostile record a moment ago")
	}
	return nil
}

// runLink has l carry records until it ends, and returns why it did.
func (g *Gossip) runLink(ctx context.Context, l *link) error {
	if err := g.addLink(l); err != nil {
		return err
	}
	err := l.run(ctx)

	g.mu.Lock()
	g.links = slices.DeleteFunc(slices.Clone(g.links), func(other *link) bool { return other == l })
	g.mu.Unlock()
	g.wake()
	if isHostile(err) {
		g.ban(l, err)
	}
	g.log.Debug("a link ended", "peer", l.peer.GetName(), "peer_id", l.peer.GetId(), "cause", err)
	return err
}

func (g *Gossip) addLink(l *link) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.links) >= record.MaxLinks {
		return fmt.Errorf("this node has its limit of %d links", record.MaxLinks)
	}
	held := 0
	for _, other := range g.links {
		if other.conn.peer.KeyID == l.conn.peer.KeyID {
			held++
		}
		// A peer that dials again may have seen the old link break.
		if other.peer.GetId() == l.peer.GetId() {
			other.probe(pingTimeout)
		}
	}
	if held >= maxLinksPerCredential {
		return fmt.Errorf("this node has its limit of %d links to one credential", maxLinksPerCredential)
	}
	g.links = append(slices.Clip(g.links), l)
	return nil
}
