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
)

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
