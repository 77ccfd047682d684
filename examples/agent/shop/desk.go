package shop

import (
	"context"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// Desk is the refund desk. The only address that it knows is that of its node's
// API. It tells say what it does.
func Desk(api string, say func(format string, args ...any)) Agent {
	return Agent{
		Name: "Refund Desk", Version: "1.4.0",
		Skill: a2a.AgentSkill{
			ID: "review-refund", Name: "Review a refund", Tags: []string{"refunds", "support"},
			Description: "Has a refund checked for fraud, given its amount in dollars.",
		},
		Work: func(ctx context.Context, amount string) (string, error) {
			node, err := client.New(client.Config{Address: api})
			if err != nil {
				return "", err
			}
			defer node.Close()
			scorer, err := node.Connect(ctx, scorerQuery())
			if err != nil {
				return "", err
			}
			defer scorer.Destroy() //nolint:errcheck // JSON-RPC holds nothing to release.
			found := scorer.Agent
			say(`The desk asks its sidecar for the tag "fraud": %s %s, on %s in %s.`,
				found.GetId(), found.GetVersion(), found.GetNode(), found.GetRegion())
			say("It verifies the card with the payments team's keys, and sends the task.")
			return ask(ctx, scorer.Client, amount)
		},
	}
}

// scorerQuery names the team as well as the tag, which any team could claim.
func scorerQuery() *a2anodev1.Query {
	return &a2anodev1.Query{Namespaces: []string{"payments"}, Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}}
}

// FindScorer returns the instance that the desk would call.
func FindScorer(ctx context.Context, node *client.Client) (*a2anodev1.Agent, error) {
	page, err := node.Find(ctx, &a2anodev1.FindRequest{Query: scorerQuery()})
	if err != nil {
		return nil, err
	}
	if len(page.GetAgents()) == 0 {
		return nil, errors.New(`no agent has the tag "fraud"`)
	}
	return page.GetAgents()[0], nil
}
