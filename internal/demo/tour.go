package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// A step does one thing to the fleet, checks the outcome and says it.
type step struct {
	title string
	run   func(*demo, context.Context) error
}

func tour() []step {
	return []step{
		{"Three agents start, each with a node beside it", (*demo).startFleet},
		{"One agent finds another and gives it a task", (*demo).delegate},
		{"A node of another fleet is turned away", (*demo).turnAwayStranger},
		{"A node dies, and lookups go on", (*demo).loseNode},
	}
}

func (d *demo) startFleet(ctx context.Context) (err error) {
	if d.fleet, err = newFleet("acme"); err != nil {
		return err
	}
	if err := d.startDesk(ctx); err != nil {
		return err
	}
	for _, name := range []string{"payments-1", "payments-2"} {
		scorer, err := d.startScorer(ctx, d.fleet, name)
		if err != nil {
			return err
		}
		d.scorers = append(d.scorers, scorer)
	}
	for _, s := range d.members() {
		if err := await(ctx, s.name+" knows every agent", func() bool {
			return len(s.nodesOf(ctx, deskID, "up")) == 1 && len(s.nodesOf(ctx, scorerID, "up")) == len(d.scorers)
		}); err != nil {
			return err
		}
	}
	d.say("%-10s  %-21s  lookups on %s", d.support.name, deskID, d.support.api)
	for _, s := range d.scorers {
		d.say("%-10s  %-21s  lookups on %s", s.name, scorerID, s.api)
	}
	d.say("Each node has signed its agent's card, and every node holds them all.")
	return nil
}

func (d *demo) delegate(ctx context.Context) error {
	return d.requestRefund(ctx, "40", "low risk")
}

// requestRefund plays a customer, and checks that the answer contains want.
func (d *demo) requestRefund(ctx context.Context, dollars, want string) error {
	d.say("A customer asks the refund desk for $%s.", dollars)
	answer, err := sendTask(ctx, d.desk.card, dollars)
	if err != nil {
		return err
	}
	if !strings.Contains(answer, want) {
		return fmt.Errorf("the desk answered %q, and should have said %q", answer, want)
	}
	d.say("The answer: %s.", answer)
	return nil
}

func (d *demo) turnAwayStranger(ctx context.Context) error {
	other, err := newFleet("globex", d.support.peer)
	if err != nil {
		return err
	}
	stranger, err := d.startScorer(ctx, other, "stranger")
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

// loseNode kills the very node that lookups point to.
func (d *demo) loseNode(ctx context.Context) error {
	chosen, err := findScorer(ctx, d.support)
	if err != nil {
		return err
	}
	victim, survivor := d.scorers[0], d.scorers[1]
	if chosen.GetNode() == survivor.name {
		victim, survivor = survivor, victim
	}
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
	d.say("Its instance is now stale, and lookups return the one on %s.", survivor.name)
	return d.requestRefund(ctx, "900", "high risk, says "+survivor.name)
}

// lookUpUntil asks for the scorer, without pause, until the answer is on the
// given node. Any lookup that fails is an error.
func (d *demo) lookUpUntil(ctx context.Context, node string) (lookups int, err error) {
	for found := new(a2anodev1.Agent); found.GetNode() != node; lookups++ {
		if found, err = findScorer(ctx, d.support); err != nil {
			return lookups, err
		}
	}
	return lookups, nil
}

func (d *demo) members() []*sidecar { return append([]*sidecar{d.support}, d.scorers...) }
