package cardstore_test

import (
	"bytes"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func (f *forge) newKey(members audience.Audience) *audience.Key {
	return audience.NewKey(members, audience.Bars{1}, f.now)
}

// A sealing is the parts of a private record of nodeA, which a test may make false.
type sealing struct {
	name               string
	headerKey, cardKey *audience.Key
	signerOfCard       string
}

func (f *forge) publishSealed(key *audience.Key, held *record.Verified, card []byte, edits ...func(*sealing)) *record.Unverified {
	name, digest, err := agentcard.Identify(card)
	check(err)
	s := sealing{name: name, headerKey: key, cardKey: key, signerOfCard: nodeA}
	for _, edit := range edits {
		edit(&s)
	}
	packed, size, err := record.Pack(card, must(f.credential(s.signerOfCard).SignCard(serve(card))))
	check(err)
	blob, size := record.SealBlob(s.cardKey, "pay", packed, size)
	instance, hash := f.instance(nodeA, 0, name, peerv1.Instance_STATE_UP).GetInstance(), f.blobs.Add(blob)
	instance.Body, instance.BodySize, instance.Digest = hash[:], size, digest[:]
	seal := record.NewSeal(s.headerKey, "pay", s.name, digest, 0)
	seal.Ref, seal.Label = key.Ref, uint64(len(f.blobs))
	return f.sign(nodeA, record.NextPrivateInstance(instance, *seal, held, f.now))
}

func (c *cache) takeKey(key *audience.Key) {
	c.Keys().Add(key)
	c.UnsealAwaiting()
}

func (c *cache) lists(t tester, want ...string) {
	t.Helper()
	var got []string
	for _, match := range must(c.Find(catalog.Query{})).Matches {
		got = append(got, match.Agent+" "+match.Version)
	}
	equal(t, "agents", got, want)
}

func TestAPrivateCardIsReadOnceItsKeyComesAndAfterARestartOrARebuild(t *testing.T) {
	f := newForge()
	c, key := f.open(t), f.newKey("ops,pay")
	sealed := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"))
	c.admit(t, sealed)
	c.reopen()
	c.lists(t)
	equal(t, "awaited", c.AwaitedKeys(), map[string][]audience.Ref{"pay": {key.Ref}})

	c.takeKey(key)
	for _, next := range []func(){func() {}, c.reopen, func() { c.edit(func(tx *bolt.Tx) { check(tx.DeleteBucket([]byte("pages"))) }, true) }} {
		next()
		c.lists(t, "pay/planner 1.0.0")
		equal(t, "awaited", len(c.AwaitedKeys()), 0)
		equal(t, "name, as peers are given it", c.RecordByID(sealed.ID).Name(), sealed.Key.Name)
		equal(t, "blob", c.Blob(sealed.BodyHash()), f.blobs[sealed.BodyHash()])
	}
}

func TestListenersHearOfAPrivateCardOnlyAsSealed(t *testing.T) {
	f := newForge()
	c, key := f.open(t), f.newKey("ops,pay")
	c.takeKey(key)
	var heard []*record.Verified
	c.Listen(func(records []*record.Verified, _ record.Origin) { heard = append(heard, records...) })
	sealed := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"))
	c.admit(t, sealed)
	c.lists(t, "pay/planner 1.0.0")
	equal(t, "name", heard[0].GetInstance().GetName(), "")
	equal(t, "card", heard[0].Card, &record.Card{Blob: f.blobs[sealed.BodyHash()]})
}

func TestAPrivateCardThatFailsItsChecksIsHeldUnreadAndBlamesNoRelay(t *testing.T) {
	f := newForge()
	key, other := f.newKey("ops,pay"), f.newKey("ops,pay")
	for what, edit := range map[string]func(*sealing){
		"a header under another key":   func(s *sealing) { s.headerKey = other },
		"a card under another key":     func(s *sealing) { s.cardKey = other },
		"another name than its card's": func(s *sealing) { s.name = "payroll" },
		"a name that is none":          func(s *sealing) { s.name = "../\x1b" },
		"a card that another signed":   func(s *sealing) { s.signerOfCard = nodeS },
	} {
		sealed := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"), edit)
		early, late := f.open(t), f.open(t)
		early.takeKey(key)
		for _, c := range []*cache{early, late} {
			c.admit(t, sealed)
			c.takeKey(key)
			c.reopen()
			c.lists(t)
			equal(t, what+": held with its blob, and awaiting", []any{c.Has(sealed.ID), c.Blob(sealed.BodyHash()) != nil, len(c.AwaitedKeys())}, []any{true, true, 0})
		}
	}
}

func TestARecordForANarrowerAudienceRemovesTheCardAtOnce(t *testing.T) {
	f := newForge()
	c, wide := f.open(t), f.newKey("ops,pay")
	c.takeKey(wide)
	first := f.publishSealed(wide, nil, cardJSON("Planner", "1.0.0"))
	c.admit(t, first)
	c.admit(t, f.publishSealed(f.newKey("pay"), c.Unsealed(c.RecordByID(first.ID)), cardJSON("Planner", "1.0.0")))
	c.lists(t)
	page := must(c.Find(catalog.Query{Text: "planner"}))
	equal(t, "search", []any{page.Total, page.Departed == nil, len(must(c.Similar("planer", "")))}, []any{0, true, 0})
	equal(t, "rows of its card", c.rows("cards", "words"), 0)
}

func TestMembersAndOutsidersKeepTheSamePrivateCardsOfAFullNamespace(t *testing.T) {
	f := newForge()
	member, outsider, key := f.open(t), f.open(t), f.newKey("ops,pay")
	member.takeKey(key)
	first, second := f.publishSealed(key, nil, cardJSON("A", "1.0.0")), f.publishSealed(key, nil, cardJSON("B", "1.0.0"))
	for _, c := range []*cache{member, outsider} {
		c.setQuota(weight(first))
		c.admit(t, first)
		equal(t, "the second is refused", c.offer(second) != nil, true)
		equal(t, "blobs", []bool{c.Blob(first.BodyHash()) != nil, c.Blob(second.BodyHash()) != nil}, []bool{true, false})
	}
}

func TestARevocationTakesPrivateCardsFromMembersAndOutsiders(t *testing.T) {
	f := newForge()
	member, outsider, key := f.open(t), f.open(t), f.newKey("ops,pay")
	member.takeKey(key)
	sealed := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"))
	for _, c := range []*cache{member, outsider} {
		c.admit(t, sealed)
		c.admit(t, must(record.SignAsRoot(f.authority, record.RevokeKey(f.credential(nodeA).Identity().KeyID, f.now))))
		c.lists(t)
		equal(t, "held or awaited", c.Has(sealed.ID) || len(c.AwaitedKeys()) > 0, false)
	}
}

func TestAPolicyMayNotNameAnAgentThatIsOrMayBePrivate(t *testing.T) {
	f := newForge()
	member, outsider, key := f.open(t), f.open(t), f.newKey("ops,pay")
	member.takeKey(key)
	for c, refused := range map[*cache][]bool{member: {true, false, false, false}, outsider: {true, true, false, false}} {
		c.admit(t, f.publishSealed(key, nil, cardJSON("Planner", "1.0.0")), f.publish(nodeB, 1, cardJSON("Scorer", "1.0.0")))
		for i, agent := range []string{"pay/planner", "pay/unknown", "pay/scorer", key.HandleOf("pay/planner")} {
			err := c.CheckNamesNoPrivateAgent(&peerv1.Rules{Block: []*peerv1.Block{{Agent: agent}}})
			equal(t, agent+" is refused", err != nil, refused[i])
		}
	}
}

func TestCardsOfLikeSizeLookAlikeWhenSealed(t *testing.T) {
	f := newForge()
	key := f.newKey("ops,pay")
	short, long := f.publishSealed(key, nil, cardJSON("A", "1.0.0")), f.publishSealed(key, nil, cardJSON("Layoff Planner", "1.0.0"))
	equal(t, "size of the record", len(short.Signed.GetRecord()), len(long.Signed.GetRecord()))
	equal(t, "stated size", short.GetInstance().GetBodySize(), long.GetInstance().GetBodySize())
	equal(t, "the name is in the record", bytes.Contains(long.Signed.GetRecord(), []byte("layoff")), false)
}

// FuzzUnseal is what a member of the audience may put inside a seal.
func FuzzUnseal(fz *testing.F) {
	f := newForge()
	key := f.newKey("ops,pay")
	honest := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"))
	fz.Add(must(key.Open(audience.Header, "pay", honest.Seal.Hidden)), must(key.Open(audience.Card, "pay", f.blobs[honest.BodyHash()])))
	fz.Fuzz(func(t *testing.T, header, card []byte) {
		r := &record.Verified{Unverified: *honest, Signer: f.credential(nodeA).Identity()}
		r.Seal = &record.Seal{Ref: key.Ref, Hidden: key.Seal(audience.Header, "pay", header)}
		open, err := r.Unseal(key)
		if err == nil {
			open, err = open.WithCard(key.Seal(audience.Card, "pay", card))
		}
		if err == nil {
			equal(t, "agent", open.Agent(), "pay/planner")
		}
	})
}

func TestAPublicRecordCannotBorrowThePrivateCardThatAMemberHasChecked(t *testing.T) {
	f := newForge()
	c, key := f.open(t), f.newKey("ops,pay")
	c.takeKey(key)
	sealed := f.publishSealed(key, nil, cardJSON("Planner", "1.0.0"))
	c.admit(t, sealed)
	public := f.sign(nodeA, record.NextInstance(c.Unsealed(c.RecordByID(sealed.ID)).GetInstance(), nil, f.now))
	equal(t, "it is refused", record.IsHostile(c.offer(public)), true)
}
