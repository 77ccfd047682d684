package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"

	"google.golang.org/grpc"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// serveArgument makes this program one of its own servers: KIND ADDRESS INPUT follow.
const serveArgument = "serve"

// startServer runs one of this program's servers in a process of its own.
func (l *lab) startServer(ctx context.Context, kind string, input []byte) (address string, pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", 0, err
	}
	path, err := l.file(input)
	if err != nil {
		return "", 0, err
	}
	address = l.address(apiHost)
	cmd, err := l.start(ctx, address, os.Stderr, self, serveArgument, kind, address, path)
	if err != nil {
		return "", 0, err
	}
	return address, cmd.Process.Pid, nil
}

// serve returns only if it fails.
func serve(args []string) error {
	servers := map[string]func(net.Listener, []byte) error{
		"http": serveBareHTTP, "grpc": serveBareGRPC, "registry": serveRegistry, "agent": serveBareAgent, "proxy": serveBareProxy,
		"answers": serveAnswers, "echo": serveEcho,
	}
	if len(args) != 3 || servers[args[0]] == nil {
		return fmt.Errorf("%q is for the benchmark's own use", serveArgument)
	}
	input, err := os.ReadFile(args[2])
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", args[1])
	if err != nil {
		return err
	}
	return servers[args[0]](listener, input)
}

// serveBareHTTP does no routing, parsing or lookup: it is the most that net/http can do.
func serveBareHTTP(listener net.Listener, answer []byte) error {
	contentType, length := []string{"application/json"}, []string{strconv.Itoa(len(answer))}
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"], w.Header()["Content-Length"] = contentType, length
		_, _ = w.Write(answer)
	}))
}

// serveBareGRPC neither decodes nor encodes, and has the options that make gRPC faster.
func serveBareGRPC(listener net.Listener, answer []byte) error {
	server := grpc.NewServer(grpc.ForceServerCodecV2(encoded{}), grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
	find := func(_ any, _ context.Context, read func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		return answer, read(new([]byte))
	}
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: a2anodev1.Discovery_ServiceDesc.ServiceName,
		Methods:     []grpc.MethodDesc{{MethodName: "Find", Handler: find}},
	}, nil)
	return server.Serve(listener)
}

// httpCeiling gets the same calls as a node, and gives one answer to all.
func (l *lab) httpCeiling(ctx context.Context, calls []httpCall, answer []byte) (*contender, error) {
	address, pid, err := l.startServer(ctx, "http", answer)
	if err != nil {
		return nil, err
	}
	load, err := l.httpLoad(address, calls, answer)
	return &contender{name: "bare net/http", pids: []int{pid}, load: load}, err
}

// grpcCeiling is the same for gRPC.
func (l *lab) grpcCeiling(ctx context.Context, calls []grpcCall, answer []byte) (*contender, error) {
	address, pid, err := l.startServer(ctx, "grpc", answer)
	if err != nil {
		return nil, err
	}
	same := make([]grpcCall, len(calls))
	for i, call := range calls {
		same[i] = grpcCall{call.request, answer[:len(call.want)]}
	}
	conn, err := l.dial(address)
	return &contender{name: "bare gRPC", pids: []int{pid}, load: grpcLoad(conn, findMethod, same)}, err
}
