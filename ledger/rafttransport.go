package ledger

import (
	"context"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"github.com/a2a-node/a2a-node/internal/chanlisten"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A raftTransport is a [raft.StreamLayer] on the peer port. A voter's Raft address
// is its id, which outlasts any network address.
type raftTransport struct {
	*chanlisten.Listener
	ledger *Ledger
	group  string
	// The listener and every connection close when open ends.
	open  context.Context
	close context.CancelFunc
}

func newRaftTransport(ctx context.Context, l *Ledger, group, self string) *raftTransport {
	t := &raftTransport{Listener: chanlisten.New(nodeAddress(self)), ledger: l, group: group}
	t.open, t.close = context.WithCancel(ctx)
	context.AfterFunc(t.open, func() { _ = t.Listener.Close() })
	return t
}

type nodeAddress string

func (nodeAddress) Network() string  { return Protocol }
func (a nodeAddress) String() string { return string(a) }

func (t *raftTransport) Close() error {
	t.close()
	return nil
}

func (t *raftTransport) Dial(id raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	c, _, err := t.ledger.connect(t.open, string(id))
	if err != nil {
		return nil, err
	}
	if err := c.send(&peerv1.Call{Kind: &peerv1.Call_Raft{Raft: t.group}}, timeout); err != nil {
		_ = c.Close()
		return nil, err
	}
	return t.wrap(c), nil
}

func (t *raftTransport) wrap(c *callConn) net.Conn {
	_ = c.SetDeadline(time.Time{}) // Raft sets its own.
	return &raftConn{callConn: c, open: t.open, release: c.closeWith(t.open)}
}

type raftConn struct {
	*callConn
	open    context.Context
	release func() bool
}

// Write sends nothing from the moment that the transport closes, which a voter
// whose disk has failed relies on.
func (c *raftConn) Write(p []byte) (int, error) {
	if c.open.Err() != nil {
		return 0, net.ErrClosed
	}
	return c.callConn.Write(p)
}

func (c *raftConn) Close() error {
	c.release()
	return c.callConn.Close()
}
