package grpcapi

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/limit"
)

// discovery describes the Discovery service, with publishes read in turns. gRPC
// reads a message whole before it tells its size, so only the number being read
// can be bounded. Flow control holds back those that wait.
func (i *interceptor) discovery() *grpc.ServiceDesc {
	service := a2anodev1.Discovery_ServiceDesc
	service.Methods = slices.Clone(service.Methods)
	for n, method := range service.Methods {
		if method.MethodName != "Publish" {
			continue
		}
		service.Methods[n].Handler = func(server any, ctx context.Context, read func(any) error, next grpc.UnaryServerInterceptor) (any, error) {
			return method.Handler(server, ctx, func(request any) error { return i.readInTurn(ctx, read, request) }, next)
		}
	}
	return &service
}

func (i *interceptor) readInTurn(ctx context.Context, read func(any) error, request any) error {
	start := time.Now()
	if err := i.Quotas.Uploads.Await(ctx, 1); err != nil {
		i.count(ctx, rpc.OpPublish, start, err)
		return streamError(err)
	}
	defer i.Quotas.Uploads.Release(1)
	defer time.AfterFunc(limit.TransferTimeout, func() { callOf(ctx).conn.Close() }).Stop()
	return read(request)
}
