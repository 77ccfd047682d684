package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A grpcFace turns gRPC calls into calls of the service.
type grpcFace struct {
	a2anodev1.UnimplementedDiscoveryServer
	service *service
}

func (f *grpcFace) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	return f.service.find(authorityOf(ctx), request)
}

func (f *grpcFace) Get(ctx context.Context, request *a2anodev1.GetRequest) (*a2anodev1.GetResponse, error) {
	if request.GetQuery() == nil {
		return f.service.get(authorityOf(ctx), request.GetId(), nil)
	}
	query, err := storeQuery(request.GetQuery())
	if err != nil {
		return nil, err
	}
	return f.service.get(authorityOf(ctx), request.GetId(), &query)
}

func (f *grpcFace) GetOriginal(_ context.Context, request *a2anodev1.GetOriginalRequest) (*a2anodev1.GetOriginalResponse, error) {
	original, err := f.service.original(request.GetId())
	return &a2anodev1.GetOriginalResponse{Original: original}, err
}

func (f *grpcFace) GetKeys(_ context.Context, request *a2anodev1.GetKeysRequest) (*a2anodev1.GetKeysResponse, error) {
	jwks, err := f.service.keys(request.GetNamespace())
	return &a2anodev1.GetKeysResponse{Jwks: string(jwks)}, err
}

func (f *grpcFace) Watch(request *a2anodev1.WatchRequest, stream grpc.ServerStreamingServer[a2anodev1.WatchEvent]) error {
	query, err := storeQuery(request.GetQuery())
	if err != nil {
		return err
	}
	ctx := stream.Context()
	events, err := f.service.watch(authorityOf(ctx), query)
	if err != nil {
		return refusalOf(err)
	}
	defer events.close()
	for {
		event, err := events.next(ctx)
		if err != nil {
			return streamError(err)
		}
		if err := stream.Send(event); err != nil {
			return err
		}
	}
}

func (f *grpcFace) Publish(ctx context.Context, request *a2anodev1.PublishRequest) (*a2anodev1.PublishResponse, error) {
	ttl, err := ttlOf(request.GetTtl())
	if err != nil {
		return nil, err
	}
	data := request.GetFile()
	if data == nil {
		data = []byte(request.GetJson())
	}
	return f.service.publish(authorityOf(ctx), data, ttl, request.GetAllowSecrets())
}

func ttlOf(ttl *durationpb.Duration) (time.Duration, error) {
	if ttl != nil && (!ttl.IsValid() || ttl.AsDuration() < 0) {
		return 0, refuse(invalid, "ttl is not a positive duration: give one such as 30s, or leave it out")
	}
	return ttl.AsDuration(), nil
}

func (f *grpcFace) Withdraw(_ context.Context, request *a2anodev1.WithdrawRequest) (*a2anodev1.WithdrawResponse, error) {
	return f.service.withdraw(request.GetId(), request.GetNode())
}

func (f *grpcFace) ListPeers(context.Context, *a2anodev1.ListPeersRequest) (*a2anodev1.ListPeersResponse, error) {
	return f.service.peers(), nil
}

func (f *grpcFace) GetStatus(context.Context, *a2anodev1.GetStatusRequest) (*a2anodev1.Status, error) {
	return f.service.node.Status(), nil
}
