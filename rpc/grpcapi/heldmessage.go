package grpcapi

import (
	"net"
	"sync"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A heldMessage is counted toward a limit until gRPC has sent it. A handler
// cannot tell when that is: gRPC queues the bytes, and keeps them for as long as
// the client does not read. So the message acts as the pool of its own buffer,
// and learns when the buffer is handed back.
type heldMessage struct {
	message proto.Message
	size    int64 // of its buffer
	buffer  []byte
	// unsentOn is the connection among whose unsent bytes a small message counts.
	unsentOn *countingConn
	cleanup  func() // may be nil
}

func newHeldMessage(message proto.Message) *heldMessage {
	return &heldMessage{message: message, size: max(int64(proto.Size(message)), minHeldSize)}
}

// onRelease adds to what is done once the message is sent or dropped.
func (m *heldMessage) onRelease(f func()) {
	earlier := m.cleanup
	m.cleanup = func() {
		if earlier != nil {
			earlier()
		}
		f()
	}
}

func (m *heldMessage) release() {
	if m.unsentOn != nil {
		m.unsentOn.unsent.Add(-m.size)
	}
	if m.cleanup != nil {
		m.cleanup()
	}
}

// keep takes over a weight that the caller took from the quota. Only closing
// the connection frees what a client never reads.
func (m *heldMessage) keep(conn *countingConn, q *limit.Quota, weight int64) {
	release := sync.OnceFunc(func() { q.Release(weight) })
	forget := conn.limited().AfterClose(release)
	overdue := time.AfterFunc(unreadTimeout, func() { conn.Close() })
	m.onRelease(func() {
		overdue.Stop()
		forget()
		release()
	})
}

// hold counts a large message toward the quota large. It counts a small one
// toward small, unless all that wait on its connection are together small too.
func (m *heldMessage) hold(conn *countingConn, large, small *limit.Quota, take func(*limit.Quota, int64) error) error {
	q := large
	if m.size <= limit.MaxSmallSize {
		m.unsentOn = conn
		if conn.unsent.Add(m.size) <= limit.MaxSmallSize {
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
	var err error
	held.buffer, err = proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(make([]byte, 0, held.size), held.message)
	if err != nil {
		held.release()
		return nil, err
	}
	return mem.BufferSlice{mem.NewBuffer(&held.buffer, held)}, nil
}

// connCredentials secure nothing. They make each connection a countingConn, and are
// how a call learns its connection.
type connCredentials struct {
	credentials.TransportCredentials
	arrivals *limit.Quota
}

func (c connCredentials) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	in := newCountingConn(conn, c.arrivals)
	return in, in, nil
}

// AuthType makes a countingConn a credentials.AuthInfo.
func (*countingConn) AuthType() string { return "insecure" }
