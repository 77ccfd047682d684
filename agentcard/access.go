package agentcard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Accepts reports whether a caller that can present the given kinds, spelled as
// by [ParseAuth], satisfies one of the agent's alternatives. An open agent needs
// "none" among them. No kinds at all is no filter.
func (f *Facts) Accepts(kinds []string) bool { return accepts(f.Auth, kinds) }

func accepts(alternatives [][]string, kinds []string) bool {
	lacks := func(kind string) bool { return kind == authUnknown || !slices.Contains(kinds, kind) }
	return len(kinds) == 0 || slices.ContainsFunc(alternatives, func(needed []string) bool {
		return !slices.ContainsFunc(needed, lacks)
	})
}

type servedRequirement struct {
	Schemes map[string]struct{} `json:"schemes"`
}

type servedScheme struct {
	APIKey *struct{} `json:"apiKeySecurityScheme"`
	OpenID *struct{} `json:"openIdConnectSecurityScheme"`
	MTLS   *struct{} `json:"mtlsSecurityScheme"`
	HTTP   *struct {
		Scheme string `json:"scheme"`
	} `json:"httpAuthSecurityScheme"`
	OAuth *struct {
		Flows map[string]jsontext.Value `json:"flows"`
	} `json:"oauth2SecurityScheme"`
}

// kind fails for a scheme that the Go SDK would refuse the card over.
func (s servedScheme) kind() (string, bool) {
	var kinds []string
	if s.APIKey != nil {
		kinds = append(kinds, authAPIKey)
	}
	if s.OpenID != nil {
		kinds = append(kinds, authOpenID)
	}
	if s.MTLS != nil {
		kinds = append(kinds, authMTLS)
	}
	if s.HTTP != nil {
		kinds = append(kinds, httpKind(s.HTTP.Scheme))
	}
	if s.OAuth != nil {
		maps.DeleteFunc(s.OAuth.Flows, func(name string, _ jsontext.Value) bool { return flowsShape.fields[name].shape == nil })
		if len(s.OAuth.Flows) != 1 {
			return "", false
		}
		kinds = append(kinds, authOAuth)
	}
	return cmp.Or(kinds...), len(kinds) == 1
}

// schemeKinds returns the kind of each scheme, by name.
func (c *servedCard) schemeKinds() (map[string]string, error) {
	kinds := make(map[string]string, len(c.Schemes))
	if c.Partial != nil {
		partial, err := parseTree(c.Partial)
		if err != nil {
			return nil, err
		}
		for name, v := range partial {
			kinds[name] = readScheme(v).kind()
		}
	}
	for name, s := range c.Schemes {
		var ok bool
		if kinds[name], ok = s.kind(); !ok {
			return nil, fmt.Errorf("the served card's security scheme %.80q must have one type, and for OAuth one flow", name)
		}
	}
	return kinds, nil
}

// alternativesOf spells requirements as Facts.Auth does, sorted.
func alternativesOf(requirements []servedRequirement, kinds map[string]string) [][]string {
	var alternatives [][]string
	for _, r := range requirements {
		needed := []string{authNone}
		if len(r.Schemes) > 0 {
			needed = needed[:0]
		}
		for name := range r.Schemes {
			needed = append(needed, cmp.Or(kinds[name], authUnknown))
		}
		slices.Sort(needed)
		alternatives = append(alternatives, slices.Compact(needed))
	}
	slices.SortFunc(alternatives, slices.Compare)
	return slices.Clone(slices.CompactFunc(alternatives, slices.Equal))
}

// effectiveRequirements are the card's, else those of its skills. A card that
// declares schemes and requires them nowhere is taken to want one of them:
// authors forget the requirement far more often than they declare a scheme idly.
func (c *servedCard) effectiveRequirements(kinds map[string]string) []servedRequirement {
	if len(c.Requirements) > 0 {
		return c.Requirements
	}
	var all []servedRequirement
	if slices.ContainsFunc(c.Skills, func(s servedSkill) bool { return len(s.Requirements) > 0 }) {
		for _, s := range c.Skills {
			if all = append(all, s.Requirements...); len(s.Requirements) == 0 {
				all = append(all, servedRequirement{})
			}
		}
		return all
	}
	for name := range kinds {
		all = append(all, servedRequirement{map[string]struct{}{name: {}}})
	}
	if len(all) == 0 {
		return []servedRequirement{{}}
	}
	return all
}
