package cardstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func scorerCard(name string) []byte {
	return cardJSON(name, "1.0.0", fields{"description": "Scores a refund for fraud.", "skills": []fields{{"id": "score", "tags": []string{"refund"}}}})
}

func (f *forge) stopScorer(node string) *record.Unverified {
	return f.sign(node, f.instance(node, 2, "scorer", peerv1.Instance_STATE_LEFT))
}

// withScorerAndPayout has the right agent on node A, and a weak match on node C.
func withScorerAndPayout(t *testing.T) (*forge, *cache) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, scorerCard("Scorer")),
		f.publish(nodeC, 1, cardJSON("Payout", "1.0.0", fields{"description": "Sends money to sellers, and on request a refund."})))
	return f, c
}

func (c *cache) reportsDeparted(t *testing.T, q catalog.Query, want string) {
	t.Helper()
	var got string
	q.Text = "score a refund"
	if departed := must(c.Find(q)).Departed; departed != nil {
		got = departed.Agent
	}
	equal(t, fmt.Sprintf("departed in %+v", q), got, want)
}

func TestASearchReportsAnAgentOnlyWhileAllOfItsInstancesHaveLeft(t *testing.T) {
	f, c := withScorerAndPayout(t)
	c.admit(t, f.publish(nodeB, 1, scorerCard("Scorer")), f.stopScorer(nodeA))
	c.reportsDeparted(t, catalog.Query{}, "")

	c.admit(t, f.stopScorer(nodeB))
	c.reportsDeparted(t, catalog.Query{}, "pay/scorer")
	c.finds(t, catalog.Query{Text: "score a refund"}, "pay/payout 1.0.0 stale@c")

	c.admit(t, f.publish(nodeA, 3, cardJSON("Scorer", "2.0.0", fields{"description": "Does something else now."})))
	c.reportsDeparted(t, catalog.Query{}, "")
	equal(t, "stored departures", c.rows("departures"), 0)
}

func TestAnAgentHasLeftThoughAKilledReplicaIsStillHeld(t *testing.T) {
	f, c := withScorerAndPayout(t)
	c.admit(t, f.publish(nodeB, 1, scorerCard("Scorer")))
	c.hear(nodeA, nodeC)
	c.admit(t, f.stopScorer(nodeA))
	c.reportsDeparted(t, catalog.Query{}, "pay/scorer")
}

func TestAnAgentThatIsReplacedByOneAsGoodIsNotReported(t *testing.T) {
	f, c := withScorerAndPayout(t)
	c.admit(t, f.withdraw(nodeA, 2, "scorer"), f.publish(nodeA, 1, scorerCard("Checker")))
	c.reportsDeparted(t, catalog.Query{}, "")
}

func TestADepartedAgentMustMeetTheFiltersAndThePolicy(t *testing.T) {
	f, c := withScorerAndPayout(t)
	digest := must(c.Best("pay/scorer")).Digest
	c.admit(t, f.stopScorer(nodeA))
	c.reportsDeparted(t, catalog.Query{Namespaces: []string{"pay"}, Tags: []string{"refund"}, Regions: []string{"eu"}, Version: "^1"}, "pay/scorer")
	for _, q := range []catalog.Query{{Namespaces: []string{"support"}}, {Tags: []string{"tax"}}, {Regions: []string{"us"}}, {Version: "^2"}, {Binding: "GRPC"}} {
		c.reportsDeparted(t, q, "")
	}
	for version, rules := range []*peerv1.Rules{
		blockingScorer(nil), blockingScorer(digest[:]), {Reserve: []*peerv1.Reserve{{Tag: "refund", Namespaces: []string{"support"}}}},
	} {
		c.admit(t, f.vouch(nodeV, f.rules(uint64(version+1), rules)))
		c.reportsDeparted(t, catalog.Query{}, "")
	}
	c.admit(t, f.vouch(nodeV, f.rules(4, blockingScorer(make([]byte, len(digest))))))
	c.reportsDeparted(t, catalog.Query{}, "pay/scorer")
}

func TestADepartureOutlastsMergesAndRestartsAndThenEnds(t *testing.T) {
	for state, life := range map[peerv1.Instance_State]time.Duration{peerv1.Instance_STATE_WITHDRAWN: time.Hour, peerv1.Instance_STATE_LEFT: 24 * time.Hour} {
		f, c := withScorerAndPayout(t)
		c.admit(t, f.sign(nodeA, f.instance(nodeA, 2, "scorer", state)))
		for i := range 20 {
			c.admit(t, f.publish(nodeS, 1, cardJSON(fmt.Sprint("desk-", i), "1.0.0")))
		}
		c.reopen()
		c.pass(life - time.Second)
		c.reportsDeparted(t, catalog.Query{}, "pay/scorer")
		c.pass(time.Second)
		c.reportsDeparted(t, catalog.Query{}, "")
		equal(t, "stored departures", c.rows("departures"), 0)
	}
}

func TestANamespacesDeparturesPushOutOnlyItsOwnOldest(t *testing.T) {
	f, c := withScorerAndPayout(t)
	c.admit(t, f.publish(nodeS, 1, scorerCard("Scorer")), f.stopScorer(nodeS), f.stopScorer(nodeA))
	c.reportsDeparted(t, catalog.Query{Namespaces: []string{"support"}}, "support/scorer")
	const size = 512 << 10
	padding := fields{"documentationUrl": "https://docs.example/" + strings.Repeat("a", size)}
	for i := range 32 << 20 / size {
		name := fmt.Sprint("large-", i)
		c.admit(t, f.publish(nodeS, 1, cardJSON(name, "1.0.0", padding)), f.withdraw(nodeS, 2, name))
	}
	c.reportsDeparted(t, catalog.Query{Namespaces: []string{"support"}}, "")
	c.reportsDeparted(t, catalog.Query{}, "pay/scorer")
}

func TestIndexGoesOnOnceItsLastDocumentHasGone(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, scorerCard("Scorer")))
	c.admit(t, f.stopScorer(nodeA))
	f.now = f.now.Add(25 * time.Hour)
	c.Sweep()
	c.admit(t, f.publish(nodeC, 1, scorerCard("Other")))
	equal(t, "matches", len(must(c.Find(catalog.Query{Text: "score a refund"})).Matches), 1)
}
