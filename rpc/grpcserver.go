package rpc

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// newGRPCServer returns a server whose streams end when ctx does.
func (s *Server) newGRPCServer(ctx context.Context) *grpc.Server {
	service, governance := s.service, s.governance
	intercept := &interceptor{Server: s, serving: ctx}
	server := grpc.NewServer(
		// A tap runs on the headers, so a caller with no right to publish
		// cannot make the node read 16 MiB.
		grpc.InTapHandle(intercept.headers),
		grpc.UnaryInterceptor(intercept.unary),
		grpc.StreamInterceptor(intercept.stream),
		grpc.Creds(guestCredentials{insecure.NewCredentials(), s.room.arrivals}),
		grpc.ForceServerCodecV2(holdingCodec{encoding.GetCodecV2(protocodec.Name)}),
		grpc.MaxRecvMsgSize(maxMessageSize),
		grpc.MaxHeaderListSize(maxHeaderListSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ConnectionTimeout(greetingTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: heartbeatInterval, Timeout: transferTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minPingInterval, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.WaitForHandlers(true),
	)
	server.RegisterService(intercept.discovery(), &grpcFace{service: service})
	a2anodev1.RegisterRolloutsServer(server, service.rollouts)
	a2anodev1.RegisterTokensServer(server, s.prover)
	if governance != nil {
		a2anodev1.RegisterGovernanceServer(server, governance)
	}
	healthv1.RegisterHealthServer(server, &health{node: service.node})
	reflection.Register(server)
	intercept.learn(server.GetServiceInfo())
	return server
}

// needOf takes a method that it does not know for a write.
func needOf(method string) right {
	switch method {
	case a2anodev1.Discovery_Find_FullMethodName,
		a2anodev1.Discovery_Get_FullMethodName,
		a2anodev1.Discovery_Why_FullMethodName,
		a2anodev1.Discovery_GetOriginal_FullMethodName,
		a2anodev1.Discovery_GetKeys_FullMethodName,
		a2anodev1.Discovery_Watch_FullMethodName,
		a2anodev1.Rollouts_GetRollout_FullMethodName,
		a2anodev1.Tokens_ProveToken_FullMethodName,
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
