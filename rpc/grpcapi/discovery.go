package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// discovery is the Discovery service, with the few methods of Rollouts and Nodes.
type discovery struct {
	a2anodev1.UnimplementedDiscoveryServer
	a2anodev1.UnimplementedRolloutsServer
	a2anodev1.UnimplementedNodesServer
	service *rpc.Service
}

func (d *discovery) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	return d.service.Find(callerOf(ctx), request)
}

func (d *discovery) ListTags(ctx context.Context, request *a2anodev1.ListTagsRequest) (*a2anodev1.ListTagsResponse, error) {
	query, err := rpc.StoreLookup(request)
	if err != nil {
		return nil, err
	}
	return d.service.ListTags(callerOf(ctx), query)
}

func (d *discovery) ListNamespaces(ctx context.Context, request *a2anodev1.ListNamespacesRequest) (*a2anodev1.ListNamespacesResponse, error) {
	query, err := rpc.StoreLookup(request)
	if err != nil {
		return nil, err
	}
	return d.service.ListNamespaces(callerOf(ctx), query)
}

func (d *discovery) Get(ctx context.Context, request *a2anodev1.GetRequest) (*a2anodev1.GetResponse, error) {
	if request.GetQuery() == nil {
		return d.service.Get(callerOf(ctx), request.GetId(), nil)
	}
	query, err := rpc.StoreQuery(request.GetQuery())
	if err != nil {
		return nil, err
	}
	return d.service.Get(callerOf(ctx), request.GetId(), &query)
}

func (d *discovery) GetOriginal(ctx context.Context, request *a2anodev1.GetOriginalRequest) (*a2anodev1.GetOriginalResponse, error) {
	original, err := d.service.Original(callerOf(ctx), request.GetId())
	return &a2anodev1.GetOriginalResponse{Original: original}, err
}

func (d *discovery) GetKeys(ctx context.Context, request *a2anodev1.GetKeysRequest) (*a2anodev1.GetKeysResponse, error) {
	jwks, err := d.service.Keys(callerOf(ctx), request.GetNamespace())
	return &a2anodev1.GetKeysResponse{Jwks: string(jwks)}, err
}

func (d *discovery) Watch(request *a2anodev1.WatchRequest, stream grpc.ServerStreamingServer[a2anodev1.WatchEvent]) error {
	query, err := rpc.StoreQuery(request.GetQuery())
	if err != nil {
		return err
	}
	ctx := stream.Context()
	events, err := d.service.Watch(callerOf(ctx), query)
	if err != nil {
		return apierror.From(err)
	}
	defer events.Close()
	for {
		event, err := events.Next(ctx)
		if err != nil {
			return streamError(err)
		}
		if err := stream.Send(event); err != nil {
			return err
		}
	}
}

func (d *discovery) Publish(ctx context.Context, request *a2anodev1.PublishRequest) (*a2anodev1.PublishResponse, error) {
	ttl, err := ttlOf(request.GetTtl())
	if err != nil {
		return nil, err
	}
	if request.GetWeight() > record.MaxWeight {
		return nil, apierror.New(apierror.Invalid, "weight is %d: give one from 0 to %d", request.GetWeight(), record.MaxWeight)
	}
	options := rpc.PublishOptions{TTL: ttl, Weight: record.WeightOf(request.Weight), AllowSecrets: request.GetAllowSecrets()}
	data := request.GetFile()
	if private := request.GetPrivate(); private != nil {
		if data, options.VisibleTo = private.GetFile(), private.GetVisibleTo(); len(options.VisibleTo) == 0 {
			return nil, apierror.New(apierror.Invalid, "the private cards have no visible_to: name a namespace, which may be this node's own")
		}
	} else if data == nil {
		data = []byte(request.GetJson())
	}
	return d.service.Publish(callerOf(ctx), data, options)
}

func ttlOf(ttl *durationpb.Duration) (time.Duration, error) {
	if ttl != nil && (!ttl.IsValid() || ttl.AsDuration() < 0) {
		return 0, apierror.New(apierror.Invalid, "ttl is not a positive duration: give one such as 30s, or leave it out")
	}
	return ttl.AsDuration(), nil
}

func (d *discovery) Withdraw(ctx context.Context, request *a2anodev1.WithdrawRequest) (*a2anodev1.WithdrawResponse, error) {
	return d.service.Withdraw(callerOf(ctx), request.GetId(), request.GetNode())
}

func (d *discovery) ListPeers(ctx context.Context, _ *a2anodev1.ListPeersRequest) (*a2anodev1.ListPeersResponse, error) {
	return d.service.Peers(callerOf(ctx)), nil
}

func (d *discovery) GetStatus(ctx context.Context, _ *a2anodev1.GetStatusRequest) (*a2anodev1.Status, error) {
	return d.service.Status(callerOf(ctx)), nil
}

func (d *discovery) Why(ctx context.Context, request *a2anodev1.WhyRequest) (*a2anodev1.WhyResponse, error) {
	query, err := rpc.StoreQuery(request.GetQuery())
	if err != nil {
		return nil, err
	}
	return d.service.Why(callerOf(ctx), request.GetId(), query)
}

func (d *discovery) GetRollout(ctx context.Context, request *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	return d.service.GetRollout(ctx, callerOf(ctx), request)
}

func (d *discovery) Prune(ctx context.Context, request *a2anodev1.PruneRequest) (*a2anodev1.PruneResponse, error) {
	return d.service.Prune(callerOf(ctx), request)
}

func (d *discovery) Drain(ctx context.Context, request *a2anodev1.DrainRequest) (*a2anodev1.DrainResponse, error) {
	return d.service.Drain(ctx, callerOf(ctx), request)
}
