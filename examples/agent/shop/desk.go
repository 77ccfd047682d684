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
			scorer, err := FindScorer(ctx, node)
			if err != nil {
				return "", err
			}
			say(`The desk asks its sidecar for the tag "fraud": %s %s, on %s in %s.`,
				scorer.GetId(), scorer.GetVersion(), scorer.GetNode(), scorer.GetRegion())

			card, err := ResolveSigned(ctx, scorer.GetCardUrl(), "http://"+api+"/agents/payments/jwks.json")
			if err != nil {
				return "", err
			}
			say("It verifies the card with the payments team's keys, and sends the task.")
			return Ask(ctx, card, amount)
		},
	}
}

// FindScorer returns the best instance of an agent with the tag "fraud".
func FindScorer(ctx context.Context, node *client.Client) (*a2anodev1.Agent, error) {
	page, err := node.Find(ctx, &a2anodev1.FindRequest{Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}}})
	if err != nil {
		return nil, err
	}
	if len(page.GetAgents()) == 0 {
		return nil, errors.New(`no agent has the tag "fraud"`)
	}
	return page.GetAgents()[0], nil
}
