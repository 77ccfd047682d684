// Package grpcapi serves a node's service over gRPC.
//
// Its invariant: every call passes the access rule before its message is read, and
// the bytes that gRPC holds for a client count toward a quota. That counting
// (conn.go, frames.go, heldmessage.go) depends on HTTP/2's framing and on gRPC's
// buffer pool, so check it at each upgrade of gRPC.
package grpcapi

import (
	"context"
	"errors"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/limit"
	"github.com/a2a-node/a2a-node/rpc/requestlog"
)

// A Server serves a node's service over gRPC. Its listener must come from [limit.Quotas].
type Server struct {
	Service  *rpc.Service
	Guard    *auth.Guard
	Quotas   *limit.Quotas
	Requests *requestlog.Log
	// APIToken is the token that the Tokens service proves the node to hold.
	APIToken string
}

// Serve serves until ctx ends. It then waits for calls to finish or for their connections to be closed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.newGRPCServer(ctx)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		server.Stop()
		return fmt.Errorf("cannot serve gRPC on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	server.GracefulStop()
	if err := <-failed; !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// newGRPCServer returns a server whose streams end when ctx does.
func (s *Server) newGRPCServer(ctx context.Context) *grpc.Server {
	intercept := &interceptor{Server: s, serving: ctx}
	server := grpc.NewServer(
		// A tap runs on the headers, so a caller with no right to publish
		// cannot make the node read 16 MiB.
		grpc.InTapHandle(intercept.headers),
		grpc.UnaryInterceptor(intercept.unary),
		grpc.StreamInterceptor(intercept.stream),
		grpc.Creds(connCredentials{insecure.NewCredentials(), s.Quotas.Arrivals}),
		grpc.ForceServerCodecV2(holdingCodec{encoding.GetCodecV2(protocodec.Name)}),
		grpc.MaxRecvMsgSize(maxMessageSize),
		grpc.MaxHeaderListSize(maxHeaderListSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ConnectionTimeout(limit.GreetingTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: limit.HeartbeatInterval, Timeout: limit.TransferTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minPingInterval, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.WaitForHandlers(true),
	)
	services := &discovery{service: s.Service}
	server.RegisterService(intercept.discovery(), services)
	a2anodev1.RegisterRolloutsServer(server, services)
	a2anodev1.RegisterNodesServer(server, services)
	a2anodev1.RegisterTokensServer(server, newTokenProver(s.APIToken))
	if s.Service.Governance != nil {
		a2anodev1.RegisterGovernanceServer(server, &governance{service: s.Service.Governance})
	}
	healthv1.RegisterHealthServer(server, &health{service: s.Service})
	reflection.Register(server)
	intercept.learn(server.GetServiceInfo())
	return server
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// checkRequest bounds a request's size. It also refuses a filter that only a
// later version of the API has, which protobuf would drop in silence.
func checkRequest(op *rpc.Operation, request proto.Message) error {
	// The service bounds the cards of a publish, without the message around them.
	if op != rpc.OpPublish && int64(proto.Size(request)) > op.MaxRequest.Size {
		return op.MaxRequest.Err
	}
	if lookup, ok := request.(interface{ GetQuery() *a2anodev1.Query }); ok {
		query := lookup.GetQuery()
		if hasUnknownFields(request) || query != nil && hasUnknownFields(query) || query.GetSkills() != nil && hasUnknownFields(query.GetSkills()) {
			return apierror.New(apierror.Invalid, "the query has a field that this node does not know: upgrade the node, or leave the field out")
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
	return apierror.From(err)
}
