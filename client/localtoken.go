package client

import (
	"context"
	"errors"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/tokenproof"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// localTokens are the api-tokens of nodes on this machine, of which one may be
// that of the node being called.
type localTokens []string

// authorizeWrite gives a write the token that its node proves to hold. Without
// a proof the write is not sent at all.
func (tokens localTokens) authorizeWrite(ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	isWrite := method == a2anodev1.Discovery_Publish_FullMethodName || method == a2anodev1.Discovery_Withdraw_FullMethodName ||
		method == a2anodev1.Nodes_Prune_FullMethodName || method == a2anodev1.Nodes_Drain_FullMethodName
	if isWrite && len(tokens) > 0 {
		proven, err := tokens.challenge(ctx, conn)
		if err != nil {
			return err
		}
		options = append(options, grpc.PerRPCCredentials(proven))
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func (tokens localTokens) challenge(ctx context.Context, conn *grpc.ClientConn) (provenToken, error) {
	var node peer.Peer
	challenge := tokenproof.NewNonce()
	response, err := a2anodev1.NewTokensClient(conn).ProveToken(ctx, &a2anodev1.ProveTokenRequest{Challenge: challenge}, grpc.Peer(&node))
	switch status.Code(err) {
	case codes.OK:
	case codes.Unauthenticated, codes.Unimplemented: // An older node takes an unknown method for a write.
		return provenToken{}, errUnproven(node.Addr, "is too old to prove which token is its own, is reached through a forwarded port, or is not a node")
	default:
		return provenToken{}, err
	}
	for _, token := range tokens {
		key, err := tokenproof.NewKey(token, response.GetSalt())
		if err == nil && key.Verify(response.GetProof(), challenge, node.LocalAddr, node.Addr) {
			return provenToken{bearer(token), node.AuthInfo}, nil
		}
	}
	return provenToken{}, errUnproven(node.Addr, "has another token, or is reached through a proxy or a forwarded port")
}

func errUnproven(node net.Addr, cause string) error {
	return callError{fmt.Errorf("the write and its token were not sent: what listens at %s %s", node, cause), codes.Unauthenticated}
}

// A provenToken goes only over the connection that carried the proof. gRPC may
// dial again at any time, and reach another process.
type provenToken struct {
	bearer
	connection credentials.AuthInfo
}

func (t provenToken) GetRequestMetadata(ctx context.Context, uri ...string) (map[string]string, error) {
	if call, _ := credentials.RequestInfoFromContext(ctx); call.AuthInfo != t.connection {
		return nil, callError{errors.New("the connection to the node broke before the write was sent: try again"), codes.Unavailable}
	}
	return t.bearer.GetRequestMetadata(ctx, uri...)
}

// identifyingCredentials secure nothing. They give each connection an AuthInfo
// that equals no other's.
type identifyingCredentials struct {
	credentials.TransportCredentials
}

func (identifyingCredentials) ClientHandshake(_ context.Context, _ string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return conn, connectionID{conn}, nil
}

func (c identifyingCredentials) Clone() credentials.TransportCredentials { return c }

type connectionID struct{ conn net.Conn }

func (connectionID) AuthType() string { return "insecure" }
