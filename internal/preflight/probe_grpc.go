package preflight

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/a2a-node/a2a-node/agentcard"
)

// callGRPC uses TLS. host:port does not say whether a server does, so with dev
// one that cannot be reached that way is tried without.
func callGRPC(ctx context.Context, in agentcard.Interface, config *tls.Config, dev bool) (reply, error) {
	if _, _, err := net.SplitHostPort(in.URL); err != nil || strings.Contains(in.URL, "/") {
		return reply{skipped, "its address is not host:port"}, nil //nolint:nilerr // Lint has reported the address.
	}
	got, err := getTask(ctx, in, credentials.NewTLS(config))
	if err != nil && dev {
		if plain, plainErr := getTask(ctx, in, insecure.NewCredentials()); plainErr == nil {
			return plain, nil
		}
	}
	return got, err
}

func getTask(ctx context.Context, in agentcard.Interface, transport credentials.TransportCredentials) (reply, error) {
	conn, err := grpc.NewClient("passthrough:///"+in.URL, grpc.WithTransportCredentials(transport), grpc.WithUserAgent("a2a-node"),
		grpc.WithMaxHeaderListSize(maxAnswerSize), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerSize)))
	if err != nil {
		return reply{}, err
	}
	defer conn.Close()
	method, request := getTaskRequest(in)
	ctx = metadata.AppendToOutgoingContext(ctx, "a2a-version", in.ProtocolVersion)
	answer := status.Convert(conn.Invoke(ctx, method, request, new(emptypb.Empty)))
	detail := "it answers " + answer.Code().String()
	switch answer.Code() {
	case codes.OK, codes.NotFound:
		return reply{admitted, detail}, nil
	case codes.Unauthenticated, codes.PermissionDenied:
		return reply{refused, detail}, nil
	case codes.Unimplemented:
		return reply{dead, detail + ", so it does not speak this version"}, nil
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled:
		return reply{}, errors.New(answer.Message())
	}
	return reply{unclear, detail}, nil
}

// getTaskRequest writes the request's fields by number. Linking the generated
// code of both versions would cost every node their descriptors at start.
func getTaskRequest(in agentcard.Interface) (method string, request *emptypb.Empty) {
	field := func(number protowire.Number, value string) []byte {
		return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value)
	}
	method, fields := "/lf.a2a.v1.A2AService/GetTask", append(field(1, in.Tenant), field(2, absentTask)...)
	if isOld(in) {
		method, fields = "/a2a.v1.A2AService/GetTask", field(1, "tasks/"+absentTask)
	}
	request = new(emptypb.Empty)
	request.ProtoReflect().SetUnknown(fields)
	return method, request
}
