package gossip

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/peer"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// gRPC runs here over connections that the port has secured already, one stream
// to a connection. Its windows are fixed, since probing for better ones would
// cost a round of pings for each change.
const (
	streamWindow = 4 << 20
	streamBuffer = 8 << 10
)

// A stream is either end of a link.
type stream interface {
	Send(*peerv1.Frame) error
	Recv() (*peerv1.Frame, error)
}

type streamServer struct {
	peerv1.UnimplementedPeerServer
	serve func(*conn, stream)
}

func newStreamServer(serve func(*conn, stream)) *grpc.Server {
	server := grpc.NewServer(
		grpc.Creds(secured{insecure.NewCredentials()}),
		grpc.ConnectionTimeout(handshakeTimeout),
		// A connection that carries no link would otherwise be kept for ever.
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: handshakeTimeout}),
		grpc.MaxConcurrentStreams(1),
		grpc.MaxRecvMsgSize(maxFrameSize),
		grpc.MaxHeaderListSize(streamBuffer),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(streamWindow),
		grpc.ReadBufferSize(0), grpc.WriteBufferSize(streamBuffer),
		grpc.WaitForHandlers(true),
	)
	peerv1.RegisterPeerServer(server, &streamServer{serve: serve})
	return server
}

func (s *streamServer) Link(stream peerv1.Peer_LinkServer) error {
	from, _ := peer.FromContext(stream.Context())
	s.serve(from.AuthInfo.(connInfo).conn, stream)
	return nil
}

// secured passes a connection through to the handler of its stream.
type secured struct {
	credentials.TransportCredentials
}

func (secured) ServerHandshake(c net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return c, connInfo{c.(*conn)}, nil
}

type connInfo struct{ conn *conn }

func (connInfo) AuthType() string { return "tls" }

// openStream opens a link's stream on c. The caller must close the client.
func openStream(ctx context.Context, c *conn) (stream, *grpc.ClientConn, error) {
	var used atomic.Bool
	client, err := grpc.NewClient("passthrough:///peer",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errors.New("the connection has ended")
			}
			return c, nil
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxFrameSize)),
		grpc.WithMaxHeaderListSize(streamBuffer),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(streamWindow),
		grpc.WithReadBufferSize(0), grpc.WithWriteBufferSize(streamBuffer),
	)
	if err != nil {
		return nil, nil, err
	}
	s, err := peerv1.NewPeerClient(client).Link(ctx)
	if err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return s, client, nil
}
