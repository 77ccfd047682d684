package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

// halfRun is the calls on each side of the failure. That all go to one of two replicas is too unlikely to matter.
const halfRun = 50

// failOver adds a replica beside the nearest scorer, and ends its agent in a run of calls.
func (d *demo) failOver(ctx context.Context) error {
	survivor := d.scorers[0]
	victim, err := d.startSidecar(ctx, d.fleet, scorer(), "payments-3", survivor.region)
	if err != nil {
		return err
	}
	isUp := func() bool { return slices.Contains(d.support.nodesOf(ctx, scorerID, "up"), victim.name) }
	if err := await(ctx, d.support.name+" has the new replica", isUp); err != nil {
		return err
	}
	found, err := shop.FindScorer(ctx, d.support.Client)
	if err != nil {
		return err
	}
	card, err := agentcard.DefaultResolver.Resolve(ctx, found.GetCallUrl())
	if err != nil {
		return err
	}
	d.say("A second scorer starts in %s. An ordinary A2A client gets one URL:", victim.region)
	d.say("  %s", found.GetCallUrl())

	answers, err := callMany(ctx, card)
	if err != nil {
		return err
	}
	if answers[survivor.name] == 0 || answers[victim.name] == 0 {
		return fmt.Errorf("the calls did not spread over both replicas: %v", answers)
	}
	d.say("Of its first %d calls, %s answers %d and %s %d.", halfRun, survivor.name, answers[survivor.name], victim.name, answers[victim.name])

	if err := victim.stopAgent(); err != nil {
		return err
	}
	if answers, err = callMany(ctx, card); err != nil {
		return err
	}
	if answers[survivor.name] != halfRun {
		return fmt.Errorf("the calls did not all go to the nearest replica that is left: %v", answers)
	}
	d.say("The agent on %s dies, with no warning. %s answers the next %d. None failed.", victim.name, survivor.name, halfRun)

	if err := victim.stop(); err != nil {
		return err
	}
	return await(ctx, d.support.name+" drops that replica", func() bool { return !isUp() })
}

// callMany counts the answers of each replica. Any call that fails is an error.
func callMany(ctx context.Context, card *a2a.AgentCard) (map[string]int, error) {
	answers := make(map[string]int)
	for range halfRun {
		answer, err := shop.Ask(ctx, card, "40")
		if err != nil {
			return nil, err
		}
		_, replica, _ := strings.Cut(answer, "says ")
		answers[replica]++
	}
	return answers, nil
}
