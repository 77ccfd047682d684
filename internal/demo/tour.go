package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A step does one thing to the fleet, checks the outcome and says it.
type step struct {
	title string
	run   func(*demo, context.Context) error
}

func tour() []step {
	return []step{
		{"Four agents start in three regions, each with a node beside it", (*demo).startFleet},
		{"One agent finds the nearest scorer and gives it a task", (*demo).delegate},
		{"An agent is kept private", (*demo).keepAgentPrivate},
		{"A node of another fleet is turned away", (*demo).turnAwayStranger},
		{"That fleet becomes a partner", (*demo).addPartner},
		{"The edge is cut off", (*demo).cutEdgeOff},
		{"The network returns", (*demo).healEdge},
		{"A key leaks, and is revoked", (*demo).revokeLeakedKey},
		{"The audit trail says who did what", (*demo).showHistory},
		{"An agent dies in the middle of a run of calls", (*demo).failOver},
		{"A node dies, and lookups go on", (*demo).loseNode},
	}
}

func (d *demo) startFleet(ctx context.Context) (err error) {
	if d.fleet, err = newFleet("acme"); err != nil {
		return err
	}
	if d.support, err = d.startSidecar(ctx, d.fleet, d.desk(), "support-1", "eu"); err != nil {
		return err
	}
	d.fleet.join = []string{d.support.peer}
	for i, region := range []string{"eu", "us"} {
		s, err := d.startSidecar(ctx, d.fleet, scorer(), fmt.Sprint("payments-", i+1), region)
		if err != nil {
			return err
		}
		d.scorers = append(d.scorers, s)
	}
	if d.outpost, err = d.startSidecar(ctx, d.fleet, d.desk(), "support-2", edge); err != nil {
		return err
	}
	if err := d.awaitAll(ctx, "knows every agent", func(s *sidecar) bool { return d.seesAllUp(ctx, s) }); err != nil {
		return err
	}
	if err := d.foundLedger(ctx); err != nil {
		return err
	}
	for _, s := range d.members() {
		d.say("%-4s  %-10s  %-12s  lookups on %s", s.region, s.name, s.card.Name, s.api)
	}
	d.say("Each node has signed its agent's card, and every node holds them all.")
	d.say("That includes the edge, which can dial out but cannot be dialled.")
	d.say("One node in each region also votes in the ledger, which keeps the fleet's history.")
	return nil
}

func (d *demo) seesAllUp(ctx context.Context, s *sidecar) bool {
	return len(s.nodesOf(ctx, deskID, "up"))+len(s.nodesOf(ctx, scorerID, "up")) == len(d.members())
}

// awaitAll returns once something holds on every member.
func (d *demo) awaitAll(ctx context.Context, what string, holds func(*sidecar) bool) error {
	for _, s := range d.members() {
		if err := await(ctx, s.name+" "+what, func() bool { return holds(s) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) delegate(ctx context.Context) error {
	return d.requestRefund(ctx, "40", "low risk, says "+d.scorers[0].name)
}

// requestRefund plays a customer, and checks that the answer contains want.
func (d *demo) requestRefund(ctx context.Context, dollars, want string) error {
	d.say("A customer asks the refund desk for $%s.", dollars)
	answer, err := shop.Ask(ctx, d.support.card, dollars)
	if err != nil {
		return err
	}
	if !strings.Contains(answer, want) {
		return fmt.Errorf("the desk answered %q, and should have said %q", answer, want)
	}
	d.say("The answer: %s.", answer)
	return nil
}

func (d *demo) turnAwayStranger(ctx context.Context) (err error) {
	if d.globex, err = newFleet("globex", d.support.peer); err != nil {
		return err
	}
	stranger, err := d.startSidecar(ctx, d.globex, scorer(), "stranger", "eu")
	if err != nil {
		return err
	}
	d.say("It has a %s of its own, and tries to join. Its status says:", scorerID)
	var refusal string
	if err := await(ctx, "the stranger is refused", func() bool {
		refusal = stranger.problemAbout(ctx, `"acme"`)
		return refusal != ""
	}); err != nil {
		return err
	}
	d.say("  %s", refusal)
	if err := d.checkNothingCrossed(ctx, stranger); err != nil {
		return err
	}
	d.say("It has learned no card and no peer, and its card has reached no node.")
	return stranger.crash()
}

func (d *demo) checkNothingCrossed(ctx context.Context, stranger *sidecar) error {
	status, err := stranger.Status(ctx)
	if err != nil {
		return err
	}
	peers, err := stranger.Peers(ctx)
	if err != nil {
		return err
	}
	if counts := status.GetCounts(); counts.GetInstances() != counts.GetPublished() || len(peers) > 1 {
		return errors.New("the stranger has learned of the fleet")
	}
	for _, s := range d.members() {
		agent, err := s.Get(ctx, scorerID)
		if err != nil {
			return err
		}
		if len(agent.GetInstances()) != len(d.scorers) {
			return fmt.Errorf("the stranger's card has reached %s", s.name)
		}
	}
	return nil
}

// loseNode kills the node of the nearest scorer.
func (d *demo) loseNode(ctx context.Context) error {
	victim, survivor := d.scorers[0], d.scorers[1]
	crashed := make(chan error, 1)
	go func() { crashed <- victim.crash() }()
	lookups, err := d.lookUpUntil(ctx, survivor.name)
	if err := errors.Join(err, <-crashed); err != nil {
		return err
	}
	if !slices.Contains(d.support.nodesOf(ctx, scorerID, "stale"), victim.name) {
		return fmt.Errorf("the instance on %s is not stale", victim.name)
	}
	d.say("%s stops without a word. Lookups made meanwhile: %d, none failed.", victim.name, lookups)
	d.say("Its instance is now stale, and lookups return the one on %s, in %s.", survivor.name, survivor.region)
	return d.requestRefund(ctx, "900", "high risk, says "+survivor.name)
}

// lookUpUntil asks for the scorer, without pause, until the answer is on the
// given node. Any lookup that fails is an error.
func (d *demo) lookUpUntil(ctx context.Context, node string) (lookups int, err error) {
	for found := new(a2anodev1.Agent); found.GetNode() != node; lookups++ {
		if found, err = shop.FindScorer(ctx, d.support.Client); err != nil {
			return lookups, err
		}
	}
	return lookups, nil
}

func (d *demo) members() []*sidecar {
	return slices.Concat([]*sidecar{d.support}, d.scorers, []*sidecar{d.outpost})
}
