package grpcapi

import (
	"context"
	"sync"

	"github.com/a2a-node/a2a-node/internal/tokenproof"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

// A tokenProver shows a local client that this node holds its api-token.
type tokenProver struct {
	a2anodev1.UnimplementedTokensServer
	salt []byte
	key  func() (tokenproof.Key, error) // derived at first use
}

func newTokenProver(token string) *tokenProver {
	salt := tokenproof.NewNonce()
	return &tokenProver{salt: salt, key: sync.OnceValues(func() (tokenproof.Key, error) { return tokenproof.NewKey(token, salt) })}
}

func (p *tokenProver) ProveToken(ctx context.Context, request *a2anodev1.ProveTokenRequest) (*a2anodev1.ProveTokenResponse, error) {
	conn := callOf(ctx).conn
	if !auth.OverLoopback(conn.LocalAddr(), conn.RemoteAddr()) {
		return nil, apierror.New(apierror.Forbidden, "a node proves its token only over loopback")
	}
	if len(request.GetChallenge()) != tokenproof.NonceSize {
		return nil, apierror.New(apierror.Invalid, "the challenge has %d bytes: send %d random ones", len(request.GetChallenge()), tokenproof.NonceSize)
	}
	key, err := p.key()
	if err != nil {
		return nil, err
	}
	return &a2anodev1.ProveTokenResponse{Salt: p.salt, Proof: key.Prove(request.GetChallenge(), conn.RemoteAddr(), conn.LocalAddr())}, nil
}
