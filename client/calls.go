package client

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Find returns one page of the agents that match.
func (c *Client) Find(ctx context.Context, request *a2anodev1.FindRequest) (*a2anodev1.FindResponse, error) {
	return c.discovery.Find(ctx, request)
}

// Tags returns one page of the tags of the agents that match, the commonest first.
func (c *Client) Tags(ctx context.Context, request *a2anodev1.ListTagsRequest) (*a2anodev1.ListTagsResponse, error) {
	response, err := c.discovery.ListTags(ctx, request)
	// A node of the first release takes a call that it does not know for a write.
	if err != nil && strings.HasPrefix(err.Error(), "a write needs a token") {
		err = c.explain(status.Error(codes.Unimplemented, "it lists no tags"), true)
	}
	return response, err
}

// Get returns the agent NAMESPACE/NAME, in any status, with all its instances.
func (c *Client) Get(ctx context.Context, agent string) (*a2anodev1.GetResponse, error) {
	return c.discovery.Get(ctx, &a2anodev1.GetRequest{Id: agent})
}

// Why explains why Find, with this query, does or does not return the agent
// NAMESPACE/NAME. The query may be nil.
func (c *Client) Why(ctx context.Context, agent string, query *a2anodev1.Query) (*a2anodev1.WhyResponse, error) {
	return c.discovery.Why(ctx, &a2anodev1.WhyRequest{Id: agent, Query: query})
}

// Original returns an agent's card as its author wrote it.
func (c *Client) Original(ctx context.Context, agent string) ([]byte, error) {
	response, err := c.discovery.GetOriginal(ctx, &a2anodev1.GetOriginalRequest{Id: agent})
	return response.GetOriginal(), err
}

// Keys returns the JSON Web Key Set that verifies a namespace's cards, or the
// whole fleet's if namespace is empty.
func (c *Client) Keys(ctx context.Context, namespace string) (string, error) {
	response, err := c.discovery.GetKeys(ctx, &a2anodev1.GetKeysRequest{Namespace: namespace})
	return response.GetJwks(), err
}

// Publish publishes a card or a JSON array of cards, all or none, and returns
// once they are on the node's disk. With a ttl other than zero, the agents go
// down unless they are published again in that time.
func (c *Client) Publish(ctx context.Context, cards []byte, ttl time.Duration) ([]*a2anodev1.Agent, error) {
	request := &a2anodev1.PublishRequest{Cards: &a2anodev1.PublishRequest_File{File: cards}}
	if ttl != 0 {
		request.Ttl = durationpb.New(ttl)
	}
	return c.PublishWith(ctx, request)
}

// PublishPrivate is [Client.Publish] for cards that only the nodes of some namespaces can read, the node's own among them.
// It fails if visibleTo is empty.
func (c *Client) PublishPrivate(ctx context.Context, cards []byte, ttl time.Duration, visibleTo ...string) ([]*a2anodev1.Agent, error) {
	request := &a2anodev1.PublishRequest{Cards: &a2anodev1.PublishRequest_Private{Private: &a2anodev1.PrivateCards{File: cards, VisibleTo: visibleTo}}}
	if ttl != 0 {
		request.Ttl = durationpb.New(ttl)
	}
	return c.PublishWith(ctx, request)
}

// PublishWith is [Client.Publish] with every option of the request.
func (c *Client) PublishWith(ctx context.Context, request *a2anodev1.PublishRequest) ([]*a2anodev1.Agent, error) {
	if len(request.GetFile())+len(request.GetJson())+len(request.GetPrivate().GetFile()) > MaxPublishSize {
		err := fmt.Errorf("the cards take more than %d MiB: publish them in smaller batches", MaxPublishSize>>20)
		return nil, callError{err, codes.ResourceExhausted}
	}
	response, err := c.discovery.Publish(ctx, request)
	// A node of the first release has found no cards in the request.
	if status.Code(err) == codes.InvalidArgument && len(bytes.TrimSpace(request.GetPrivate().GetFile())) > 0 && strings.Contains(err.Error(), "it is empty;") {
		err = c.explain(status.Error(codes.Unimplemented, "it cannot keep a card private, and has published nothing"), true)
	}
	return response.GetAgents(), err
}

// Withdraw withdraws one instance of an agent: the node's own when deadNode is
// empty, else that of the dead node with that name or id.
func (c *Client) Withdraw(ctx context.Context, agent, deadNode string) error {
	_, err := c.discovery.Withdraw(ctx, &a2anodev1.WithdrawRequest{Id: agent, Node: deadNode})
	return err
}

// Peers lists the nodes that the node knows, itself included.
func (c *Client) Peers(ctx context.Context) ([]*a2anodev1.Peer, error) {
	response, err := c.discovery.ListPeers(ctx, &a2anodev1.ListPeersRequest{})
	return response.GetPeers(), err
}

// Status describes the node and its problems.
func (c *Client) Status(ctx context.Context) (*a2anodev1.Status, error) {
	return c.discovery.GetStatus(ctx, &a2anodev1.GetStatusRequest{})
}

// Drain has the node's instances get no new calls, or get them again, and returns once the nodes in
// contact know. If the error's code is Unavailable, it may have taken effect.
func (c *Client) Drain(ctx context.Context, request *a2anodev1.DrainRequest) (*a2anodev1.DrainResponse, error) {
	return a2anodev1.NewNodesClient(c.conn).Drain(ctx, request)
}

// Prune removes, on every node, the dead nodes of the node's namespace and their instances,
// and lists them. The error's code is Unavailable until the node has synced, and
// FailedPrecondition while it is cut off from most of its fleet.
func (c *Client) Prune(ctx context.Context, request *a2anodev1.PruneRequest) ([]*a2anodev1.PrunedNode, error) {
	response, err := a2anodev1.NewNodesClient(c.conn).Prune(ctx, request)
	return response.GetNodes(), err
}

// Rollout looks once at how far a card has spread. Until the node has synced, the
// error's code is Unavailable.
func (c *Client) Rollout(ctx context.Context, request *a2anodev1.GetRolloutRequest) (*a2anodev1.Rollout, error) {
	return a2anodev1.NewRolloutsClient(c.conn).GetRollout(ctx, request)
}
