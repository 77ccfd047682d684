package cardstore_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
)

func TestAPageKeepsItsCardsWhileOthersAreReleased(t *testing.T) {
	f := newForge()
	c := f.open(t)
	// Together they are more than a pooled buffer holds.
	const agents = 12
	for n := range agents {
		prose := strings.Repeat(fmt.Sprintf("payments of kind%d ", n), 1<<n)
		c.admit(t, f.publish(nodeA, 1, cardJSON(fmt.Sprint("agent-", n), "1", fields{"description": prose})))
		c.admit(t, f.publish(nodeA, 1, cardJSON(fmt.Sprint("large-", n), "1", fields{"description": strings.Repeat("payments ", 3000)})))
	}
	for _, q := range []catalog.Query{{Limit: 1}, {Limit: 2 * agents}, {Text: "payments", Limit: 2 * agents}} {
		kept := must(c.Find(q))
		equal(t, "matches", len(kept.Matches), q.Limit)
		for n := range agents {
			must(c.Find(catalog.Query{Text: fmt.Sprint("kind", n)})).Release()
		}
		for _, match := range kept.Matches {
			equal(t, match.Agent, string(match.Card.Served), c.served(match.Instance))
		}
		kept.Release()
	}
}
