package mcptools

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

type findInput struct {
	Text            string   `json:"text,omitempty" jsonschema:"The task in a few words, such as: score a payment for fraud. Matched by word against names, descriptions, tags and examples, so add synonyms."`
	Tags            []string `json:"tags,omitempty" jsonschema:"One skill has all these tags. Use tags that a result has shown; do not guess."`
	Skill           string   `json:"skill,omitempty" jsonschema:"That same skill has this id."`
	Version         string   `json:"version,omitempty" jsonschema:"A semantic version range, such as ^2 or >=1.4.0."`
	Namespaces      []string `json:"namespaces,omitempty" jsonschema:"Published by any of these teams."`
	Regions         []string `json:"regions,omitempty" jsonschema:"Runs in any of these regions."`
	Capabilities    []string `json:"capabilities,omitempty" jsonschema:"Has all of these: streaming, pushNotifications, stateTransitionHistory, extendedAgentCard or extension URIs."`
	Auth            []string `json:"auth,omitempty" jsonschema:"What the caller can present, of: none, bearer, basic, apiKey, oauth2, openIdConnect, mtls."`
	Binding         string   `json:"binding,omitempty" jsonschema:"Offers this transport: JSONRPC, GRPC or HTTP+JSON."`
	ProtocolVersion string   `json:"protocolVersion,omitempty" jsonschema:"Speaks this version of A2A, such as 1.0 or 0.3."`
	InputMode       string   `json:"inputMode,omitempty" jsonschema:"Takes this media type, such as application/pdf."`
	OutputMode      string   `json:"outputMode,omitempty" jsonschema:"Gives this media type."`
	Statuses        []string `json:"statuses,omitempty" jsonschema:"Any of up, stale and down. The default is up and stale."`
	Limit           int32    `json:"limit,omitempty" jsonschema:"The most agents to return."`
	PageToken       string   `json:"pageToken,omitempty" jsonschema:"The nextPageToken of the last result, with the other arguments unchanged."`
}

type findOutput struct {
	Notice        string  `json:"notice"`
	Total         int32   `json:"total" jsonschema:"How many agents match, on all pages."`
	Agents        []agent `json:"agents" jsonschema:"The best first, each with the skills that match first."`
	NextPageToken string  `json:"nextPageToken,omitempty" jsonschema:"Present when more agents match."`
	Hint          string  `json:"hint,omitempty" jsonschema:"The node's advice on what to do next."`
}

func findTool() *mcp.Tool {
	schema := schemaOf[findInput]()
	limit := schema.Properties["limit"]
	limit.Minimum, limit.Maximum, limit.Default = new(1.0), new(float64(maxLimit)), encode(defaultLimit)
	return &mcp.Tool{
		Name: "find_agents", Title: "Find agents", InputSchema: schema,
		Description: "Find A2A agents that can do a task. Give text, and add filters only for hard requirements, since all must hold. " +
			"With no arguments it lists every agent. Returns a short summary of each, the best first; get_agent_card has the rest. " + notice,
	}
}

// schemaOf infers a tool's input schema. A list is given one type, and not also
// null, since some models' APIs take no union of types.
func schemaOf[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // In is one of this package's types.
	}
	for _, property := range schema.Properties {
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return schema
}

func (in findInput) request() *a2anodev1.FindRequest {
	return &a2anodev1.FindRequest{Limit: cmp.Or(in.Limit, defaultLimit), PageToken: in.PageToken, Query: &a2anodev1.Query{
		Text: in.Text, Skills: &a2anodev1.SkillFilter{Tags: in.Tags, Id: in.Skill}, Version: in.Version,
		Namespaces: in.Namespaces, Regions: in.Regions, Capabilities: in.Capabilities, Auth: in.Auth,
		Binding: in.Binding, ProtocolVersion: in.ProtocolVersion, InputMode: in.InputMode, OutputMode: in.OutputMode,
		Statuses: in.Statuses,
	}}
}

func findAgents(ctx context.Context, directory Directory, in findInput) (findOutput, error) {
	page, err := directory.Find(ctx, in.request())
	if err != nil {
		return findOutput{}, err
	}
	out := findOutput{Notice: notice, Total: page.GetTotal(), Agents: []agent{}, NextPageToken: page.GetNextPageToken()}
	for _, found := range page.GetAgents() {
		summary, err := present(found, summaryBudget, func(b *budget, facts *agentcard.Facts) card { return summarize(b, facts, found) })
		if err != nil {
			return findOutput{}, err
		}
		out.Agents = append(out.Agents, summary)
	}
	switch {
	case page.GetDeparted() != nil:
		out.Hint = "An agent that matched better has recently left. Any that is listed may be for another task."
	case out.Total == 0:
		out.Hint = "No agent matches. Try other words, or fewer filters."
	case slices.ContainsFunc(out.Agents, func(a agent) bool { return a.Cut }):
		out.Hint = `A summary marked "cut" is shortened. get_agent_card shows more.`
	}
	return out, nil
}

// summarize shows enough to choose by: the interface and the skills that matched.
func summarize(b *budget, facts *agentcard.Facts, found *a2anodev1.Agent) card {
	matched := agentcard.Interface{URL: found.GetUrl(), Binding: found.GetBinding(), ProtocolVersion: found.GetProtocolVersion(), Tenant: found.GetTenant()}
	summary := outline(b, facts, []agentcard.Interface{matched}, sentenceSize)
	skills := bestSkills(facts.Skills, found.GetMatchingSkills())
	b.cut = b.cut || len(skills) < len(facts.Skills)
	summary.Skills = list(b, summaryBudget, skills, func(b *budget, s agentcard.Skill) skill {
		return skill{ID: b.text(s.ID, wordSize), Name: b.text(s.Name, wordSize), Tags: b.texts(s.Tags, wordSize)}
	})
	return summary
}

// bestSkills returns the skills for a summary, with the matching ones first.
func bestSkills(skills []agentcard.Skill, matching []string) []agentcard.Skill {
	matching = matching[:min(len(matching), summarySkills)]
	rank := func(s agentcard.Skill) int {
		if i := slices.Index(matching, s.ID); i >= 0 {
			return i
		}
		return len(matching)
	}
	sorted := slices.SortedStableFunc(slices.Values(skills), func(a, b agentcard.Skill) int { return cmp.Compare(rank(a), rank(b)) })
	return sorted[:min(len(sorted), summarySkills)]
}
