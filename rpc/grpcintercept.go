package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// An interceptor stands before every gRPC handler, as httpFace.serve does before
// those of HTTP: it applies the access rule and the limits, and notes the call.
type interceptor struct {
	*Server
	// serving ends the streams, which would otherwise delay a shutdown.
	serving context.Context
	methods map[string]bool
}

// learn tells the interceptor which method names are not a caller's invention.
func (i *interceptor) learn(services map[string]grpc.ServiceInfo) {
	i.methods = make(map[string]bool)
	for name, service := range services {
		for _, method := range service.Methods {
			i.methods["/"+name+"/"+method.Name] = true
		}
	}
}

// headers runs before a call's message is read.
func (i *interceptor) headers(ctx context.Context, call *tap.Info) (context.Context, error) {
	err := i.admit(ctx, call)
	if err != nil {
		op := operation{unknownOperation, overGRPC}
		if i.methods[call.FullMethodName] {
			op = grpcOperation(call.FullMethodName)
		}
		i.note(metadata.NewIncomingContext(ctx, call.Header), op, time.Now(), err)
	}
	return ctx, err
}

func (i *interceptor) admit(ctx context.Context, call *tap.Info) error {
	conn, need := callerOf(ctx), needOf(call.FullMethodName)
	if unwelcome := guestOf(conn.Conn).unwelcome; unwelcome != nil && need != mayProbe {
		conn.askToClose()
		return unwelcome
	}
	err := i.guard.admit(caller{
		loopback:      overLoopback(conn.LocalAddr(), conn.RemoteAddr()) && !forwardedForOutsider(call.Header.Get),
		host:          first(call.Header[":authority"]),
		origin:        first(call.Header["origin"]),
		authorization: first(call.Header["authorization"]),
	}, need)
	if err != nil || call.FullMethodName != a2anodev1.Discovery_Publish_FullMethodName {
		return err
	}
	// Headers do not say how large the message is, so the calls are counted.
	if err := i.room.publishes.take(1); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { i.room.publishes.give(1) })
	return nil
}

func (i *interceptor) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	start, op := time.Now(), grpcOperation(info.FullMethod)
	response, err := i.answer(ctx, op, request.(proto.Message), handle)
	i.note(ctx, op, start, err)
	if err != nil {
		return nil, refusalOf(err)
	}
	return response, nil
}

func (i *interceptor) answer(ctx context.Context, op operation, request proto.Message, handle grpc.UnaryHandler) (any, error) {
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	if op.isWrite() {
		return i.write(ctx, request, handle)
	}
	response, err := handle(ctx, request)
	if err != nil {
		return nil, err
	}
	held := newHeldMessage(response.(proto.Message))
	return held, held.hold(callerOf(ctx), i.room.answers, i.room.unread, (*quota).take)
}

// write never refuses an answer, since the change is made by then. The answer
// keeps the request's share instead.
func (i *interceptor) write(ctx context.Context, request proto.Message, handle grpc.UnaryHandler) (any, error) {
	weight := weigh(request)
	if err := i.room.bodies.take(weight); err != nil {
		return nil, err
	}
	response, err := handle(ctx, request)
	if err != nil || weight == 0 {
		i.room.bodies.give(weight)
		return response, err
	}
	held := newHeldMessage(response.(proto.Message))
	held.keep(callerOf(ctx), i.room.bodies, weight)
	return held, nil
}

func (i *interceptor) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	start, places := time.Now(), i.room.streams
	if isWatch(info.FullMethod) {
		places = i.room.watches
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(i.serving, cancel)()
	err := places.take(1)
	if err == nil {
		defer places.give(1)
		err = handle(server, newBoundStream(ctx, stream, i.room))
	} else {
		callerOf(ctx).askToClose() // Idle connections of refused watchers would keep lookups out.
	}
	ending := err
	if stream.Context().Err() != nil {
		ending = errCallerLeft
	}
	i.note(ctx, grpcOperation(info.FullMethod), start, ending)
	return err
}

func (i *interceptor) note(ctx context.Context, op operation, start time.Time, err error) {
	if e, wanted := i.journal.note(ctx, op, start, err); wanted {
		i.journal.write(ctx, e, first(metadata.ValueFromIncomingContext(ctx, "x-request-id")), first(metadata.ValueFromIncomingContext(ctx, "traceparent")))
	}
}
