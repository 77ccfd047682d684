package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// callTimeout keeps a script from hanging on a node that is frozen.
const callTimeout = time.Minute

const noNodeAdvice = `start one with "a2a-node run", or name another with --api`

// apiOptions are the flags of every command that talks to a node.
type apiOptions struct {
	address   string
	tokenFile string
	json      bool
}

func (o *apiOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.json, "json", false, "print what the HTTP API returns")
	flags.StringVar(&o.address, "api", client.DefaultAddress, "`ADDR` of the node's API, or set A2A_NODE_API")
	flags.StringVar(&o.tokenFile, "token-file", "", "read the token from `FILE`, or set A2A_NODE_TOKEN_FILE (default, for writes: from the node's data folder)")
	allowVariable(flags.Lookup("api"))
	allowVariable(flags.Lookup("token-file"))
}

func (o *apiOptions) parseAddress() (client.Address, error) {
	address, err := client.ParseAddress(o.address)
	if err != nil {
		return client.Address{}, usagef("--api: %w", err)
	}
	return address, nil
}

// connect runs use with a client of the node, and adds the fix to its errors.
func (o *apiOptions) connect(use func(*client.Client) error) error {
	address, err := o.parseAddress()
	if err != nil {
		return err
	}
	tokens, err := findTokens(o.tokenFile, address)
	if err != nil {
		return err
	}
	c, err := client.New(client.Config{Address: address.String(), Token: tokens.named, LocalTokens: tokens.found})
	if err != nil {
		return err
	}
	defer c.Close()

	err = use(c)
	switch code := status.Code(err); {
	case errors.Is(err, client.ErrNoNode):
		return fmt.Errorf("%w\n  %s", err, noNodeAdvice)
	case code == codes.Unauthenticated, code == codes.PermissionDenied:
		return fmt.Errorf("%w\n  %s; name the node's api-token with --token-file", err, tokens.origin)
	}
	return err
}

// use is connect, for calls that together must end within callTimeout.
func (o *apiOptions) use(ctx context.Context, calls func(context.Context, *client.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return o.connect(func(c *client.Client) error { return calls(ctx, c) })
}

// call makes one request of the node.
func call[T any](ctx context.Context, o *apiOptions, request func(context.Context, *client.Client) (T, error)) (answer T, err error) {
	err = o.use(ctx, func(ctx context.Context, c *client.Client) error {
		answer, err = request(ctx, c)
		return err
	})
	return answer, err
}

// Find, Tags and Get connect for each lookup, so an MCP server finds a node that came after it started.
func (o *apiOptions) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	return call(ctx, o, func(ctx context.Context, c *client.Client) (*a2anodev1.FindResponse, error) {
		return c.Find(ctx, request)
	})
}

func (o *apiOptions) Tags(ctx context.Context, request *a2anodev1.ListTagsRequest) (*a2anodev1.ListTagsResponse, error) {
	return call(ctx, o, func(ctx context.Context, c *client.Client) (*a2anodev1.ListTagsResponse, error) {
		return c.Tags(ctx, request)
	})
}

func (o *apiOptions) Get(ctx context.Context, id string) (*a2anodev1.GetResponse, error) {
	return call(ctx, o, func(ctx context.Context, c *client.Client) (*a2anodev1.GetResponse, error) { return c.Get(ctx, id) })
}

// invalidAsUsageError is for requests made only of flags and arguments: if the node
// finds one invalid, the command line was wrong.
func invalidAsUsageError(err error) error {
	if status.Code(err) == codes.InvalidArgument {
		return usageError{err}
	}
	return err
}

// localNode returns the address for calls, which a node forwards only over loopback.
func (o *apiOptions) localNode() (string, error) {
	address, err := o.parseAddress()
	if err != nil {
		return "", err
	}
	if !address.IsLoopback() {
		return "", usagef("--api: %s is not a loopback address, and a node forwards calls only from its own machine\n  run a node here, or run this command there", address)
	}
	return address.String(), nil
}
