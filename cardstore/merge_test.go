package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"

	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// drawHistory draws records that compete for few keys, often with equal numbers.
func drawHistory(t *rapid.T, f *forge) []*record.Unverified {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *record.Unverified {
		node := rapid.SampledFrom([]string{nodeA, nodeB, nodeS}).Draw(t, "node")
		name := rapid.SampledFrom([]string{"x", "y"}).Draw(t, "name")
		sequence := rapid.Uint64Range(1, 4).Draw(t, "sequence")
		card := cardJSON(name, rapid.SampledFrom([]string{"1.0.0", "2.0.0", "latest"}).Draw(t, "version"),
			fields{"description": rapid.SampledFrom([]string{"Scores fraud.", "Refunds fraud, and fraud alone.", "Scores refunds."}).Draw(t, "description")})
		f.now = f.now.Add(time.Second)
		switch rapid.IntRange(0, 4).Draw(t, "kind") {
		case 0:
			return f.publish(node, sequence, card)
		case 1:
			return f.withdraw(node, sequence, name)
		case 2:
			return f.publish(node, sequence, card, inRegion("us"))
		case 3:
			return f.publish(node, sequence, card, down)
		default:
			return f.node(node, sequence, rapid.Bool().Draw(t, "left"))
		}
	}), 8, 24).Draw(t, "history")
}

func TestAnyOrderRepetitionOrDelayGivesTheSameAnswers(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		f := newForge()
		history := drawHistory(t, f)
		prompt, late := f.openIn(must(os.MkdirTemp(root, ""))), f.openIn(must(os.MkdirTemp(root, "")))
		defer func() { check(prompt.Close()); check(late.Close()) }()
		prompt.admit(t, history...)

		repeats := rapid.SliceOfN(rapid.SampledFrom(history), 0, 12).Draw(t, "repeats")
		arrivals := rapid.Permutation(slices.Concat(history, repeats)).Draw(t, "arrivals")
		for batch := range slices.Chunk(arrivals, rapid.IntRange(1, 5).Draw(t, "batch")) {
			late.admit(t, batch...)
			late.pass(time.Duration(rapid.IntRange(0, 30).Draw(t, "minutes")) * time.Minute)
			if rapid.IntRange(0, 7).Draw(t, "reopen") == 7 {
				late.reopen()
			}
		}

		contact := rapid.SliceOf(rapid.SampledFrom([]string{nodeA, nodeB, nodeS})).Draw(t, "contact")
		prompt.hear(contact...)
		late.hear(contact...)
		equal(t, "the late node", late.state(), prompt.state())
		late.reopen()
		late.hear(contact...)
		equal(t, "the reopened node", late.state(), prompt.state())

		late.pass(record.Lease)
		prompt.Sweep()
		equal(t, "after the leases", late.state(), prompt.state())
	})
}

func TestSequenceDecidesAndNotTheClock(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 2, cardJSON("x", "2"), signedAt(f.now.Add(-time.Hour))), f.publish(nodeA, 1, cardJSON("x", "1")))
	c.finds(t, catalog.Query{}, "pay/x 2 stale@a")
}

func TestExpiredRecordYieldsToOneSignedLater(t *testing.T) {
	f := newForge()
	c := f.open(t)
	old := f.publish(nodeA, 9, cardJSON("x", "9"))
	c.admit(t, old)
	check(c.Flush())
	c.pass(record.Lease)
	check(c.Commit([]*record.Unverified{f.publish(nodeA, 1, cardJSON("x", "1"))}, f.blobs, nil))
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
	if old.Supersedes(c.Record(old.Key), nil, f.now) {
		t.Error("the expired record would win if the disk offered it second")
	}
	c.crash() // The file holds both.
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a")
}
