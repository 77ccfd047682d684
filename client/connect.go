package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// ErrNoAgent is the class of errors from a [Client.Connect] that found no match,
// or none that it could use.
var ErrNoAgent = errors.New("no agent to call")

// A Remote is the A2A SDK's client for one agent, whose card has been verified.
// It outlives the [Client] that found it; Destroy releases it.
type Remote struct {
	*a2aclient.Client
	// Agent is the match, as the node returned it.
	Agent *a2anodev1.Agent
}

// Connect returns a client for the best match that it can use. It passes over
// an agent whose card is not signed by a key of its own namespace, that needs a
// credential which no option gives, or that has no interface which the SDK
// speaks. It sends the agent nothing.
//
// Any namespace can publish any tag or text, so name in the query those that may
// see your data. A query with Auth is taken as your word that you can present
// those kinds, as through [WithSDK].
func (c *Client) Connect(ctx context.Context, query *a2anodev1.Query, options ...Option) (*Remote, error) {
	d := newDialer(query, options)
	keys := make(map[string]string) // JWKS by namespace
	var passed []error
	for request := (&a2anodev1.FindRequest{Query: query, Limit: connectPageSize}); ; {
		page, err := c.Find(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, agent := range page.GetAgents() {
			namespace := namespaceOf(agent)
			if keys[namespace] == "" {
				if keys[namespace], err = c.Keys(ctx, namespace); err != nil {
					return nil, err
				}
			}
			sdk, err := d.dial(ctx, agent, keys[namespace])
			if err == nil {
				return &Remote{Client: sdk, Agent: agent}, nil
			}
			passed = append(passed, fmt.Errorf("%s: %w", agent.GetId(), err))
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" || len(passed) >= maxMatchesTried {
			return nil, noAgent(passed)
		}
	}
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

func (d *dialer) dial(ctx context.Context, agent *a2anodev1.Agent, jwks string) (*a2aclient.Client, error) {
	card, facts, err := verifiedCard(agent, jwks)
	if err != nil {
		return nil, err
	}
	auth, err := d.authenticate(namespaceOf(agent), card, facts.Auth)
	if err != nil {
		return nil, err
	}
	factory := a2aclient.WithAdditionalOptions(d.factory, a2aclient.WithCallInterceptors(auth))
	// One at a time, since the SDK would order them by its own preference.
	err = fmt.Errorf("its card does not list the endpoint %q", agent.GetUrl())
	for _, endpoint := range interfacesToTry(card, agent, d.query) {
		var sdk *a2aclient.Client
		if sdk, err = factory.CreateFromEndpoints(ctx, []*a2a.AgentInterface{endpoint}); err == nil {
			return sdk, sdk.UpdateCard(card)
		}
		err = fmt.Errorf("%w; add one with client.WithSDK", err)
	}
	return nil, err
}

// verifiedCard returns an agent's card, if it is that agent's and one of the
// keys signed all of it.
func verifiedCard(agent *a2anodev1.Agent, jwks string) (*a2a.AgentCard, *agentcard.Facts, error) {
	keys, err := signing.ParseKeySet([]byte(jwks))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read its namespace's JWKS: %w", err)
	}
	text := []byte(agent.GetCard())
	if err := keys.VerifyWholeCard(text); err != nil {
		return nil, nil, err
	}
	facts, err := agentcard.Describe(text)
	if err != nil {
		return nil, nil, err
	}
	if agent.GetId() != namespaceOf(agent)+"/"+facts.Name {
		return nil, nil, fmt.Errorf("its card is that of %q", facts.Name)
	}
	card := new(a2a.AgentCard)
	if err := json.Unmarshal(text, card); err != nil {
		return nil, nil, fmt.Errorf("the A2A SDK cannot read its card: %w", err)
	}
	return card, facts, nil
}

// interfacesToTry returns the interface that matched, and then the later ones
// that the query allows too. All come from the signed card.
func interfacesToTry(card *a2a.AgentCard, agent *a2anodev1.Agent, query *a2anodev1.Query) (list []*a2a.AgentInterface) {
	for _, i := range card.SupportedInterfaces {
		sameBinding := string(i.ProtocolBinding) == agent.GetBinding()
		sameVersion := string(i.ProtocolVersion) == agent.GetProtocolVersion()
		matched := sameBinding && sameVersion && i.URL == agent.GetUrl() && i.Tenant == agent.GetTenant()
		allowed := (sameBinding || query.GetBinding() == "") && (sameVersion || query.GetProtocolVersion() == "")
		if matched || allowed && len(list) > 0 {
			list = append(list, i)
		}
	}
	return list
}
