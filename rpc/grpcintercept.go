package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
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
	from, _ := peer.FromContext(ctx)
	need := needOf(call.FullMethodName)
	if unwelcome := from.AuthInfo.(*guest).unwelcome; unwelcome != nil && need != mayProbe {
		return unwelcome
	}
	err := i.guard.admit(caller{
		loopback:      overLoopback(from.LocalAddr, from.Addr),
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
	weight := weigh(response)
	if weight == 0 {
		return response, nil
	}
	if err := i.room.answers.take(weight); err != nil {
		return nil, err
	}
	return hold(ctx, response, i.room.answers, weight), nil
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
	return hold(ctx, response, i.room.bodies, weight), nil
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
		err = handle(server, &boundStream{ServerStream: stream, ctx: ctx, events: i.room.events})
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

// A boundStream ends with the server, or when its client stops reading.
type boundStream struct {
	grpc.ServerStream
	ctx    context.Context
	events *quota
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
// no deadline for a send: only the handler's return ends one that is blocked.
func (s *boundStream) SendMsg(message any) error {
	if weight := weigh(message); weight > 0 {
		if err := s.events.await(s.ctx, weight); err != nil {
			return streamError(err)
		}
		message = hold(s.ctx, message, s.events, weight)
	}
	sent := make(chan error, 1)
	go func() { sent <- s.ServerStream.SendMsg(message) }()
	select {
	case err := <-sent:
		return err
	case <-time.After(transferTimeout):
		return refuse(overLimit, "the stream was not read for %s: read it faster, and open a new one to catch up", transferTimeout)
	}
}
