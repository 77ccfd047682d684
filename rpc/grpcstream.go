package rpc

import (
	"context"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A boundStream ends with the server, or when its client stops reading.
type boundStream struct {
	grpc.ServerStream
	ctx  context.Context
	room *room
	// queue counts the bytes that gRPC has taken for this stream and not yet sent.
	queue *semaphore.Weighted
}

func newBoundStream(ctx context.Context, stream grpc.ServerStream, room *room) *boundStream {
	return &boundStream{ServerStream: stream, ctx: ctx, room: room, queue: semaphore.NewWeighted(maxStreamQueue)}
}

func (s *boundStream) Context() context.Context { return s.ctx }

// RecvMsg bounds a request, which its stream may keep for as long as it lasts.
func (s *boundStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	return checkQuery(request.(proto.Message))
}

// SendMsg gives the client transferTimeout to make room for a message. gRPC has
// no deadline for a send, so the wait is here, and gRPC's own queue never fills.
func (s *boundStream) SendMsg(message any) error {
	held := newHeldMessage(message.(proto.Message))
	share := min(held.size, maxStreamQueue)
	if err := acquireInTime(s.ctx, s.queue, share, errStreamUnread); err != nil {
		return streamError(err)
	}
	held.onRelease(func() { s.queue.Release(share) })
	await := func(q *quota, n int64) error { return q.await(s.ctx, n) }
	if err := held.hold(callerOf(s.ctx), s.room.events, s.room.unread, await); err != nil {
		return streamError(err)
	}
	return s.ServerStream.SendMsg(held)
}

func errStreamUnread() error {
	return refuse(overLimit, "the stream was not read for %s: read it faster, and open a new one to catch up", transferTimeout)
}
