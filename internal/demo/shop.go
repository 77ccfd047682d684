package demo

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

const (
	scorerID = "payments/fraud-scorer"
	deskID   = "support/refund-desk"

	riskyAmount = 500 // dollars
)

// startScorer starts a replica of the fraud scorer and its node. The replica
// signs its answers with the node's name, so the tour can tell who did the work.
func (d *demo) startScorer(ctx context.Context, f *fleet, name string) (*sidecar, error) {
	skill := a2a.AgentSkill{
		ID: "score-refund", Name: "Score a refund", Tags: []string{"fraud", "scoring"},
		Description: "Rates the risk of a refund, given its amount in dollars.",
	}
	scorer, err := d.startAgent("Fraud Scorer", "2.1.0", skill, func(_ context.Context, request string) (string, error) {
		amount, err := strconv.Atoi(request)
		if err != nil {
			return "", fmt.Errorf("%q is not a whole number of dollars", request)
		}
		if amount >= riskyAmount {
			return "high risk, says " + name, nil
		}
		return "low risk, says " + name, nil
	})
	if err != nil {
		return nil, err
	}
	return d.startSidecar(ctx, f, "payments", name, scorer)
}

// startDesk starts the refund desk and its node, which the others then join.
func (d *demo) startDesk(ctx context.Context) (err error) {
	skill := a2a.AgentSkill{
		ID: "review-refund", Name: "Review a refund", Tags: []string{"refunds", "support"},
		Description: "Has a refund checked for fraud, given its amount in dollars.",
	}
	if d.desk, err = d.startAgent("Refund Desk", "1.4.0", skill, d.reviewRefund); err != nil {
		return err
	}
	if d.support, err = d.startSidecar(ctx, d.fleet, "support", "support-1", d.desk); err != nil {
		return err
	}
	d.fleet.join = []string{d.support.peer}
	return nil
}

// reviewRefund is the desk's work. The only address that it knows is its sidecar's.
func (d *demo) reviewRefund(ctx context.Context, amount string) (string, error) {
	scorer, err := findScorer(ctx, d.support)
	if err != nil {
		return "", err
	}
	d.say("The desk asks its sidecar for the tag \"fraud\": %s %s, on %s.", scorer.GetId(), scorer.GetVersion(), scorer.GetNode())

	verifier, err := fetchVerifier(ctx, "http://"+d.support.api+"/agents/payments/jwks.json")
	if err != nil {
		return "", err
	}
	card, err := resolveSigned(ctx, scorer.GetCardUrl(), verifier)
	if err != nil {
		return "", err
	}
	d.say("It verifies the card with the payments team's keys, and sends the task.")
	return sendTask(ctx, card, amount)
}

func findScorer(ctx context.Context, s *sidecar) (*a2anodev1.Agent, error) {
	page, err := s.Find(ctx, &a2anodev1.FindRequest{Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}}})
	if err != nil {
		return nil, err
	}
	if len(page.GetAgents()) == 0 {
		return nil, errors.New(`no agent has the tag "fraud"`)
	}
	return page.GetAgents()[0], nil
}
