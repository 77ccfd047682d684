package server_test

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func TestGRPCAnswersRenderAsTheHTTPOnes(t *testing.T) {
	const id = "payments/fraud-scorer"
	a := startAPI(t, nodetest.Card("Other"))
	client, ctx := a.discovery(), withToken(t.Context(), a.tokens.API)
	render := func(response proto.Message, err error) string {
		t.Helper()
		must(t, err)
		data, err := apijson.Marshal(response)
		must(t, err)
		return string(data)
	}
	same := func(overGRPC string, overHTTP answer) {
		t.Helper()
		if want := strings.TrimSuffix(overHTTP.ok(), "\n"); overGRPC != want {
			t.Errorf("gRPC gives %s\nHTTP gives %s", overGRPC, want)
		}
	}
	same(render(client.Publish(ctx, cardsRequest(scorer))), a.write("POST /v1/agents", scorer))
	same(render(client.Find(ctx, &a2anodev1.FindRequest{Limit: 1})), a.get("/v1/agents?limit=1"))
	same(render(client.Get(ctx, &a2anodev1.GetRequest{Id: id})), a.get("/v1/agents/"+id))
	same(render(client.GetOriginal(ctx, &a2anodev1.GetOriginalRequest{Id: id})), a.get("/v1/agents/"+id+"/original"))
	same(render(client.GetKeys(ctx, &a2anodev1.GetKeysRequest{Namespace: "payments"})), a.get("/agents/payments/jwks.json"))
	same(render(client.ListPeers(ctx, &a2anodev1.ListPeersRequest{})), a.get("/v1/peers"))
	same(render(client.GetStatus(ctx, &a2anodev1.GetStatusRequest{})), a.get("/v1/status"))
	same(render(client.Withdraw(ctx, &a2anodev1.WithdrawRequest{Id: id})), a.write("DELETE /v1/agents/payments/other", ""))
}

func TestGRPCPublishesAFileThatIsNotUTF8(t *testing.T) {
	a := startAPI(t)
	request := &a2anodev1.PublishRequest{Cards: &a2anodev1.PublishRequest_File{File: []byte(utf16LE(scorer))}, Ttl: durationpb.New(time.Second)}
	_, err := a.discovery().Publish(withToken(t.Context(), a.tokens.API), request)
	must(t, err)
	if got := a.await("down").ID; got != "payments/fraud-scorer" {
		t.Errorf("published %s", got)
	}
}

func TestGRPCErrorsHaveTheirCodeAndCause(t *testing.T) {
	a := startAPI(t)
	client, ctx := a.discovery(), withToken(t.Context(), a.tokens.API)
	expect := func(code codes.Code, cause string) func(proto.Message, error) {
		return func(_ proto.Message, err error) {
			t.Helper()
			if got := status.Convert(err); got.Code() != code || !strings.Contains(got.Message(), cause) {
				t.Errorf("got %v, want %v that says %q", err, code, cause)
			}
		}
	}
	newer := &a2anodev1.Query{}
	newer.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "filter"))

	expect(codes.NotFound, "a/b")(client.Get(ctx, &a2anodev1.GetRequest{Id: "a/b"}))
	expect(codes.InvalidArgument, "NAMESPACE/NAME")(client.GetOriginal(ctx, &a2anodev1.GetOriginalRequest{Id: "b"}))
	expect(codes.InvalidArgument, "1000")(client.Find(ctx, &a2anodev1.FindRequest{Limit: 1001}))
	expect(codes.InvalidArgument, "does not know")(client.Find(ctx, &a2anodev1.FindRequest{Query: newer}))
	expect(codes.ResourceExhausted, "64 KiB")(client.Find(ctx, &a2anodev1.FindRequest{PageToken: strings.Repeat("x", 64<<10)}))
	expect(codes.ResourceExhausted, "16 MiB")(client.Publish(ctx, cardsRequest(scorer+strings.Repeat(" ", 16<<20))))
	expect(codes.InvalidArgument, "ttl")(client.Publish(ctx, &a2anodev1.PublishRequest{Ttl: durationpb.New(-time.Second)}))

	stream, err := client.Watch(ctx, &a2anodev1.WatchRequest{Query: &a2anodev1.Query{Version: "newest"}})
	must(t, err)
	expect(codes.InvalidArgument, "version range")(stream.Recv())
}

func TestReflectionDescribesTheService(t *testing.T) {
	stream, err := reflectionv1.NewServerReflectionClient(startAPI(t).dial()).ServerReflectionInfo(t.Context())
	must(t, err)
	must(t, stream.Send(&reflectionv1.ServerReflectionRequest{
		MessageRequest: &reflectionv1.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "a2anode.v1.Discovery"},
	}))
	response, err := stream.Recv()
	must(t, err)
	if len(response.GetFileDescriptorResponse().GetFileDescriptorProto()) == 0 {
		t.Errorf("got %v", response)
	}
}

func TestHealthFollowsReadiness(t *testing.T) {
	// The first sync waits on a peer that says nothing, and fails when that goes.
	silent := listen(t)
	a := apiOf(t, nodetest.NewFleet(t).Start("support", joining(silent.Addr().String())))
	client := healthv1.NewHealthClient(a.dial())
	stream, err := client.Watch(t.Context(), &healthv1.HealthCheckRequest{Service: "a2anode.v1.Discovery"})
	must(t, err)
	expect := func(want healthv1.HealthCheckResponse_ServingStatus, readyz int) {
		t.Helper()
		watched, err := stream.Recv()
		must(t, err)
		checked, err := client.Check(t.Context(), &healthv1.HealthCheckRequest{})
		must(t, err)
		if got := a.get("/readyz").code; watched.Status != want || checked.Status != want || got != readyz {
			t.Errorf("got %v, %v and %d, want %v and %d", watched, checked, got, want, readyz)
		}
	}
	expect(healthv1.HealthCheckResponse_NOT_SERVING, 503)
	silent.Close()
	expect(healthv1.HealthCheckResponse_SERVING, 200)

	if _, err := client.Check(t.Context(), &healthv1.HealthCheckRequest{Service: "other"}); status.Code(err) != codes.NotFound {
		t.Errorf("for an unknown service: got %v", err)
	}
}

func utf16LE(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}
