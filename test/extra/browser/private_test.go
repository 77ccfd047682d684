package browser_test

import (
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

func TestPageMarksAPrivateAgent(t *testing.T) {
	n := nodetest.NewFleet(t).Start("hr")
	cards, err := agentcard.ReadAll(nodetest.Card("planner"))
	must(t, err)
	_, err = n.Publish(cards, 0, record.Weight{}, "legal")
	must(t, err)
	b := open(t, n.API, "#hr/planner")
	b.awaitText("#results", "Private")
	b.awaitText("#agent", "Private, visible to hr, legal")
}
