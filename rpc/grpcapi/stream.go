package grpcapi

import (
	"context"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// A boundStream ends with the server, or when its client stops reading.
type boundStream struct {
	grpc.ServerStream
	ctx    context.Context
	quotas *limit.Quotas
	// queue counts the bytes that gRPC has taken for this stream and not yet sent.
	queue *semaphore.Weighted
}

func newBoundStream(ctx context.Context, stream grpc.ServerStream, quotas *limit.Quotas) *boundStream {
	return &boundStream{ServerStream: stream, ctx: ctx, quotas: quotas, queue: semaphore.NewWeighted(maxStreamQueue)}
}

func (s *boundStream) Context() context.Context { return s.ctx }

// RecvMsg bounds a request, which its stream may keep for as long as it lasts.
func (s *boundStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	return checkRequest(callOf(s.ctx).op, request.(proto.Message))
}

// SendMsg gives the client limit.TransferTimeout to read enough for a message to be queued. gRPC has
// no deadline for a send, so the wait is here, and gRPC's own queue never fills.
func (s *boundStream) SendMsg(message any) error {
	held := newHeldMessage(message.(proto.Message))
	share := min(held.size, maxStreamQueue)
	if err := limit.AcquireInTime(s.ctx, s.queue, share, errStreamUnread); err != nil {
		return streamError(err)
	}
	held.onRelease(func() { s.queue.Release(share) })
	await := func(q *limit.Quota, n int64) error { return q.Await(s.ctx, n) }
	if err := held.hold(callOf(s.ctx).conn, s.quotas.Events, s.quotas.Unread, await); err != nil {
		return streamError(err)
	}
	return s.ServerStream.SendMsg(held)
}

func errStreamUnread() error {
	return apierror.New(apierror.OverLimit, "the stream was not read for %s: read it faster, and open a new one to catch up", limit.TransferTimeout)
}
