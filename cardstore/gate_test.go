package cardstore_test

import (
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"

	"errors"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func (c *cache) receive(signed *peerv1.SignedRecord) error {
	claim, err := c.Decode(signed)
	if err != nil {
		return err
	}
	return c.offer(claim)
}

func reasonOf(err error) record.Reason {
	if refusal, ok := errors.AsType[*record.Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

func TestRefusedRecordIsCountedAndLeavesNoTrace(t *testing.T) {
	f := newForge()
	card, other := cardJSON("x", "2"), cardJSON("y", "2")
	pay, support, foreign := f.credential("pay"), f.credential("support"), newForge().credential("pay")
	lapsed := must(f.authority.Issue(ca.Request{Namespace: "pay", Life: time.Minute}, f.now))
	by := func(credential *signing.Credential, edits ...edit) *peerv1.SignedRecord {
		return f.seal(credential, f.draft(nodeA, 2, card, edits...))
	}
	saying := func(change func(*peerv1.Instance)) *peerv1.SignedRecord {
		return by(pay, func(r *peerv1.Record) { change(r.GetInstance()) })
	}
	withdrawal := func(credential *signing.Credential, at time.Time) *peerv1.SignedRecord {
		rec := f.instance(nodeA, 2, "x", peerv1.Instance_STATE_WITHDRAWN)
		signedAt(at)(rec)
		return f.seal(credential, rec)
	}
	junk := f.blobs.Add([]byte("not deflated"))

	for name, test := range map[string]struct {
		rec  *peerv1.SignedRecord
		want record.Reason
	}{
		"another record's signature":      {&peerv1.SignedRecord{Record: by(pay).Record, Signature: by(pay, down).Signature}, record.Forged},
		"no signature":                    {&peerv1.SignedRecord{Record: by(pay).Record}, record.Forged},
		"another fleet of the same name":  {withdrawal(foreign, f.now), record.Forged},
		"after the credential's end":      {withdrawal(lapsed, f.now.Add(time.Hour)), record.Forged},
		"unsigned card":                   {by(pay, f.withBody(card, serve(card))), record.Forged},
		"card signed by another":          {by(pay, f.withBody(card, must(support.SignCard(serve(card))))), record.Forged},
		"change by another namespace":     {by(support), record.Trespass},
		"withdrawal by another namespace": {withdrawal(support, f.now), record.Trespass},
		"node by another namespace":       {f.seal(support, f.node(nodeA, 1, true).Record), record.Trespass},
		"huge record":                     {&peerv1.SignedRecord{Record: make([]byte, 256<<10+1)}, record.Oversized},
		"huge card":                       {saying(func(i *peerv1.Instance) { i.BodySize = record.MaxBlobSize }), record.Oversized},
		"no protobuf":                     {&peerv1.SignedRecord{Record: []byte{0xff}}, record.Malformed},
		"no signer":                       {&peerv1.SignedRecord{Record: encode(f.draft(nodeA, 2, card))}, record.Malformed},
		"name not in normal form":         {saying(func(i *peerv1.Instance) { i.Name = "X" }), record.Malformed},
		"control codes in a label":        {saying(func(i *peerv1.Instance) { i.NodeName = "\x1b[2J" }), record.Malformed},
		"unknown state":                   {saying(func(i *peerv1.Instance) { i.State = 99 }), record.Malformed},
		"short card hash":                 {saying(func(i *peerv1.Instance) { i.Body = i.Body[:4] }), record.Malformed},
		"another name than its card":      {saying(func(i *peerv1.Instance) { i.Name = "y" }), record.Malformed},
		"another digest than its card":    {saying(func(i *peerv1.Instance) { i.Digest[0]++ }), record.Malformed},
		"card larger than it says":        {saying(func(i *peerv1.Instance) { i.BodySize-- }), record.Malformed},
		"card that is no card":            {saying(func(i *peerv1.Instance) { i.Body = junk[:] }), record.Malformed},
		"two forms that differ":           {by(pay, f.withBody(card, must(pay.SignCard(serve(other))))), record.Malformed},
		"early":                           {by(pay, signedAt(f.now.Add(record.MaxSkew+time.Millisecond))), record.Early},
		"expired":                         {by(pay, signedAt(f.now.Add(-record.Lease))), record.Expired},
		"unknown kind":                    {f.seal(pay, &peerv1.Record{Sequence: 2, SignedAt: f.now.UnixMilli()}), record.UnknownKind},
	} {
		t.Run(name, func(t *testing.T) {
			c := f.open(t)
			c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
			c.Listen(func([]*record.Verified, record.Origin) { t.Error("the record was passed on") })
			before := c.state()

			err := c.receive(test.rec)
			if reasonOf(err) != test.want {
				t.Fatalf("got %q (%v), want %q", reasonOf(err), err, test.want)
			}
			equal(t, "refusals", c.Refusals(), map[record.Reason]int{test.want: 1})
			equal(t, "memory", c.state(), before)
			equal(t, "records and blobs", c.rows("records", "blobs"), 3)
			equal(t, "disk", c.state(), before)
		})
	}
}

func TestBatchReportsItsHostileRefusalAndKeepsWhatHolds(t *testing.T) {
	f := newForge()
	c := f.open(t)
	early := f.publish(nodeA, 1, cardJSON("x", "1"), signedAt(f.now.Add(2*record.MaxSkew)))
	trespass := f.sign(nodeS, f.draft(nodeA, 1, cardJSON("y", "1")))
	equal(t, "an early record is hostile", record.IsHostile(c.offer(early)), false)
	equal(t, "the batch is hostile", record.IsHostile(c.offer(early, trespass, early, f.publish(nodeA, 1, cardJSON("z", "1")))), true)
	c.finds(t, catalog.Query{}, "pay/z 1 stale@a")

	c.pass(record.MaxSkew)
	c.admit(t, early)
	c.finds(t, catalog.Query{}, "pay/x 1 stale@a", "pay/z 1 stale@a")
}

func TestHeldCardCannotBeClaimedByAnotherSigner(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	borrowed := f.draft(nodeA, 1, cardJSON("x", "1"))
	borrowed.GetInstance().Node = nodeS
	equal(t, "reason", reasonOf(c.offer(f.sign(nodeS, borrowed))), record.Forged)
}

func TestFullNamespaceCanStillRenewAndWithdraw(t *testing.T) {
	f := newForge()
	c := f.open(t)
	x := f.publish(nodeA, 1, cardJSON("x", "1"))
	c.setQuota(weight(x))
	c.admit(t, x)
	if err := c.offer(f.publish(nodeA, 1, cardJSON("y", "1"))); !errors.Is(err, fault.ErrLimit) || record.IsHostile(err) {
		t.Fatalf("a second agent got %v, want a limit", err)
	}
	c.admit(t, f.node(nodeS, 1, false), f.publish(nodeA, 2, cardJSON("x", "1"), down), f.withdraw(nodeA, 3, "x"))
	c.finds(t, catalog.Query{Statuses: []catalog.Status{catalog.Stale}})
}

func TestEachBlobIsAskedForOnce(t *testing.T) {
	f := newForge()
	c := f.open(t)
	first, sick := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 2, cardJSON("x", "1"), down)
	lacking, _ := c.MissingBlobs(first)
	equal(t, "lacking at first", lacking, []record.Hash{first.ChainHash(), first.BodyHash()})
	incomplete, refusal := c.Admit([]*record.Unverified{first}, nil, record.Origin{})
	equal(t, "without blobs", len(incomplete) == 1 && refusal == nil, true)

	c.admit(t, first)
	_, wanted := c.MissingBlobs(first)
	equal(t, "wanted twice", wanted, false)
	lacking, wanted = c.MissingBlobs(sick)
	equal(t, "a change of health needs no blob", wanted && len(lacking) == 0, true)
}
