package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"google.golang.org/protobuf/proto"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// ErrNoAgent is the class of errors from a [Client.Connect] that found no match,
// or none that it could use.
var ErrNoAgent = errors.New("no agent to call")

// ErrNoFit is the kind of [ErrNoAgent] that means that even the best match of a text is
// unlikely to be what it asks for.
var ErrNoFit = fmt.Errorf("%w: no agent fits", ErrNoAgent)

// A Remote is the A2A SDK's client for one agent, whose card has been verified.
// It outlives the [Client] that found it; Destroy releases it.
type Remote struct {
	*a2aclient.Client
	// Agent is the match, as the node returned it.
	Agent *a2anodev1.Agent
}

// Connect returns a client for the best match that it can use. It passes over
// a card that is not signed by a key of its own namespace, that needs a credential
// which no option gives, or that has no interface which the SDK speaks, and tries
// the agent's other cards before the next agent. It sends the agent nothing, and does
// not verify again a card that this client has verified.
//
// With text, it takes no agent whose confidence is under the query's MinConfidence, or
// [a2anodev1.DefaultMinConfidence] if that is nil. It also fails rather than settle for a much weaker
// match than the best, even if that one is down, has recently left, or fails the filters on how to reach it.
//
// Any namespace can publish any tag or text, so name in the query those that may
// see your data. A query with Auth is taken as your word that you can present
// those kinds, as through [WithSDK].
func (c *Client) Connect(ctx context.Context, query *a2anodev1.Query, options ...Option) (*Remote, error) {
	best, err := c.bestByText(ctx, query)
	if err != nil {
		return nil, err
	}
	if query != nil && query.MinConfidence != nil && query.GetMinConfidence() == 0 {
		query = proto.CloneOf(query)
		query.MinConfidence = nil // A node of the first release refuses the field, even at zero.
	}
	d := c.newDialer(query, options)
	var passed []error
	for request := (&a2anodev1.FindRequest{Query: query, Limit: connectPageSize}); ; {
		page, err := c.Find(ctx, request)
		if err != nil {
			return nil, err
		}
		// This follows a lookup, so that the node refuses a floor that means nothing.
		if best.confidence != nil && *best.confidence < best.floor {
			return nil, fmt.Errorf("%w: the nearest, %s, has a confidence of %v, and MinConfidence is %v", ErrNoFit, best.id, *best.confidence, best.floor)
		}
		for _, agent := range page.GetAgents() {
			if !best.mayGiveWayTo(agent) {
				return nil, noAgent(append(passed, fmt.Errorf("%s: it matches much less well than %s, which %s", agent.GetId(), best.id, best.whyUnused)))
			}
			remote, err := d.dialAnyCard(ctx, agent)
			if failure, ok := errors.AsType[keysError](err); ok {
				return nil, failure.error
			} else if err == nil {
				return remote, nil
			}
			passed = append(passed, fmt.Errorf("%s: %w", agent.GetId(), err))
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" || len(passed) >= maxMatchesTried {
			if len(passed) == 0 && best.id != "" {
				return nil, fmt.Errorf("%w: none matches the query; the best for its text is %s, which %s", ErrNoAgent, best.id, best.whyUnused)
			}
			return nil, noAgent(passed)
		}
	}
}

// dialAnyCard tries an agent's best instance, and then those with other cards. If
// none will do, it returns the first one's error.
func (d *dialer) dialAnyCard(ctx context.Context, agent *a2anodev1.Agent) (*Remote, error) {
	remote, err := d.dial(ctx, agent)
	if endsTries(err) || agent.GetInstances() < 2 {
		return remote, err
	}
	others, getErr := d.client.discovery.Get(ctx, &a2anodev1.GetRequest{Id: agent.GetId(), Query: cmp.Or(d.query, new(a2anodev1.Query))})
	for _, other := range others.GetMatches() {
		if remote, err := d.dial(ctx, other); endsTries(err) {
			return remote, err
		}
	}
	return nil, errors.Join(err, getErr)
}

// endsTries reports whether a dial has succeeded, or failed as it would for any card.
func endsTries(err error) bool {
	_, lacksKeys := errors.AsType[keysError](err)
	return err == nil || lacksKeys
}

func noAgent(passed []error) error {
	if len(passed) == 0 {
		return fmt.Errorf("%w: none matches the query", ErrNoAgent)
	}
	return fmt.Errorf("%w: passed over %d that matched:\n%w", ErrNoAgent, len(passed), errors.Join(passed[:min(len(passed), maxCausesShown)]...))
}

func namespaceOf(agent *a2anodev1.Agent) string {
	namespace, _, _ := strings.Cut(agent.GetId(), "/")
	return namespace
}
