package client

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// An Option tells [Client.Connect] how to call an agent.
type Option func(*dialer)

// WithBearer presents a token to an agent of the namespace that asks for a
// bearer, OAuth or OpenID Connect one. No other namespace ever sees it.
func WithBearer(namespace, token string) Option {
	return func(d *dialer) { d.tokens[namespace] = token }
}

// WithAPIKey presents a key to an agent of the namespace, in the header that its
// card names. No other namespace ever sees it.
func WithAPIKey(namespace, key string) Option {
	return func(d *dialer) { d.apiKeys[namespace] = key }
}

// WithSDK passes options to the A2A SDK: an HTTP client, interceptors, or
// transports beyond JSON-RPC and HTTP+JSON, which it has at A2A 0.3 and 1.0.
func WithSDK(options ...a2aclient.FactoryOption) Option {
	return func(d *dialer) { d.factory = a2aclient.WithAdditionalOptions(d.factory, options...) }
}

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

// A header carries one credential. Its zero value carries none.
type header struct{ name, value string }

// authenticate meets the agent's requirements and, if the query names skills, those
// of the first such skill that it can.
func (d *dialer) authenticate(namespace string, card *a2a.AgentCard, facts *agentcard.Facts) (p presenter, err error) {
	for _, terms := range d.termsToTry(facts) {
		p, err = d.meet(namespace, card, terms.Auth)
		if err == nil && len(terms.SkillAuth) > 0 {
			var more presenter
			more, err = d.meet(namespace, card, terms.SkillAuth)
			p.headers = append(p.headers, more.headers...)
		}
		if err == nil {
			break
		}
	}
	return p, err
}

func (d *dialer) termsToTry(facts *agentcard.Facts) (terms []agentcard.Terms) {
	id, tags := d.query.GetSkills().GetId(), d.query.GetSkills().GetTags()
	for i, skill := range facts.Skills {
		if (id != "" || len(tags) > 0) && skill.Has(id, tags) {
			terms = append(terms, facts.TermsOf(&facts.Skills[i]))
		}
	}
	if len(terms) == 0 {
		return []agentcard.Terms{facts.TermsOf(nil)}
	}
	return terms
}

// meet meets one of the alternatives: the first that the options can, or else one
// that needs nothing of them.
func (d *dialer) meet(namespace string, card *a2a.AgentCard, alternatives [][]string) (presenter, error) {
	anonymous := len(d.query.GetAuth()) > 0
	var wanted []string
	for _, kinds := range alternatives {
		var p presenter
		for _, kind := range kinds {
			p.headers = append(p.headers, d.credential(namespace, kind, card))
		}
		if !slices.Contains(p.headers, header{}) {
			return p, nil
		}
		anonymous = anonymous || slices.Equal(kinds, []string{"none"})
		wanted = append(wanted, strings.Join(kinds, " and "))
	}
	if anonymous {
		return presenter{}, nil
	}
	return presenter{}, fmt.Errorf("it needs %s, and no option gives that for the namespace %q", strings.Join(wanted, ", or "), namespace)
}

func (d *dialer) credential(namespace, kind string, card *a2a.AgentCard) header {
	switch kind {
	case "bearer", "oauth2", "openIdConnect":
		if token := d.tokens[namespace]; token != "" {
			return header{"Authorization", "Bearer " + token}
		}
	case "apiKey":
		if key, name := d.apiKeys[namespace], apiKeyHeader(card); key != "" && name != "" {
			return header{name, key}
		}
	}
	return header{}
}

// apiKeyHeader returns the header that takes the agent's API key, or "". A
// scheme that the card requires comes before one that it only declares.
func apiKeyHeader(card *a2a.AgentCard) string {
	var names []a2a.SecuritySchemeName
	for _, requirement := range card.SecurityRequirements {
		names = append(names, slices.Sorted(maps.Keys(requirement))...)
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(card.SecuritySchemes))
	}
	for _, name := range names {
		if scheme, ok := card.SecuritySchemes[name].(a2a.APIKeySecurityScheme); ok && scheme.Location == a2a.APIKeySecuritySchemeLocationHeader {
			return scheme.Name
		}
	}
	return ""
}

// A presenter adds credentials to each call. The SDK's own would need a session
// in every call's context, and each agent's name for its scheme.
type presenter struct {
	a2aclient.PassthroughInterceptor
	headers []header
}

func (p presenter) Before(ctx context.Context, request *a2aclient.Request) (context.Context, any, error) {
	for _, h := range p.headers {
		request.ServiceParams[h.name] = []string{h.value}
	}
	return ctx, nil, nil
}
