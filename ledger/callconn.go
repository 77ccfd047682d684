package ledger

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A callConn is a connection that carries one call.
type callConn struct {
	net.Conn
	in   *bufio.Reader
	peer *signing.Identity
}

func newCallConn(port Port, c net.Conn) *callConn {
	return &callConn{Conn: c, in: bufio.NewReader(c), peer: port.Peer(c)}
}

func (c *callConn) Read(p []byte) (int, error) { return c.in.Read(p) }

// closeWith closes the connection when ctx ends, unless stop is called first.
func (c *callConn) closeWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

func (c *callConn) send(m proto.Message, timeout time.Duration) error {
	_ = c.SetWriteDeadline(time.Now().Add(timeout)) // On a closed connection the write fails too.
	_, err := protodelim.MarshalTo(c, m)
	return err
}

func (c *callConn) receive(m proto.Message, limit int64, timeout time.Duration) error {
	_ = c.SetReadDeadline(time.Now().Add(timeout))
	return readMessage(c.in, m, limit)
}

func readMessage(r *bufio.Reader, m proto.Message, limit int64) error {
	return protodelim.UnmarshalOptions{MaxSize: limit}.UnmarshalFrom(r, m)
}

// isVoter reports whether the peer's certificate lets it be the voter of this id.
func (c *callConn) isVoter(id string) bool {
	return c.peer.Voter && c.peer.Namespace == record.NamespaceOf(id)
}

// greet checks that the connection is alive and leads to the voter id, or else closes it.
func (c *callConn) greet(ctx context.Context, self, id string) error {
	stop := c.closeWith(ctx)
	reply := new(peerv1.Greeting)
	err := c.send(&peerv1.Greeting{Node: self}, connectTimeout)
	if err == nil {
		err = c.receive(reply, maxCallSize, connectTimeout)
	}
	switch {
	case !stop():
		err = ctx.Err()
	case err == nil && (reply.GetNode() != id || !c.isVoter(id)):
		err = fmt.Errorf("another node than voter %s answers at its address", id)
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}

// An answerFunc takes the answers to a call, all but its outcome.
type answerFunc func(*peerv1.Answer) error

// call makes the connection's call and closes it.
func (c *callConn) call(ctx context.Context, call *peerv1.Call, take answerFunc) error {
	defer c.Close()
	defer c.closeWith(ctx)()
	if err := c.send(call, messageTimeout); err != nil {
		return uncertain("a voter did not take the request: %v", err)
	}
	for {
		answer := new(peerv1.Answer)
		if err := c.receive(answer, maxEntrySize, messageTimeout); err != nil {
			return uncertain("a voter stopped answering")
		}
		if outcome := answer.GetOutcome(); outcome != nil {
			return errorOf(outcome)
		}
		if err := take(answer); err != nil {
			return err
		}
	}
}
