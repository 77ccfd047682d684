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

// A line is a connection that carries one call.
type line struct {
	net.Conn
	in   *bufio.Reader
	peer *signing.Identity
}

func newLine(port Port, c net.Conn) *line {
	return &line{Conn: c, in: bufio.NewReader(c), peer: port.Peer(c)}
}

func (l *line) Read(p []byte) (int, error) { return l.in.Read(p) }

// closeWith closes the line when ctx ends, unless stop is called first.
func (l *line) closeWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = l.Close() })
}

func (l *line) send(m proto.Message, timeout time.Duration) error {
	_ = l.SetWriteDeadline(time.Now().Add(timeout)) // On a closed line the write fails too.
	_, err := protodelim.MarshalTo(l, m)
	return err
}

func (l *line) receive(m proto.Message, limit int64, timeout time.Duration) error {
	_ = l.SetReadDeadline(time.Now().Add(timeout))
	return readMessage(l.in, m, limit)
}

func readMessage(r *bufio.Reader, m proto.Message, limit int64) error {
	return protodelim.UnmarshalOptions{MaxSize: limit}.UnmarshalFrom(r, m)
}

// isVoter reports whether the peer's certificate lets it be the voter of this id.
func (l *line) isVoter(id string) bool {
	return l.peer.Voter && l.peer.Namespace == record.NamespaceOf(id)
}

// greet proves that the line is alive and leads to the voter id, or else closes it.
func (l *line) greet(ctx context.Context, self, id string) error {
	stop := l.closeWith(ctx)
	reply := new(peerv1.Greeting)
	err := l.send(&peerv1.Greeting{Node: self}, connectTimeout)
	if err == nil {
		err = l.receive(reply, maxCallSize, connectTimeout)
	}
	switch {
	case !stop():
		err = ctx.Err()
	case err == nil && (reply.GetNode() != id || !l.isVoter(id)):
		err = fmt.Errorf("another node than voter %s answers at its address", id)
	}
	if err != nil {
		_ = l.Close()
	}
	return err
}

// A sink takes the answers to a call, all but its outcome.
type sink func(*peerv1.Answer) error

// call makes the line's call and closes it.
func (l *line) call(ctx context.Context, call *peerv1.Call, take sink) error {
	defer l.Close()
	defer l.closeWith(ctx)()
	if err := l.send(call, messageTimeout); err != nil {
		return uncertain("a voter did not take the request: %v", err)
	}
	for {
		answer := new(peerv1.Answer)
		if err := l.receive(answer, maxEntrySize, messageTimeout); err != nil {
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
