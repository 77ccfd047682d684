package cardstore

import (
	"errors"
	"strings"
	"testing"
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

func (c *cache) receive(signed *peerv1.SignedRecord) error {
	claim, err := c.Decode(signed)
	if err != nil {
		return err
	}
	return c.offer(claim)
}

func reasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

func TestRefusedRecordIsCountedAndLeavesNoTrace(t *testing.T) {
	f := newForge()
	card, other := cardJSON("x", "2"), cardJSON("y", "2")
	pay, support, foreign := f.credential("pay"), f.credential("support"), newForge().credential("pay")
	lapsed := must(f.authority.Issue(signing.Request{Namespace: "pay", Life: time.Minute}, f.now))
	by := func(credential *signing.Credential, edits ...edit) *peerv1.SignedRecord {
		return f.seal(credential, f.draft(nodeA, 2, card, edits...))
	}
	saying := func(change func(*peerv1.Instance)) *peerv1.SignedRecord {
		return by(pay, func(r *peerv1.Record) { change(r.GetInstance()) })
	}
	withdrawal := func(credential *signing.Credential, at time.Time) *peerv1.SignedRecord {
		record := f.instance(nodeA, 2, "x", peerv1.Instance_STATE_WITHDRAWN)
		signedAt(at)(record)
		return f.seal(credential, record)
	}
	junk := f.blobs.Add([]byte("not deflated"))
	large := cardJSON("x", "2", fields{"description": strings.Repeat("long ", 4000)})

	for name, test := range map[string]struct {
		record *peerv1.SignedRecord
		want   Reason
	}{
		"another record's signature":      {&peerv1.SignedRecord{Record: by(pay).Record, Signature: by(pay, down).Signature}, Forged},
		"no signature":                    {&peerv1.SignedRecord{Record: by(pay).Record}, Forged},
		"another fleet of the same name":  {withdrawal(foreign, f.now), Forged},
		"after the credential's end":      {withdrawal(lapsed, f.now.Add(time.Hour)), Forged},
		"unsigned card":                   {by(pay, f.withBody(card, serve(card))), Forged},
		"card signed by another":          {by(pay, f.withBody(card, must(support.SignCard(serve(card))))), Forged},
		"change by another namespace":     {by(support), Trespass},
		"withdrawal by another namespace": {withdrawal(support, f.now), Trespass},
		"node by another namespace":       {f.seal(support, f.node(nodeA, 1, true).Record), Trespass},
		"huge record":                     {&peerv1.SignedRecord{Record: make([]byte, maxRecordSize+1)}, Oversized},
		"huge card":                       {saying(func(i *peerv1.Instance) { i.BodySize = maxBodySize + 1 }), Oversized},
		"no protobuf":                     {&peerv1.SignedRecord{Record: []byte{0xff}}, Malformed},
		"no signer":                       {&peerv1.SignedRecord{Record: encode(f.draft(nodeA, 2, card))}, Malformed},
		"name not in normal form":         {saying(func(i *peerv1.Instance) { i.Name = "X" }), Malformed},
		"control codes in a label":        {saying(func(i *peerv1.Instance) { i.NodeName = "\x1b[2J" }), Malformed},
		"unknown state":                   {saying(func(i *peerv1.Instance) { i.State = 99 }), Malformed},
		"short card hash":                 {saying(func(i *peerv1.Instance) { i.Body = i.Body[:4] }), Malformed},
		"another name than its card":      {saying(func(i *peerv1.Instance) { i.Name = "y" }), Malformed},
		"another digest than its card":    {saying(func(i *peerv1.Instance) { i.Digest[0]++ }), Malformed},
		"card larger than it says":        {saying(func(i *peerv1.Instance) { i.BodySize-- }), Malformed},
		"card that is no card":            {saying(func(i *peerv1.Instance) { i.Body = junk[:] }), Malformed},
		"two forms that differ":           {by(pay, f.withBody(card, must(pay.SignCard(serve(other))))), Malformed},
		"early":                           {by(pay, signedAt(f.now.Add(MaxSkew+time.Millisecond))), Early},
		"expired":                         {by(pay, signedAt(f.now.Add(-Lease))), Expired},
		"over the quota":                  {f.publish(nodeA, 2, large).Signed, OverQuota},
		"unknown kind":                    {f.seal(pay, &peerv1.Record{Sequence: 2, SignedAt: f.now.UnixMilli()}), UnknownKind},
	} {
		t.Run(name, func(t *testing.T) {
			c := f.open(t)
			c.quota = 16 << 10
			c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
			c.Listen(func([]*Record, Origin) { t.Error("the record was passed on") })
			before, blobs := c.state(), len(c.table.blobs)

			err := c.receive(test.record)
			if reasonOf(err) != test.want {
				t.Fatalf("got %q (%v), want %q", reasonOf(err), err, test.want)
			}
			equal(t, "refusals", c.Refusals(), map[Reason]int{test.want: 1})
			equal(t, "memory", c.state(), before)
			equal(t, "blobs", len(c.table.blobs), blobs)
			c.reopen()
			equal(t, "disk", c.state(), before)
		})
	}
}

func TestBatchReportsItsHostileRefusalAndKeepsWhatHolds(t *testing.T) {
	f := newForge()
	c := f.open(t)
	early := f.publish(nodeA, 1, cardJSON("x", "1"), signedAt(f.now.Add(2*MaxSkew)))
	trespass := f.sign(nodeS, f.draft(nodeA, 1, cardJSON("y", "1")))
	equal(t, "an early record is hostile", IsHostile(c.offer(early)), false)
	equal(t, "the batch is hostile", IsHostile(c.offer(early, trespass, early, f.publish(nodeA, 1, cardJSON("z", "1")))), true)
	c.finds(t, Query{}, "pay/z 1 stale@a")

	c.pass(MaxSkew)
	c.admit(t, early)
	c.finds(t, Query{}, "pay/x 1 stale@a", "pay/z 1 stale@a")
}

func TestHeldCardCannotBeClaimedByAnotherSigner(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	borrowed := f.draft(nodeA, 1, cardJSON("x", "1"))
	borrowed.GetInstance().Node = nodeS
	equal(t, "reason", reasonOf(c.offer(f.sign(nodeS, borrowed))), Forged)
}

func TestFullNamespaceCanStillRenewAndWithdraw(t *testing.T) {
	f := newForge()
	c := f.open(t)
	c.admit(t, f.publish(nodeA, 1, cardJSON("x", "1")))
	c.quota = c.table.used["pay"]
	if err := c.offer(f.publish(nodeA, 1, cardJSON("y", "1"))); !errors.Is(err, ErrLimit) || IsHostile(err) {
		t.Fatalf("a second agent got %v, want a limit", err)
	}
	c.admit(t, f.node(nodeS, 1, false), f.publish(nodeA, 2, cardJSON("x", "1"), down), f.withdraw(nodeA, 3, "x"))
	c.finds(t, Query{Statuses: []Status{Stale}})
}

func TestEachBlobIsAskedForOnce(t *testing.T) {
	f := newForge()
	c := f.open(t)
	first, sick := f.publish(nodeA, 1, cardJSON("x", "1")), f.publish(nodeA, 2, cardJSON("x", "1"), down)
	lacking, _ := c.Needs(first)
	equal(t, "lacking at first", lacking, []Hash{first.chainHash(), first.bodyHash()})
	incomplete, refusal := c.Admit([]*Claim{first}, nil, Origin{})
	equal(t, "without blobs", len(incomplete) == 1 && refusal == nil, true)

	c.admit(t, first)
	_, wanted := c.Needs(first)
	equal(t, "wanted twice", wanted, false)
	lacking, wanted = c.Needs(sick)
	equal(t, "a change of health needs no blob", wanted && len(lacking) == 0, true)
}
