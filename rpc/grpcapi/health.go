package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// health is gRPC's standard health service. It asks the node on each call, so
// that it always agrees with /readyz.
type health struct {
	healthv1.UnimplementedHealthServer
	service *rpc.Service
}

func (h *health) Check(_ context.Context, request *healthv1.HealthCheckRequest) (*healthv1.HealthCheckResponse, error) {
	response := h.of(request.GetService())
	if response.Status == healthv1.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, apierror.New(apierror.NotFound, "no service is named %.80q: ask for %s, or for none",
			request.GetService(), a2anodev1.Discovery_ServiceDesc.ServiceName)
	}
	return response, nil
}

func (h *health) List(context.Context, *healthv1.HealthListRequest) (*healthv1.HealthListResponse, error) {
	whole := h.of("")
	return &healthv1.HealthListResponse{
		Statuses: map[string]*healthv1.HealthCheckResponse{"": whole, a2anodev1.Discovery_ServiceDesc.ServiceName: whole},
	}, nil
}

func (h *health) Watch(request *healthv1.HealthCheckRequest, stream grpc.ServerStreamingServer[healthv1.HealthCheckResponse]) error {
	ticker := time.NewTicker(healthInterval)
	defer ticker.Stop()
	sent := healthv1.HealthCheckResponse_UNKNOWN
	for {
		if response := h.of(request.GetService()); response.Status != sent {
			if err := stream.Send(response); err != nil {
				return err
			}
			sent = response.Status
		}
		select {
		case <-ticker.C:
		case <-stream.Context().Done():
			return streamError(stream.Context().Err())
		}
	}
}

func (h *health) of(service string) *healthv1.HealthCheckResponse {
	status := healthv1.HealthCheckResponse_SERVING
	switch {
	case service != "" && service != a2anodev1.Discovery_ServiceDesc.ServiceName:
		status = healthv1.HealthCheckResponse_SERVICE_UNKNOWN
	case h.service.Ready() != nil:
		status = healthv1.HealthCheckResponse_NOT_SERVING
	}
	return &healthv1.HealthCheckResponse{Status: status}
}
