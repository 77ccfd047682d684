package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

// edge is the region that only dials out, and that the tour cuts off.
const edge = "edge"

// The agents that the tour follows across the cut.
const (
	oldID     = "support/old-kiosk"
	insideID  = "support/new-kiosk"
	outsideID = "support/chat"
)

func (d *demo) cutEdgeOff(ctx context.Context) error {
	if err := d.outpost.publish(ctx, "Old Kiosk"); err != nil {
		return err
	}
	if err := d.awaitAll(ctx, "has "+oldID, func(s *sidecar) bool { return s.has(ctx, oldID) }); err != nil {
		return err
	}
	d.wan.Cut(true)
	if err := d.awaitAll(ctx, "marks the other side stale", func(s *sidecar) bool {
		if s == d.outpost {
			return len(s.nodesOf(ctx, scorerID, "stale")) == len(d.scorers)
		}
		return len(s.nodesOf(ctx, oldID, "stale")) == 1
	}); err != nil {
		return err
	}
	found, err := shop.FindScorer(ctx, d.outpost.Client)
	if err != nil {
		return err
	}
	if found.GetStatus() != "stale" || found.GetLastContact() == nil {
		return errors.New("the edge's answer does not say that it is stale, and since when")
	}
	d.say("Each side marks the other stale, and goes on answering. At the edge:")
	d.say("  %s is %s, last in contact at %s.", found.GetId(), found.GetStatus(), found.GetLastContact().AsTime().Local().Format(time.TimeOnly))
	return d.changeBothSides(ctx)
}

func (d *demo) changeBothSides(ctx context.Context) error {
	if err := errors.Join(d.outpost.Withdraw(ctx, oldID, ""), d.outpost.publish(ctx, "New Kiosk"), d.support.publish(ctx, "Chat")); err != nil {
		return err
	}
	if !d.support.has(ctx, oldID) || !d.support.lacks(ctx, insideID) || !d.outpost.lacks(ctx, outsideID) {
		return errors.New("a change has crossed the cut")
	}
	d.say("The edge withdraws %s and publishes %s.", oldID, insideID)
	d.say("Meanwhile %s publishes %s. Neither side hears of the other's changes.", d.support.region, outsideID)
	return nil
}

func (d *demo) healEdge(ctx context.Context) error {
	start := time.Now()
	d.wan.Cut(false)
	if err := d.awaitAll(ctx, "has every change", func(s *sidecar) bool {
		return d.seesAllUp(ctx, s) && s.has(ctx, insideID) && s.has(ctx, outsideID) && s.lacks(ctx, oldID)
	}); err != nil {
		return err
	}
	d.say("After %.1f s, with nobody's help, every node has both new agents.", time.Since(start).Seconds())
	d.say("The desks and the scorers are all up, and %s is gone everywhere.", oldID)
	return nil
}

func (s *sidecar) has(ctx context.Context, agent string) bool {
	_, err := s.Get(ctx, agent)
	return err == nil
}

// lacks is not the opposite of has: a lookup that fails is neither.
func (s *sidecar) lacks(ctx context.Context, agent string) bool {
	_, err := s.Get(ctx, agent)
	return status.Code(err) == codes.NotFound
}

func (s *sidecar) publish(ctx context.Context, name string) error {
	card, err := sampleCard(name, a2a.AgentSkill{ID: "answer", Name: "Answer", Tags: []string{"support"}, Description: "Answers a customer's question."})
	if err != nil {
		return err
	}
	if _, err := s.Publish(ctx, card, 0); err != nil {
		return fmt.Errorf("cannot publish %s on %s: %w", name, s.name, err)
	}
	return nil
}

// sampleCard is the card of an agent that is only there to be found.
func sampleCard(name string, skill a2a.AgentSkill) ([]byte, error) {
	return json.MarshalIndent(shop.Agent{Name: name, Version: "1.0.0", Skill: skill}.Card("https://"+skill.ID+".example"), "", "  ")
}
