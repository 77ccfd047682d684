package rpc

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// newGRPCServer returns a server whose streams end when ctx does.
func newGRPCServer(ctx context.Context, service *service, governance *governance, guard *guard) *grpc.Server {
	server := grpc.NewServer(
		// A tap runs on the headers, so a caller with no right to publish
		// cannot make the node read 16 MiB.
		grpc.InTapHandle(guard.admitCall),
		grpc.UnaryInterceptor(interceptCall),
		grpc.StreamInterceptor(endStreamsWith(ctx)),
		grpc.MaxRecvMsgSize(maxMessageSize),
		grpc.MaxHeaderListSize(maxHeaderListSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.ConnectionTimeout(greetingTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: heartbeatInterval, Timeout: transferTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minPingInterval, PermitWithoutStream: true}),
		// Workers spare each lookup the growing of a new goroutine's stack.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
		grpc.WaitForHandlers(true),
	)
	a2anodev1.RegisterDiscoveryServer(server, &grpcFace{service: service})
	if governance != nil {
		a2anodev1.RegisterGovernanceServer(server, governance)
	}
	healthv1.RegisterHealthServer(server, &health{node: service.node})
	reflection.Register(server)
	return server
}

// admitCall applies the access rule to a gRPC call.
func (g *guard) admitCall(ctx context.Context, call *tap.Info) (context.Context, error) {
	from, ok := peer.FromContext(ctx)
	return ctx, g.admit(caller{
		loopback:      ok && overLoopback(from.LocalAddr, from.Addr),
		host:          first(call.Header[":authority"]),
		origin:        first(call.Header["origin"]),
		authorization: first(call.Header["authorization"]),
	}, needOf(call.FullMethodName))
}

// needOf takes a method that it does not know for a write.
func needOf(method string) right {
	switch method {
	case a2anodev1.Discovery_Find_FullMethodName,
		a2anodev1.Discovery_Get_FullMethodName,
		a2anodev1.Discovery_GetOriginal_FullMethodName,
		a2anodev1.Discovery_GetKeys_FullMethodName,
		a2anodev1.Discovery_Watch_FullMethodName,
		a2anodev1.Discovery_ListPeers_FullMethodName,
		a2anodev1.Discovery_GetStatus_FullMethodName:
		return mayRead
	case a2anodev1.Governance_GetFleet_FullMethodName,
		a2anodev1.Governance_PreviewRevocation_FullMethodName,
		a2anodev1.Governance_GetPolicy_FullMethodName,
		a2anodev1.Governance_PreviewPolicy_FullMethodName,
		a2anodev1.Governance_GetLedger_FullMethodName,
		a2anodev1.Governance_DraftCharter_FullMethodName,
		a2anodev1.Governance_History_FullMethodName,
		a2anodev1.Governance_GetAnchors_FullMethodName:
		return mayRead
	case a2anodev1.Governance_Revoke_FullMethodName,
		a2anodev1.Governance_ApplyPolicy_FullMethodName,
		a2anodev1.Governance_EnactCharter_FullMethodName:
		return mayRead // The root's signature is their authority.
	case healthv1.Health_Check_FullMethodName,
		healthv1.Health_List_FullMethodName,
		healthv1.Health_Watch_FullMethodName:
		return mayProbe
	}
	if strings.HasPrefix(method, "/grpc.reflection.") {
		return mayRead
	}
	return mayWrite
}

// authorityOf returns the host that the caller asked for.
func authorityOf(ctx context.Context) string {
	return first(metadata.ValueFromIncomingContext(ctx, ":authority"))
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// interceptCall checks a request, and gives an error its code.
func interceptCall(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if err := checkRequest(request.(proto.Message)); err != nil {
		return nil, err
	}
	response, err := handle(ctx, request)
	if err != nil {
		return nil, refusalOf(err)
	}
	return response, nil
}

func checkRequest(request proto.Message) error {
	switch request.(type) {
	case *a2anodev1.PublishRequest:
		return nil // The service bounds it.
	case *a2anodev1.PreviewPolicyRequest, *a2anodev1.ApplyPolicyRequest, *a2anodev1.EnactCharterRequest:
		if proto.Size(request) > maxSignedSize {
			return errSignedTooLarge
		}
		return nil
	}
	return checkQuery(request)
}

// checkQuery bounds a request's size. It also refuses a filter that only a
// later version of the API has, which protobuf would drop in silence.
func checkQuery(request proto.Message) error {
	if proto.Size(request) > maxQuerySize {
		return errQueryTooLarge
	}
	if lookup, ok := request.(interface{ GetQuery() *a2anodev1.Query }); ok {
		query := lookup.GetQuery()
		if hasUnknownFields(request) || hasUnknownFields(query) || hasUnknownFields(query.GetSkills()) {
			return refuse(invalid, "the query has a field that this node does not know: upgrade the node, or leave the field out")
		}
	}
	return nil
}

func hasUnknownFields(message proto.Message) bool {
	return len(message.ProtoReflect().GetUnknown()) > 0
}

// streamError tells a stream's own deadline from the node's reasons to end it.
func streamError(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	return refusalOf(err)
}

// endStreamsWith keeps watches, which never finish, from delaying a shutdown.
func endStreamsWith(serving context.Context) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		ctx, cancel := context.WithCancel(stream.Context())
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		return handle(server, &boundStream{ServerStream: stream, ctx: ctx})
	}
}

// A boundStream ends with the server, or when its client stops reading.
type boundStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *boundStream) Context() context.Context { return s.ctx }

// SendMsg gives the client transferTimeout to make room for a message. gRPC has
// no deadline for a send: only the handler's return ends one that is blocked.
func (s *boundStream) SendMsg(message any) error {
	sent := make(chan error, 1)
	go func() { sent <- s.ServerStream.SendMsg(message) }()
	select {
	case err := <-sent:
		return err
	case <-time.After(transferTimeout):
		return status.Errorf(codes.ResourceExhausted, "the stream was not read for %s: read it faster, and open a new one to catch up", transferTimeout)
	}
}
