package rpc

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"
)

// A heldMessage is counted toward a limit until gRPC has sent it. A handler
// cannot tell when that is: gRPC queues the bytes, and keeps them for as long as
// the client does not read. So the message poses as the pool of its own buffer,
// and learns when the buffer is handed back.
type heldMessage struct {
	message proto.Message
	size    int64 // of its buffer
	release func()
}

func newHeldMessage(message proto.Message) *heldMessage {
	return &heldMessage{message: message, size: max(int64(proto.Size(message)), minHeldSize), release: func() {}}
}

// onRelease adds to what is done once the message is sent or dropped.
func (m *heldMessage) onRelease(f func()) {
	earlier := m.release
	m.release = func() {
		earlier()
		f()
	}
}

// keep takes over a weight that the caller took from the quota. Only closing
// the connection frees what a client never reads.
func (m *heldMessage) keep(conn *intake, q *quota, weight int64) {
	give := sync.OnceFunc(func() { q.give(weight) })
	forget := context.AfterFunc(guestOf(conn.Conn).open, give)
	overdue := time.AfterFunc(unreadTimeout, func() { conn.Close() })
	m.onRelease(func() {
		overdue.Stop()
		forget()
		give()
	})
}

// hold counts a large message toward the quota large. It counts a small one
// toward small, unless all that wait on its connection are together small too.
func (m *heldMessage) hold(conn *intake, large, small *quota, take func(*quota, int64) error) error {
	q := large
	if m.size <= maxSmallSize {
		m.onRelease(func() { conn.unsent.Add(-m.size) })
		if conn.unsent.Add(m.size) <= maxSmallSize {
			return nil
		}
		q = small
	}
	if err := take(q, m.size); err != nil {
		m.release()
		return err
	}
	m.keep(conn, q, m.size)
	return nil
}

func (*heldMessage) Get(length int) *[]byte { return new(make([]byte, length)) }

func (m *heldMessage) Put(*[]byte) { m.release() }

// A holdingCodec is protobuf's codec, which also knows a heldMessage.
type holdingCodec struct{ encoding.CodecV2 }

func (c holdingCodec) Marshal(message any) (mem.BufferSlice, error) {
	held, ok := message.(*heldMessage)
	if !ok {
		return c.CodecV2.Marshal(message)
	}
	data, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(make([]byte, 0, held.size), held.message)
	if err != nil {
		held.release()
		return nil, err
	}
	return mem.BufferSlice{mem.NewBuffer(&data, held)}, nil
}

// guestCredentials secure nothing. They make each connection an intake, and are
// how a call learns its connection.
type guestCredentials struct {
	credentials.TransportCredentials
	arrivals *quota
}

func (c guestCredentials) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	in := newIntake(conn, c.arrivals)
	return in, in, nil
}

// AuthType makes an intake a credentials.AuthInfo.
func (*intake) AuthType() string { return "insecure" }

func callerOf(ctx context.Context) *intake {
	from, _ := peer.FromContext(ctx)
	return from.AuthInfo.(*intake)
}
