package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore"
)

// awaitOnDisk waits for the batch that writes others' agents.
func awaitOnDisk(t *testing.T, n *Node, names ...string) {
	t.Helper()
	eventually(t, func() error {
		data, err := os.ReadFile(filepath.Join(n.DataDir, cardstore.FileName))
		for _, name := range names {
			if err == nil && !bytes.Contains(data, []byte(name)) {
				return fmt.Errorf("%s is not in the bbolt file", name)
			}
		}
		return err
	})
	// bbolt has one writer, so once this is acknowledged that batch is committed.
	publish(t, n, []byte(`{"name":"Desk","url":"https://desk.example/"}`))
}

func TestALoneRestartedNodeAnswersFromDiskAsStale(t *testing.T) {
	t.Parallel()
	first, middle, last := chain(t, "--card", cardFile(t, scorer()))
	publish(t, middle, card("Books", "2.0.0"))
	awaitFound(t, last, "", "ledger/books 2.0.0 up", scorerUp)
	before, err := last.Find(t.Context(), "tag=fraud")
	check(t, err)

	first.Kill()
	middle.Kill()
	awaitOnDisk(t, last, "fraud-scorer", "books")
	for _, stop := range []func(){last.Kill, func() { check(t, last.Stop()) }} {
		stop()
		check(t, last.Start(t.Context()))

		after, err := last.Find(t.Context(), "tag=fraud")
		check(t, are(after, err, "ledger/books 2.0.0 stale", scorerStale))
		for i, a := range after {
			if a.Digest != before[i].Digest || !bytes.Equal(a.Card, before[i].Card) {
				t.Errorf("%s has changed:\n%s\n%s", a.ID, before[i].Card, a.Card)
			}
		}
		awaitEveryWay(t, last, "ledger/books 2.0.0 stale", scorerStale)
	}
}

func TestAnAcknowledgedPublishSurvivesKill(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	alone := start(t, f, Spec{Name: "alone", Namespace: "payments"})
	var want []string
	for i := range 5 {
		publish(t, alone, card(fmt.Sprint("Agent ", i), "1.0.0"))
		alone.Kill()
		check(t, alone.Start(t.Context()))

		want = append(want, fmt.Sprintf("payments/agent-%d 1.0.0 up", i))
		agents, err := alone.Find(t.Context(), "")
		check(t, are(agents, err, want...))
	}
	awaitFound(t, start(t, f, Spec{Name: "late", Namespace: "support", Join: []*Node{alone}}), "", want...)
}
