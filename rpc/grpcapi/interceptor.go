package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// An interceptor stands before every gRPC handler, to apply the access rule and
// the limits and to count the call.
type interceptor struct {
	*Server
	// serving ends the streams, which would otherwise delay a shutdown.
	serving context.Context
	// operations holds the server's methods, by full name.
	operations map[string]*rpc.Operation
}

func (i *interceptor) learn(services map[string]grpc.ServiceInfo) {
	i.operations = make(map[string]*rpc.Operation)
	for name, service := range services {
		for _, method := range service.Methods {
			fullName := "/" + name + "/" + method.Name
			i.operations[fullName] = rpc.GRPCOperation(fullName)
		}
	}
}

// A call is the context of a gRPC call, with what its headers established.
// It is one allocation, where context.WithValue would need two.
type call struct {
	context.Context
	op     *rpc.Operation
	conn   *countingConn
	caller rpc.Caller
}

type callKey struct{}

func (c *call) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.Context.Value(key)
}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

func callerOf(ctx context.Context) rpc.Caller { return callOf(ctx).caller }

// headers runs before a call's message is read.
func (i *interceptor) headers(ctx context.Context, info *tap.Info) (context.Context, error) {
	from, _ := peer.FromContext(ctx)
	c := &call{Context: ctx, op: i.operations[info.FullMethodName], conn: from.AuthInfo.(*countingConn)}
	if c.op == nil {
		// A caller who may make the call is told that this server lacks it. The name is not logged: a caller may have made it up.
		c.op = rpc.Unknown(rpc.GRPCOperation(info.FullMethodName).Right)
	}
	err := i.admit(c, info.Header)
	if err != nil {
		i.count(metadata.NewIncomingContext(ctx, info.Header), c.op, time.Now(), err)
	}
	return c, err
}

func (i *interceptor) admit(c *call, header metadata.MD) (err error) {
	if overLimitErr := c.conn.limited().OverLimit; overLimitErr != nil && c.op.Right != auth.Probe {
		c.conn.askToClose()
		return overLimitErr
	}
	c.caller.Host = first(header[":authority"])
	c.caller.Right, err = i.Guard.AdmitGRPC(header, c.caller.Host, auth.OverLoopback(c.conn.LocalAddr(), c.conn.RemoteAddr()), c.op.Right)
	if err != nil || c.op != rpc.OpPublish {
		return err
	}
	// Headers do not say how large the message is, so the calls are counted.
	if err := i.Quotas.Publishes.Take(1); err != nil {
		return err
	}
	context.AfterFunc(c, func() { i.Quotas.Publishes.Release(1) })
	return nil
}

func (i *interceptor) unary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	start, op := time.Now(), callOf(ctx).op
	response, err := i.answer(ctx, op, request.(proto.Message), handle)
	i.count(ctx, op, start, err)
	if err != nil {
		return nil, apierror.From(err)
	}
	return response, nil
}

func (i *interceptor) answer(ctx context.Context, op *rpc.Operation, request proto.Message, handle grpc.UnaryHandler) (any, error) {
	if err := checkRequest(op, request); err != nil {
		return nil, err
	}
	if op.IsWrite {
		return i.write(ctx, request, handle)
	}
	response, err := handle(ctx, request)
	if err != nil {
		return nil, err
	}
	held := newHeldMessage(response.(proto.Message))
	return held, held.hold(callOf(ctx).conn, i.Quotas.Answers, i.Quotas.Unread, (*limit.Quota).Take)
}

// write never refuses an answer, since the change is made by then. The answer
// keeps the request's share instead.
func (i *interceptor) write(ctx context.Context, request proto.Message, handle grpc.UnaryHandler) (any, error) {
	weight := rpc.Weigh(request)
	if err := i.Quotas.Bodies.Take(weight); err != nil {
		return nil, err
	}
	response, err := handle(ctx, request)
	if err != nil || weight == 0 {
		i.Quotas.Bodies.Release(weight)
		return response, err
	}
	held := newHeldMessage(response.(proto.Message))
	held.keep(callOf(ctx).conn, i.Quotas.Bodies, weight)
	return held, nil
}

func (i *interceptor) stream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	start, op, quota := time.Now(), callOf(stream.Context()).op, i.Quotas.Streams
	if op == rpc.OpWatch {
		quota = i.Quotas.Watches
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(i.serving, cancel)()
	err := quota.Take(1)
	if err == nil {
		defer quota.Release(1)
		err = handle(server, newBoundStream(ctx, stream, i.Quotas))
	} else {
		callOf(ctx).conn.askToClose() // Idle connections of refused watchers would keep lookups out.
	}
	ending := err
	if stream.Context().Err() != nil {
		ending = requestlog.ErrCallerLeft
	}
	i.count(ctx, op, start, ending)
	return err
}

func (i *interceptor) count(ctx context.Context, op *rpc.Operation, start time.Time, err error) {
	if e, wanted := i.Requests.Count(ctx, op, requestlog.GRPC, start, err); wanted {
		i.Requests.Write(ctx, e, first(metadata.ValueFromIncomingContext(ctx, "x-request-id")), first(metadata.ValueFromIncomingContext(ctx, "traceparent")))
	}
}
