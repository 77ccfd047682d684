package cardstore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// pod is a node's records of some agents, first published at a second.
func (f *forge) pod(node string, second uint64, agents int) (records []*record.Unverified) {
	for i := range agents {
		records = append(records, f.publish(node, second<<32, cardJSON(fmt.Sprintf("agent-%02d", i), "1")))
	}
	return records
}

// settle lets the store apply its quota, and gives it the cards that it then wants.
func (c *cache) settle() {
	c.Sweep()
	check(c.offer(c.Wanted()...))
	c.Sweep()
}

// slack is more than signatures can make cards of one form differ by in all.
const slack = 64

func TestDepartedNodesNeverDisplaceLiveOnes(t *testing.T) {
	for _, clean := range []bool{true, false} {
		f := newForge()
		c := f.open(t)
		c.setQuota(weight(f.pod(nodeA, 1, 20)...) + slack)
		for generation := range uint64(8) {
			node := fmt.Sprintf("pay/%016x", generation+1)
			c.hear(node)
			records := f.pod(node, generation+1, 20)
			_ = c.offer(records...) // At first a dead pod's cards are in the way.
			c.settle()
			equal(t, fmt.Sprint("up in generation ", generation), must(c.Find(catalog.Query{Statuses: []catalog.Status{catalog.Up}})).Total, 20)
			for _, r := range records {
				if clean {
					c.admit(t, f.withdraw(node, r.GetSequence()+1, r.Key.Name))
				}
			}
		}
	}
}

func TestTenThousandWordyAgentsFitTheDefaultQuota(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.setQuota(cardstore.DefaultNamespaceQuota / 1000)
	for i := range 10 {
		var words strings.Builder
		for n := range 360 {
			fmt.Fprintf(&words, "w%05d ", 360*i+n)
		}
		c.admit(t, f.publish(nodeA, 1, described(fmt.Sprint("agent-", i), "1", words.String())))
	}
}

func TestOverQuotaEveryNodeKeepsTheSameSet(t *testing.T) {
	f := newForge()
	var records []*record.Unverified
	for i := range uint64(12) {
		records = append(records, f.publish([]string{nodeA, nodeB}[i%2], (i/3+1)<<32, cardJSON(fmt.Sprintf("agent-%02d", i), "1")))
	}
	rapid.Check(t, func(rt *rapid.T) {
		c := f.openIn(t.TempDir())
		defer func() { check(c.Close()) }()
		c.setQuota(weight(records[:7]...) + slack)
		c.hear(nodeA, nodeB)
		for batch := range slices.Chunk(rapid.Permutation(records).Draw(rt, "arrivals"), one(rt, 1, 5)) {
			_ = c.offer(batch...) // Some do not fit.
		}
		c.settle()
		var want []string
		for _, r := range records[:7] {
			want = append(want, fmt.Sprintf("%s 1 up@%s", r.Agent(), r.GetInstance().GetNodeName()))
		}
		c.finds(rt, catalog.Query{}, want...)
		equal(rt, "records held", len(c.Inventory(record.Kinds(), f.now)), len(records))
		equal(rt, "agents over quota", len(c.OverQuota()), 5)
	})
}

func TestACardThatIsKnownToBeSupersededIsNeverServed(t *testing.T) {
	f := newForge()
	c := f.open(t)
	small := f.publish(nodeA, 1, cardJSON("x", "1"))
	c.setQuota(weight(small))
	c.hear(nodeA)
	c.admit(t, small)
	large := f.publish(nodeA, 2, described("x", "2", strings.Repeat("long ", 100)), down)
	if err := c.offer(large); !errors.Is(err, fault.ErrLimit) {
		t.Fatalf("got %v, want a limit", err)
	}
	for range 2 {
		c.finds(t, catalog.Query{})
		c.explains(t, "pay/x", catalog.Query{}, explain.VerdictRefused, "--namespace-quota")
		equal(t, "the record is passed on as a header", c.RecordByID(large.ID).HeaderOnly, true)
		_, wanted := c.MissingBlobs(large)
		equal(t, "it is fetched again", wanted, false)
		c.reopen()
	}

	c.setQuota(weight(large))
	c.hear(nodeA)
	c.settle()
	c.finds(t, catalog.Query{Statuses: []catalog.Status{catalog.Down}}, "pay/x 2 down@a")
}

func TestAHeaderDoesNotVouchForItsCard(t *testing.T) {
	f := newForge()
	c := f.open(t)
	card := cardJSON("x", "1")
	lie := f.publish(nodeA, 1, card, f.withBody(card, serve(card)))
	lie.HeaderOnly = true
	equal(t, "the reason", reasonOf(c.offer(lie)), record.Unproven)
	equal(t, "it counts against the sender", record.Unproven.Hostile(), false)
	c.finds(t, catalog.Query{})
}

func TestAFullNamespaceStillTakesItsNodes(t *testing.T) {
	f := newForge()
	c := f.open(t)
	x := f.publish(nodeA, 1, cardJSON("x", "1"))
	c.setQuota(weight(x))
	c.admit(t, x, f.node(nodeA, 1, false), f.node(nodeB, 1, false))
	equal(t, "peers", len(c.View.Peers()), 2)
}

func TestALowerQuotaDeletesNothing(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.pod(nodeA, 1, 20)...)
	for _, quota := range []int64{4096, cardstore.DefaultNamespaceQuota} {
		c.setQuota(quota)
		c.settle()
		equal(t, "agents", c.Counts().Agents, 20)
		equal(t, "it is reported", len(c.Overfull()) == 1, quota == 4096)
	}
}

func TestPaddedRecordsCountAgainstTheirNamespace(t *testing.T) {
	const padding, allowance = 200 << 10, 4 << 20
	pad := func(r *peerv1.Record) {
		r.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 999, protowire.BytesType), make([]byte, padding)))
	}
	for _, published := range []bool{false, true} {
		f := newForge()
		c := f.open(t)
		c.setQuota(allowance)
		c.hear(nodeA)
		c.admit(t, f.publish(nodeA, 1, cardJSON("plain", "1")))
		// In two runs, each within the allowance, so that sizes must outlast a restart.
		for run := range 2 {
			c.reopen()
			for i := range 15 {
				name := fmt.Sprintf("agent-%d-%d", run, i)
				r := f.instance(nodeA, 1, name, peerv1.Instance_STATE_WITHDRAWN)
				if published {
					r = f.draft(nodeA, 1, cardJSON(name, "1"))
				}
				pad(r)
				c.admit(t, f.sign(nodeA, r))
			}
		}
		c.Sweep()
		if held := c.rows("records") - 1; held*padding > allowance || held*padding < allowance/2 {
			t.Fatalf("%d padded records are held, with an allowance of %d bytes", held, allowance)
		}
		must(c.Get("pay/plain"))
	}
}
