// Package client talks to a node over gRPC. [Client.Connect] goes from a query
// to the A2A SDK's client for a verified agent.
//
// Every answer comes from the node, with cards as the exact JSON text that was
// signed. Text in an answer or an error may come from another team's card, so
// treat it as untrusted.
package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/a2a-node/a2a-node/internal/recent"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Config says which node to talk to. Its zero value reads from this machine's.
type Config struct {
	// Address is the node's API, in a form that [ParseAddress] reads.
	Address string
	// Token is the text of the node's api-token or read-token file. Reads over
	// loopback need none. The API has no TLS, so it travels in the clear.
	Token string
	// LocalTokens are api-tokens of nodes on this machine, for a caller that has
	// no Token and cannot be sure of what listens at Address. One is sent only
	// with a write, and only after that listener has proved that it holds it.
	LocalTokens []string
}

// A Client is a connection to one node. It is safe for concurrent use.
type Client struct {
	address    Address
	conn       *grpc.ClientConn
	discovery  a2anodev1.DiscoveryClient
	governance a2anodev1.GovernanceClient
	verified   *recent.Map[signedCard, struct{}]
}

// New returns a client, which connects at its first call, and again whenever
// the connection breaks.
func New(config Config) (*Client, error) {
	address, err := ParseAddress(config.Address)
	if err != nil {
		return nil, err
	}
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = minRedialDelay, maxRedialDelay
	c := &Client{address: address, verified: recent.New[signedCard, struct{}](maxVerified)}
	var local localTokens
	if config.Token == "" {
		local = config.LocalTokens
	}
	c.conn, err = grpc.NewClient("passthrough:///"+address.String(),
		grpc.WithTransportCredentials(identifyingCredentials{insecure.NewCredentials()}),
		grpc.WithPerRPCCredentials(bearer(config.Token)),
		grpc.WithNoProxy(), // A proxy would see the token.
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: connectTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerSize)),
		grpc.WithChainUnaryInterceptor(local.authorizeWrite, c.explainCall),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for %s: %w", address, err)
	}
	c.discovery = a2anodev1.NewDiscoveryClient(c.conn)
	c.governance = a2anodev1.NewGovernanceClient(c.conn)
	return c, nil
}

// Close ends the connection, and every call and watch on it.
func (c *Client) Close() error { return c.conn.Close() }

// A bearer presents a token with each call.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
