package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing/jws"
)

// A dialer turns the matches of one query into SDK clients.
type dialer struct {
	client          *Client
	query           *a2anodev1.Query
	factory         *a2aclient.Factory
	tokens, apiKeys map[string]string      // by namespace
	keys            map[string]*jws.KeySet // by namespace
}

func (c *Client) newDialer(query *a2anodev1.Query, options []Option) *dialer {
	d := &dialer{client: c, query: query, factory: newFactory(), tokens: map[string]string{}, apiKeys: map[string]string{}, keys: map[string]*jws.KeySet{}}
	for _, option := range options {
		option(d)
	}
	return d
}

func (d *dialer) dial(ctx context.Context, agent *a2anodev1.Agent) (*Remote, error) {
	card, facts, err := d.verifiedCard(ctx, agent)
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
