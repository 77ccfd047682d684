package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Watch yields a put for each current match, then synced, then each change.
// Unless the loop is left first, it ends with one error, which is ctx's when
// that has ended. It does not reconnect, since deletes may have been missed: a
// new watch starts again from the current matches.
func (c *Client) Watch(ctx context.Context, query *a2anodev1.Query) iter.Seq2[*a2anodev1.WatchEvent, error] {
	return func(yield func(*a2anodev1.WatchEvent, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := c.discovery.Watch(ctx, &a2anodev1.WatchRequest{Query: query})
		if err != nil {
			yield(nil, c.explain(err, false))
			return
		}
		for {
			event, err := stream.Recv()
			if err != nil {
				yield(nil, c.explainEnd(err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}

func (c *Client) explainEnd(err error) error {
	if errors.Is(err, io.EOF) {
		err = status.Error(codes.Unavailable, "the node closed it")
	}
	if s := status.Convert(err); s.Code() == codes.Unavailable {
		return callError{fmt.Errorf("the watch on %s has ended: %s", c.address, s.Message()), s.Code()}
	}
	return c.explain(err, true)
}
