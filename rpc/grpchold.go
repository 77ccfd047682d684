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

// A heldMessage is a large message that keeps its share of a quota until gRPC
// has sent it. A handler cannot tell when that is: gRPC queues the bytes, and
// keeps them for as long as the client does not read. So the message poses as
// the pool of its own buffer, and learns when the buffer is handed back.
type heldMessage struct {
	message proto.Message
	release func()
}

// hold takes over a weight that the caller took from the quota. Only closing
// the connection frees what a client never reads.
func hold(ctx context.Context, message any, q *quota, weight int64) *heldMessage {
	from := callerOf(ctx)
	give := sync.OnceFunc(func() { q.give(weight) })
	forget := context.AfterFunc(from.open, give)
	overdue := time.AfterFunc(unreadTimeout, func() { from.Close() })
	return &heldMessage{message: message.(proto.Message), release: func() {
		overdue.Stop()
		forget()
		give()
	}}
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
	data, err := proto.Marshal(held.message)
	if err != nil || mem.IsBelowBufferPoolingThreshold(cap(data)) {
		held.release()
		return mem.BufferSlice{mem.SliceBuffer(data)}, err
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
	return newIntake(conn, c.arrivals), guestOf(conn), nil
}

// AuthType makes a guest a credentials.AuthInfo.
func (*guest) AuthType() string { return "insecure" }

func callerOf(ctx context.Context) *guest {
	from, _ := peer.FromContext(ctx)
	return from.AuthInfo.(*guest)
}
