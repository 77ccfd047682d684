package main

import (
	"context"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/client"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// decoded times a call that returns a message, and encodes that again only once the clock has stopped.
func decoded[M proto.Message](call func(context.Context, sample) (M, error)) action {
	return func(ctx context.Context, s sample) ([]byte, time.Duration, error) {
		began := time.Now()
		message, err := call(ctx, s)
		took := time.Since(began)
		if err != nil {
			return nil, 0, err
		}
		answer, err := proto.Marshal(message)
		return answer, took, err
	}
}

func tagged(s sample) *a2anodev1.Query {
	return &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{s.Tag}}}
}

// viaGo is gRPC, through the package client.
func (l *lab) viaGo(s *stage, token string) (accessPath, error) {
	c, err := client.New(client.Config{Address: s.node.API, Token: token})
	if err != nil {
		return accessPath{}, err
	}
	l.onClear(func() { _ = c.Close() })
	return accessPath{name: "gRPC and Go", ceiling: fetchInGo, actions: map[string]action{
		"find": decoded(func(ctx context.Context, a sample) (*a2anodev1.FindResponse, error) {
			return c.Find(ctx, &a2anodev1.FindRequest{Query: tagged(a), Limit: searchResults})
		}),
		"search": decoded(func(ctx context.Context, a sample) (*a2anodev1.FindResponse, error) {
			return c.Find(ctx, &a2anodev1.FindRequest{Query: &a2anodev1.Query{Text: a.Text}, Limit: searchResults})
		}),
		"get": decoded(func(ctx context.Context, a sample) (*a2anodev1.GetResponse, error) { return c.Get(ctx, a.ID) }),
		"why": decoded(func(ctx context.Context, a sample) (*a2anodev1.WhyResponse, error) {
			return c.Why(ctx, a.ID, tagged(a))
		}),
		"tags": decoded(func(ctx context.Context, _ sample) (*a2anodev1.ListTagsResponse, error) {
			return c.Tags(ctx, new(a2anodev1.ListTagsRequest))
		}),
		"wait": decoded(func(ctx context.Context, _ sample) (*a2anodev1.Rollout, error) {
			return c.Rollout(ctx, &a2anodev1.GetRolloutRequest{Agent: echoAgent})
		}),
		"policy": decoded(func(ctx context.Context, a sample) (*a2anodev1.PolicyPreview, error) {
			return c.PreviewPolicy(ctx, &peerv1.Rules{Block: []*peerv1.Block{{Agent: a.ID}}})
		}),
		"publish": decoded(func(ctx context.Context, a sample) (*a2anodev1.PublishResponse, error) {
			agents, err := c.Publish(ctx, []byte(a.Card), 0)
			return &a2anodev1.PublishResponse{Agents: agents}, err
		}),
		"audit": decoded(func(ctx context.Context, a sample) (last *peerv1.Entry, _ error) {
			for entry, err := range c.History(ctx, a.ID) {
				if last = entry; err != nil {
					return nil, err
				}
			}
			return last, nil
		}),
		"watch": decoded(func(ctx context.Context, a sample) (*a2anodev1.FindResponse, error) {
			return watchUntilSynced(ctx, c, tagged(a))
		}),
		"call": timed(func(ctx context.Context, _ sample) ([]byte, error) { return connectAndSend(ctx, c) }),
	}}, nil
}

func watchUntilSynced(ctx context.Context, c *client.Client, query *a2anodev1.Query) (*a2anodev1.FindResponse, error) {
	matches := new(a2anodev1.FindResponse)
	for event, err := range c.Watch(ctx, query) {
		if err != nil || event.GetKind() == a2anodev1.WatchEvent_KIND_SYNCED {
			return matches, err
		}
		matches.Agents = append(matches.Agents, event.GetAgent())
	}
	return nil, errors.New("the watch ended")
}

func connectAndSend(ctx context.Context, c *client.Client) ([]byte, error) {
	remote, err := c.Connect(ctx, &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Id: echoSkill}, Namespaces: []string{stageNamespace}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = remote.Destroy() }()
	result, err := remote.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(echoText))})
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}
