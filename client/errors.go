package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// ErrNoNode is the class of errors from calls that reached no node.
var ErrNoNode = errors.New("no node answers")

// A callError reads as a plain sentence, and keeps its code for [status.Code].
type callError struct {
	error
	code codes.Code
}

func (e callError) Unwrap() error { return e.error }

func (e callError) GRPCStatus() *status.Status { return status.New(e.code, e.Error()) }

func (c *Client) explainCall(ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	// A node that has not synced is Unavailable too. Only the peer tells the two apart.
	var reached peer.Peer
	if err := invoke(ctx, method, request, reply, conn, append(options, grpc.Peer(&reached))...); err != nil {
		return c.explain(err, reached.Addr != nil)
	}
	return nil
}

func (c *Client) explain(err error, connected bool) error {
	s := status.Convert(err)
	switch code := s.Code(); {
	case code == codes.Canceled:
		err = fmt.Errorf("the call to %s was cut short: %w", c.address, context.Canceled)
	case code == codes.DeadlineExceeded:
		err = fmt.Errorf("%s did not answer in time: %w", c.address, context.DeadlineExceeded)
	case code == codes.Unavailable && !connected:
		err = fmt.Errorf("%w at %s (%s)", ErrNoNode, c.address, dialFailure(s.Message()))
	case code == codes.Unimplemented:
		err = fmt.Errorf("%s is not a node's API, or is too old for this call: %s", c.address, s.Message())
	default:
		err = errors.New(s.Message())
	}
	return callError{err, s.Code()}
}

// dialFailure returns the cause, such as "connection refused", without the
// layers that gRPC has wrapped around it.
func dialFailure(message string) string {
	if !strings.Contains(message, "dial") {
		return "what listens there is not a node's API"
	}
	return strings.Trim(message[strings.LastIndex(message, ": ")+1:], ` "`)
}
