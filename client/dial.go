package client

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing/jws"
)

// A dialer turns the matches of one query into SDK clients.
type dialer struct {
	query           *a2anodev1.Query
	factory         *a2aclient.Factory
	tokens, apiKeys map[string]string // by namespace
	keys            map[string]string // JWKS by namespace
}

func newDialer(query *a2anodev1.Query, options []Option) *dialer {
	d := &dialer{query: query, factory: newFactory(), tokens: map[string]string{}, apiKeys: map[string]string{}, keys: map[string]string{}}
	for _, option := range options {
		option(d)
	}
	return d
}

func (d *dialer) dial(ctx context.Context, agent *a2anodev1.Agent) (*Remote, error) {
	card, facts, err := verifiedCard(agent, d.keys[namespaceOf(agent)])
	if err != nil {
		return nil, err
	}
	auth, err := d.authenticate(namespaceOf(agent), card, facts)
	if err != nil {
		return nil, err
	}
	factory := a2aclient.WithAdditionalOptions(d.factory, a2aclient.WithCallInterceptors(auth))
	// One at a time, since the SDK would order them by its own preference.
	err = fmt.Errorf("its card does not list the endpoint %q", agent.GetUrl())
	for _, endpoint := range interfacesToTry(card, agent, d.query) {
		var sdk *a2aclient.Client
		if sdk, err = factory.CreateFromEndpoints(ctx, []*a2a.AgentInterface{endpoint}); err == nil {
			return &Remote{Client: sdk, Agent: agent}, sdk.UpdateCard(card)
		}
		err = fmt.Errorf("%w; add one with client.WithSDK", err)
	}
	return nil, err
}

// verifiedCard returns an agent's card, if it is that agent's and one of the
// keys signed all of it.
func verifiedCard(agent *a2anodev1.Agent, jwks string) (*a2a.AgentCard, *agentcard.Facts, error) {
	keys, err := jws.ParseKeySet([]byte(jwks))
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
// that the query allows too. All come from the signed card. Those of A2A 0.x go
// last, since they have no tenant and cannot list tasks.
func interfacesToTry(card *a2a.AgentCard, agent *a2anodev1.Agent, query *a2anodev1.Query) []*a2a.AgentInterface {
	var current, old []*a2a.AgentInterface
	for _, i := range card.SupportedInterfaces {
		sameBinding := string(i.ProtocolBinding) == agent.GetBinding()
		sameVersion := string(i.ProtocolVersion) == agent.GetProtocolVersion()
		matched := sameBinding && sameVersion && i.URL == agent.GetUrl() && i.Tenant == agent.GetTenant()
		allowed := (sameBinding || query.GetBinding() == "") && (sameVersion || query.GetProtocolVersion() == "")
		switch {
		case !matched && (!allowed || len(current)+len(old) == 0):
		case strings.HasPrefix(string(i.ProtocolVersion), "0."):
			old = append(old, i)
		default:
			current = append(current, i)
		}
	}
	return append(current, old...)
}
