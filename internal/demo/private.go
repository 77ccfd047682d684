package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

const privateID = "payments/chargeback-scorer"

// keepAgentPrivate publishes a card in eu that only the other node of payments, in us, can read.
func (d *demo) keepAgentPrivate(ctx context.Context) error {
	publisher, member, outsider := d.scorers[0], d.scorers[1], d.support
	agent := shop.Scorer(publisher.name)
	url, _, err := d.serve(agent)
	if err != nil {
		return err
	}
	card := agent.Card(url)
	card.Name = "Chargeback Scorer"
	text, err := json.Marshal(card)
	if err != nil {
		return err
	}
	if _, err := publisher.PublishPrivate(ctx, text, 0, "payments"); err != nil {
		return err
	}
	if err := await(ctx, member.name+" reads the private card", func() bool { return len(member.nodesOf(ctx, privateID, "up")) == 1 }); err != nil {
		return err
	}
	d.say("%s publishes %s, visible to payments only. %s finds it.", publisher.name, privateID, member.name)

	var hint string
	if err := await(ctx, outsider.name+" holds the sealed card", func() bool {
		why, _ := outsider.Why(ctx, privateID, nil) // No answer has no sentence.
		at := slices.IndexFunc(why.GetExplanation(), func(sentence string) bool { return strings.Contains(sentence, "1 private instance") })
		if at >= 0 {
			hint, _, _ = strings.Cut(why.GetExplanation()[at], ", since")
		}
		return at >= 0
	}); err != nil {
		return err
	}
	if _, err := outsider.Get(ctx, privateID); status.Code(err) != codes.NotFound {
		return fmt.Errorf("%s should not know of %s, and answers with the code %v", outsider.name, privateID, status.Code(err))
	}
	d.say("%s holds only a sealed copy, and does not find it. Asked why, it says:", outsider.name)
	d.say("  %s.", hint)

	// The later steps look for a scorer, and mean the public one.
	if err := publisher.Withdraw(ctx, privateID, ""); err != nil {
		return err
	}
	return await(ctx, member.name+" drops the private card", func() bool { return len(member.nodesOf(ctx, privateID, "up")) == 0 })
}
