package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func isCompare(frame *peerv1.Frame) bool { return frame.GetRequest().GetCompare() != nil }
func isPart(frame *peerv1.Frame) bool    { return len(frame.GetReply().GetPart()) > 0 }

func TestQueueThatOverflowsTurnsIntoAReconcile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lower     func(sender, receiver *Limits)
		overflows bool
	}{
		"neither": {func(_, _ *Limits) {}, false},
		"outbox":  {func(sender, _ *Limits) { sender.MaxOutbox = 8 }, true},
		"inbox":   {func(_, receiver *Limits) { receiver.MaxInbox = 1024 }, true},
	} {
		t.Run(name, func(t *testing.T) {
			net, a, b := linkedPair(t)
			c.lower(a.core.Limits, b.core.Limits)
			net.within(time.Second, "every card arrives", b.holds(a.publish(a.instances("agent", 200, 100))))
			if reconciled := b.hasSent(isCompare); reconciled != c.overflows || len(b.closed) > 0 {
				t.Errorf("reconciled: %t; closed: %v", reconciled, b.closed)
			}
		})
	}
}

func TestLargeCardCrossesOnceInPartsThatFitTheBudget(t *testing.T) {
	t.Parallel()
	const size = 100_000
	net, a, b := linkedPair(t)
	b.core.Limits.MaxBudget = b.core.Limits.MinBudget
	net.within(time.Second, "the card arrives", b.holds(a.publish(a.instances("large", 1, size))))
	total := 0
	for _, frame := range a.sent {
		if total += proto.Size(frame); proto.Size(frame) > b.core.Limits.MaxBudget+64 {
			t.Errorf("a frame took %d bytes", proto.Size(frame))
		}
	}
	if total > size*11/10 {
		t.Errorf("a card of %d bytes cost %d", size, total)
	}
}

func TestCardThatVanishesHalfWayHarmsNeitherTheLinkNorTheNextCard(t *testing.T) {
	t.Parallel()
	for _, nextSize := range []int{100, 30_000} {
		t.Run(fmt.Sprint(nextSize), func(t *testing.T) {
			net, a, b := linkedPair(t)
			b.core.Limits.MaxBudget, a.core.Limits.Window = b.core.Limits.MinBudget, 1000
			both, next := a.instances("large", 1, 100_000), a.instances("next", 1, nextSize)
			both.records = append(both.records, next.records...)
			both.blobs.Add(next.blobs[next.records[0].BodyHash()])
			// Found by a reconcile, so that both cards are asked for in one request.
			a.replica.merge(both.records, both.blobs)
			a.step(Flush{2})
			net.within(time.Second, "a part is sent", func() bool { return a.hasSent(isPart) })

			withdrawal := a.publish(a.instances("large", 1, 0))
			net.run(time.Second)
			if !b.holds(withdrawal)() || !b.holds(next)() || len(b.closed) > 0 || len(b.core.claims) > 0 {
				t.Errorf("has the withdrawal: %t; the next card: %t; closed: %v; claims: %d", b.holds(withdrawal)(), b.holds(next)(), b.closed, len(b.core.claims))
			}
		})
	}
}

func TestReconcileFetchesExactlyTheDifferenceAndCostsAboutThat(t *testing.T) {
	t.Parallel()
	// A record that differs costs a summary at each level of the tree, and then itself.
	const fixedCost, costOfEach = 500, 1500
	for _, held := range []int{500, 20_000} {
		net, a, b := linkedPair(t)
		shared := a.instances("shared", held, 0)
		a.replica.merge(shared.records, nil)
		b.replica.merge(shared.records, nil)
		for round, differing := range []int{0, 1, 40} {
			missing, _ := a.replica.merge(a.instances(fmt.Sprint("missing-", round), differing, 0).records, nil)
			a.sent, b.sent = nil, nil
			a.step(Flush{uint64(2 + round)})
			net.within(time.Second, "the reconcile ends", func() bool {
				return b.hasSent(func(frame *peerv1.Frame) bool { return frame.GetSynced() != 0 })
			})

			var asked []record.ID
			cost := 0
			for _, frame := range slices.Concat(a.sent, b.sent) {
				ids, _ := splitIDs(frame.GetRequest().GetRecords())
				asked, cost = append(asked, ids...), cost+proto.Size(frame)
			}
			isLeftOut := func(rec *record.Verified) bool { return !slices.Contains(asked, rec.ID) || !b.replica.Has(rec.ID) }
			if len(asked) != differing || slices.ContainsFunc(missing, isLeftOut) || cost > fixedCost+costOfEach*differing {
				t.Errorf("with %d held and %d missing, it asked for %d, at a cost of %d bytes", held, differing, len(asked), cost)
			}
		}
	}
}

func revocation(number int) *peerv1.Record {
	return record.RevokeKey(fmt.Sprintf("%064x", number), epoch)
}

func TestRevocationIsSentAheadOfQueuedCards(t *testing.T) {
	t.Parallel()
	net, a, b := linkedPair(t)
	a.core.Limits.Window = 1000
	a.publish(a.instances("sent", 200, 1000))
	queued := a.publish(a.instances("queued", 200, 1000))
	net.within(latency, "the revocation is admitted", b.holds(a.publishOne(revocation(1))))
	if a.core.links[0].isEmpty() {
		t.Error("no card was queued for it to overtake")
	}
	net.within(time.Second, "the cards follow", b.holds(queued))
}

func TestRevocationDoesNotWaitForADiskThatHangs(t *testing.T) {
	t.Parallel()
	net, a, b := linkedPair(t)
	b.diskHangs = true
	cards := a.publish(a.instances("agent", 100, 10_000))
	net.within(time.Second, "cards wait for the disk", func() bool { return len(b.unanswered) > 0 })
	for i := range 3 {
		net.within(latency, fmt.Sprint("revocation ", i, " is admitted"), b.holds(a.publishOne(revocation(i))))
	}
	if b.holds(cards)() {
		t.Error("no card was left for them to overtake")
	}
	b.freeDisk()
	net.within(time.Second, "the cards follow", b.holds(cards))
}

func TestLeftRecordOvertakesTenThousandWithdrawals(t *testing.T) {
	t.Parallel()
	net, a, b := linkedPair(t)
	for i := range 20 {
		a.publish(a.instances(fmt.Sprint("agent-", i), 500, 0))
	}
	left := a.Node()
	left.Left = true
	net.within(latency, "the peer knows that it has left", b.holds(a.announce(left)))
	if b.isLinkedTo(a) {
		t.Error("the node that left still counts as linked")
	}
}
